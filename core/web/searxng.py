"""A SearXNG instance, through its JSON format."""

import httpx

from core.config import Settings
from core.errors import SearchFailed
from core.types import WebFilters
from core.web.provider import Found, Result, not_understood, objects_in, text_in

_REFUSALS = {
    401: "SearXNG asks for a sign-in. Put the user name and password in SEARXNG_URL.",
    403: "SearXNG refused the search. Add json to search.formats in its settings.yml.",
    429: "SearXNG is over its quota or rate limit. Try again later, or turn off its limiter.",
}


def search(settings: Settings, query: str, filters: WebFilters) -> Found:
    if not settings.searxng_url:
        raise SearchFailed("SearXNG needs an address: set SEARXNG_URL.")
    parameters = {"q": query, "format": "json"}
    if filters.recency:
        parameters["time_range"] = filters.recency
    try:
        response = httpx.get(
            settings.searxng_url.removesuffix("/search") + "/search",
            params=parameters,
            timeout=settings.search_timeout,
        )
    except httpx.TimeoutException:
        raise TimeoutError from None
    except (httpx.HTTPError, httpx.InvalidURL):
        raise SearchFailed("SearXNG could not be reached. Check SEARXNG_URL.") from None
    if response.is_redirect:
        raise SearchFailed("SearXNG redirected the search. Set SEARXNG_URL to its final address.")
    if not response.is_success:
        status = response.status_code
        raise SearchFailed(_REFUSALS.get(status, f"SearXNG failed with HTTP {status}."))
    try:
        reply = response.json()
    except ValueError:
        raise not_understood("SearXNG") from None
    results = [
        Result(text_in(item, "url"), text_in(item, "title"), text_in(item, "content"))
        for item in objects_in(reply, "SearXNG")
    ]
    # With its engines down, SearXNG still answers 200 and an empty list.
    if not results and isinstance(down := reply.get("unresponsive_engines"), list) and down:
        named = (": ".join(map(str, one)) if isinstance(one, list) else str(one) for one in down)
        raise SearchFailed(f"SearXNG found nothing, and engines failed ({'; '.join(named)}).")
    return Found(results)
