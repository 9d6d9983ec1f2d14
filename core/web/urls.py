"""Domain filters, and telling when two addresses are one page."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from core.errors import SearchFailed
from core.types import WebFilters

_TRACKING = re.compile(r"utm_\w+|fbclid|gclid|msclkid|srsltid|mc_[ce]id")


def host_of(url: str) -> str:
    """The host of an http or https address in ASCII, without "www."; otherwise ""."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").rstrip(".").encode("idna").decode()
    except ValueError:
        return ""
    is_web = parts.scheme in ("http", "https") and url.isprintable()
    return host.removeprefix("www.") if is_web else ""


def with_bare_domains(filters: WebFilters) -> WebFilters:
    """People paste `https://www.example.org/docs` and `*.edu` where a domain is asked for."""
    return filters.model_copy(
        update={
            "domains": _domains(filters.domains),
            "exclude_domains": _domains(filters.exclude_domains),
        }
    )


def _domains(entries: list[str]) -> list[str]:
    domains = []
    for entry in filter(None, map(str.strip, entries)):
        bare = re.sub(r"(?i)^(?:site:)?(?:https?://)?[*.]*", "", entry)
        domain = host_of(f"https://{bare}")
        if not re.fullmatch(r"[\w.-]+", domain):
            raise SearchFailed(f'"{entry}" is not a domain. Write one such as example.org.')
        domains.append(domain)
    return list(dict.fromkeys(domains))


def is_wanted(url: str, filters: WebFilters) -> bool:
    host = host_of(url)

    def within(domains: list[str]) -> bool:
        return any(f".{host}".endswith(f".{domain}") for domain in domains)

    is_included = not filters.domains or within(filters.domains)
    return bool(host) and is_included and not within(filters.exclude_domains)


def page_key(url: str) -> str:
    parts = urlsplit(url)
    query = parse_qsl(parts.query, keep_blank_values=True)
    kept = sorted(pair for pair in query if not _TRACKING.fullmatch(pair[0]))
    site = parts.netloc.lower().removeprefix("www.").removesuffix(":80").removesuffix(":443")
    path = unquote(parts.path).removesuffix("/index.html").rstrip("/")
    return f"{site}{path}?{urlencode(kept)}"
