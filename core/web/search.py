"""One web search: ask the configured provider, then get the text of the pages that it names."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module

from core.config import SEARCH_PROVIDERS, Settings
from core.documents import Block, Document
from core.documents.document import one_line
from core.errors import SearchFailed, Unreadable
from core.types import Image, Search, WebFilters
from core.web.deadline import in_background
from core.web.fetcher import Fetcher
from core.web.provider import RESULTS, Found, Result
from core.web.urls import host_of, is_wanted, page_key, with_bare_domains

MAX_QUERY_CHARACTERS = 400
# One slow site must not hold up the answer for long.
_PAGES_SECONDS = 10


@dataclass
class WebPage:
    url: str
    title: str
    document: Document


@dataclass
class WebResults:
    search: Search
    pages: list[WebPage] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class WebSearchFailed(SearchFailed):
    """`search` records the query that went out, and the error."""

    def __init__(self, search: Search) -> None:
        super().__init__(search.error)
        self.search = search


def search_web(settings: Settings, query: str, filters: WebFilters, fetcher: Fetcher) -> WebResults:
    """Up to eight pages with their text. Finding nothing is not an error."""
    provider = settings.search_provider
    if provider == "off":
        raise SearchFailed(
            "Web search is off. Set TAVILY_API_KEY, SEARXNG_URL or WEB_SEARCH=duckduckgo."
        )
    filters = with_bare_domains(filters)
    sent = _shortened(one_line(query))
    if not sent:
        raise SearchFailed("There is nothing to search the web for: the query is empty.")
    if not SEARCH_PROVIDERS[provider].filters_domains:
        sent = _with_site_operators(sent, filters)
    search = Search(where=provider, query=sent)
    found = _ask(settings, search, filters)
    results = _merged([result for result in found.results if is_wanted(result.url, filters)])
    pages, notices = _read(
        results[:RESULTS], filters, fetcher, min(_PAGES_SECONDS, settings.search_timeout)
    )
    if filters.images and not SEARCH_PROVIDERS[provider].finds_images:
        notices.append("Image results need Tavily.")
    images = {image.url: image for image in found.images if host_of(image.url)}
    search.results = len(pages)
    return WebResults(search, pages, list(images.values()), notices)


def _shortened(query: str) -> str:
    if len(query) <= MAX_QUERY_CHARACTERS:
        return query
    space = query.rfind(" ", MAX_QUERY_CHARACTERS // 2, MAX_QUERY_CHARACTERS + 1)
    return query[: space if space > 0 else MAX_QUERY_CHARACTERS]


def _with_site_operators(query: str, filters: WebFilters) -> str:
    included = " OR ".join(f"site:{domain}" for domain in filters.domains)
    if len(filters.domains) > 1:
        included = f"({included})"
    excluded = [f"-site:{domain}" for domain in filters.exclude_domains]
    return " ".join(filter(None, [query, included, *excluded]))


def _ask(settings: Settings, search: Search, filters: WebFilters) -> Found:
    name = SEARCH_PROVIDERS[search.where].label
    module = import_module(f"core.web.{search.where}")
    ask: Callable[[Settings, str, WebFilters], Found] = module.search
    try:
        asking = in_background(partial(ask, settings, search.query, filters))
        return asking.result(settings.search_timeout)
    except TimeoutError:
        message = f"{name} timed out after {settings.search_timeout:g} seconds."
    except SearchFailed as error:
        message = str(error)
    for secret in filter(None, settings.secrets()):
        message = message.replace(secret, "[hidden]")
    raise WebSearchFailed(search.model_copy(update={"error": one_line(message)[:500]}))


def _merged(results: list[Result]) -> list[Result]:
    """One result a page, at its best rank, with all that its duplicates knew."""
    pages: dict[str, Result] = {}
    for result in results:
        first = pages.setdefault(page_key(result.url), replace(result))
        if result.snippet not in first.snippet:
            first.snippet += f"\n{result.snippet}"
        first.title = first.title or result.title
        first.markdown = max(first.markdown, result.markdown, key=len)
    return list(pages.values())


def _read(
    results: list[Result], filters: WebFilters, fetcher: Fetcher, seconds: float
) -> tuple[list[WebPage], list[str]]:
    readings = [in_background(partial(_page, result, filters, fetcher)) for result in results]
    wait(readings, seconds)
    pages: dict[str, WebPage] = {}
    notices = []
    for result, reading in zip(results, readings, strict=True):
        page, notice = _page_or_snippet(result, reading)
        if page:
            pages.setdefault(page_key(page.url), page)
        if notice:
            notices.append(notice)
    return list(pages.values()), notices


def _page(result: Result, filters: WebFilters, fetcher: Fetcher) -> WebPage | None:
    from core.documents.readers.markdown import from_markdown

    url, document = result.url, from_markdown(result.markdown)
    if not document.blocks:
        fetched = fetcher.download(result.url)
        if not is_wanted(fetched.url, filters):
            return None
        url, document = fetched.url, fetched.read()
    return WebPage(url, one_line(result.title) or document.title or host_of(url), document)


def _page_or_snippet(
    result: Result, reading: Future[WebPage | None]
) -> tuple[WebPage | None, str | None]:
    try:
        page = reading.result(0)
    except TimeoutError:
        reason = "The page timed out."
    except Unreadable as error:
        reason = str(error)
    except Exception as error:
        # Pages are anybody's bytes: one that trips a parser must not cost the other seven.
        reason = f"The page could not be parsed ({type(error).__name__})."
    else:
        return page, None if page else f"Left out {result.url}: it leads to a filtered domain."
    blocks = [Block(text) for line in result.snippet.split("\n") if (text := one_line(line))]
    if not blocks:
        return None, f"Left out {result.url}. {reason}"
    title = one_line(result.title) or host_of(result.url)
    page = WebPage(result.url, title, Document(title=title, blocks=blocks))
    return page, f"Only the search snippet of {result.url} was read. {reason}"
