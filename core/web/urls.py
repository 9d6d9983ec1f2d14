"""Addresses: those that a page or a text names, domain filters, and when two are one page."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlencode, urljoin, urlsplit

from core.documents.document import one_line
from core.errors import SearchFailed
from core.types import WebFilters
from core.web.fetcher import Fetched

_TRACKING = re.compile(r"utm_\w+|fbclid|gclid|msclkid|srsltid|mc_[ce]id")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese put no space after an address, though their letters may stand in its path.
_IN_TEXT = re.compile(
    rf"https?://(?:(?!(?<=[a-z0-9])[{_UNSPACED}])[^\s<>()\[\]\"“”`\u3000-\u303f\uff00-\uff65]"
    r"|\([^\s()]*\))+",
    re.IGNORECASE,
)
_LARGEST_PAGE = 5 * 2**20
_LONGEST_ADDRESS = 2000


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


def addresses_in(text: str) -> list[str]:
    found = (address.rstrip(".,;:!?'’*") for address in _IN_TEXT.findall(text))
    return list(dict.fromkeys(address for address in found if host_of(address)))


def links_of(page: Fetched) -> dict[str, str]:
    """Each address that the page links to, with the link's text."""
    from core.documents.readers.html.blocks import parse
    from core.documents.readers.text import decode

    if "html" not in page.media_type:
        return {}
    root = parse(decode(page.data[:_LARGEST_PAGE], page.charset)[0])
    base = _absolute(page.url, "".join(root.xpath("(//base/@href)[1]"))) or page.url
    words: dict[str, str] = {}
    for link in root.xpath("//a[@href]"):
        if (address := _absolute(base, link.get("href"))) and address != page.url:
            words[address] = words.get(address) or one_line(link.text_content())
    return words


def _absolute(base: str, address: str) -> str | None:
    with suppress(ValueError):
        whole = urljoin(base, address.strip()).partition("#")[0]
        if host_of(whole) and len(whole) <= _LONGEST_ADDRESS:
            return whole
    return None
