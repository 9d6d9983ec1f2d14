"""Tavily, which returns the text of each page with its result."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any

from core.config import Settings
from core.errors import SearchFailed
from core.types import Image, WebFilters
from core.web.provider import RESULTS, Found, Result, not_understood, objects_in, text_in
from core.web.urls import page_key

_PLAN_LIMITS = (432, 433)
_URLS_A_CALL = 20
_EXTRACT_SECONDS = 30


def search(settings: Settings, query: str, filters: WebFilters) -> Found:
    reply = _request(
        settings,
        "search",
        lambda client: client.search(
            query,
            max_results=RESULTS,
            include_raw_content="markdown",
            include_domains=filters.domains or None,
            exclude_domains=filters.exclude_domains or None,
            time_range=filters.recency,
            include_images=filters.images,
            include_image_descriptions=filters.images,
            timeout=settings.search_timeout,
        ),
    )
    results = [
        Result(*(text_in(item, name) for name in ("url", "title", "content", "raw_content")))
        for item in objects_in(reply, "Tavily")
    ]
    listed = reply.get("images") if filters.images else None
    images = [
        Image(url=text_in(image, "url"), description=text_in(image, "description"))
        if isinstance(image, dict)
        else Image(url=str(image))
        for image in (listed if isinstance(listed, list) else [])
    ]
    return Found(results, images)


def extract(settings: Settings, urls: list[str]) -> dict[str, str]:
    """The Markdown of each page that Tavily could read, by the address that was given."""
    pages = {}
    for start in range(0, len(urls), _URLS_A_CALL):
        batch = urls[start : start + _URLS_A_CALL]
        options = {"urls": batch, "format": "markdown", "timeout": _EXTRACT_SECONDS}
        try:
            reply = _request(settings, "request", methodcaller("extract", **options))
        except TimeoutError:
            raise SearchFailed(f"Tavily timed out after {_EXTRACT_SECONDS} seconds.") from None
        except SearchFailed as error:
            hidden = str(error).replace(settings.tavily_key or "\0", "[hidden]")
            raise SearchFailed(hidden[:500]) from None
        for item in objects_in(reply, "Tavily"):
            pages[page_key(text_in(item, "url"))] = text_in(item, "raw_content")
    return {url: text for url in urls if (text := pages.get(page_key(url)))}


def _request(settings: Settings, what: str, send: Callable[[Any], Any]) -> dict[str, object]:
    import requests
    from tavily import TavilyClient, errors

    # Without a key the client would search in its keyless mode, which nobody asked for.
    if not settings.tavily_key:
        raise SearchFailed("Tavily needs a key: set TAVILY_API_KEY.")
    if not (settings.tavily_key.isascii() and settings.tavily_key.isprintable()):
        raise SearchFailed("TAVILY_API_KEY holds characters that no key has. Paste it again.")
    # The client raises one error for "forbidden" and for "over the plan's limit".
    statuses: list[int] = []
    try:
        with TavilyClient(settings.tavily_key, api_base_url=settings.tavily_base_url) as client:
            client.session.hooks["response"].append(
                lambda response, **_: statuses.append(response.status_code)
            )
            reply: dict[str, object] = send(client)
            return reply
    except errors.TimeoutError:
        raise TimeoutError from None
    except errors.InvalidAPIKeyError:
        raise SearchFailed("Tavily rejected the key. Check TAVILY_API_KEY.") from None
    except errors.UsageLimitExceededError:
        raise SearchFailed("Tavily is over its quota or rate limit. Try again later.") from None
    except (errors.ForbiddenError, errors.BadRequestError) as error:
        if statuses[-1] in _PLAN_LIMITS:
            raise SearchFailed("Tavily is over quota: the plan's limit is used up.") from None
        raise SearchFailed(f"Tavily refused the {what}. {error}".strip()) from None
    except requests.HTTPError:
        raise SearchFailed(f"Tavily failed with HTTP {statuses[-1]}.") from None
    except (ValueError, TypeError, AttributeError):
        raise not_understood("Tavily") from None
    except requests.RequestException:
        raise SearchFailed("Tavily could not be reached.") from None
