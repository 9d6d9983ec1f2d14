"""What the agent can do: search the documents, search the web, and read a page."""

import sys
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from hashlib import sha256
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from core.engine.agent.caps import Meter
from core.engine.agent.toolbox import Tool, Toolbox, ToolResult, Use
from core.engine.walk.gather import (
    DocumentSearch,
    Gathered,
    candidates,
    most_relevant,
    page_passages,
)
from core.engine.walk.reading import Reading
from core.engine.walk.tools import Tools
from core.errors import SourcebookError
from core.llm import Model, ToolSpec
from core.retrieval.relevance import rerank
from core.retrieval.search import rank_pages
from core.retrieval.terms import terms
from core.types import Hit, Question, Scope, WebFilters
from core.web.urls import addresses_in, host_of, is_wanted, links_of, page_key, with_bare_domains

SEARCH_DOCUMENTS, SEARCH_WEB, FETCH_PAGE = "search_documents", "search_web", "fetch_page"
_KEPT_A_CALL, _TOKENS_A_SEARCH = 5, 3500
_OTHER_SOURCES = 2
# A cosine.
_RELATED = 0.35
_UNRANKED_A_CALL = 20
_LINKS_SHOWN = 10
_NOT_OFFERED = (
    "That address did not come from the user, a search result or a fetched page, so it was not "
    "fetched. Use one exactly as it was given."
)

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class SearchArguments(BaseModel):
    query: _Text


class FetchArguments(BaseModel):
    url: _Text
    looking_for: str = Field("", description="What to find on the page.")


class Instruments:
    """With no model, searches give their hits unranked, for `hops` to choose from."""

    def __init__(self, question: Question, user_text: str, tools: Tools, meter: Meter) -> None:
        self._question, self._tools = question, tools
        self.given = addresses_in(user_text) if question.scope != "documents" else []
        offered = []
        if question.scope != "web":
            spec = ToolSpec(SEARCH_DOCUMENTS, "Search the user's documents.", SearchArguments)
            offered.append(Tool(spec, partial(self._search, "documents")))
        # With web search off, the pages that the user named can still be read.
        if question.scope != "documents" and (
            tools.settings.search_provider != "off" or not self.given
        ):
            spec = ToolSpec(SEARCH_WEB, "Search the web.", SearchArguments)
            offered.append(Tool(spec, partial(self._search, "web")))
        self.searches = [tool.spec.name for tool in offered]
        if question.scope != "documents":
            about = "Read a web page whose address the user, a search or another page gave."
            spec = ToolSpec(FETCH_PAGE, about, FetchArguments)
            offered.append(Tool(spec, self._fetch, _page_and_focus, self._admit))
        self.toolbox = Toolbox(offered, meter, tools.emit)

    def _search(self, scope: Scope, arguments: SearchArguments) -> ToolResult:
        tools, query, found = self._tools, arguments.query, Gathered()
        if tools.writer and scope == "documents":
            return self._look_up(query, tools.writer)
        depth = None if tools.writer else _UNRANKED_A_CALL
        hits = candidates(query, scope, self._question, tools, found, depth)
        if tools.writer:
            hits = _with_other_voices(most_relevant(query, tools, found).hits[:_KEPT_A_CALL], hits)
        error = next((search.error for search in found.searches if search.error), None)
        pages = {hit.url: hit.title for hit in hits + found.nearby if hit.url and scope == "web"}
        return ToolResult(
            hits=hits,
            text=_listed("Addresses", pages),
            error=error,
            searches=found.searches,
            notices=found.notices,
            addresses=list(pages),
        )

    def _look_up(self, query: str, model: Model) -> ToolResult:
        """As Ask does: in the documents that the query names, and with each hit's whole table."""
        question, tools = self._question.model_copy(update={"scope": "documents"}), self._tools
        # The window is no limit yet: each prompt takes what fits of these passages.
        reading = Reading(query, question, tools, model, room=sys.maxsize)
        found = reading.look_up(query, _TOKENS_A_SEARCH / tools.settings.answer_context_tokens, [])
        anywhere = DocumentSearch(tools).search(query, _UNRANKED_A_CALL, tools.documents, found)
        hits = _with_other_voices(found.hits, anywhere)
        return ToolResult(hits=hits, searches=found.searches, notices=found.notices)

    def _fetch(self, arguments: FetchArguments) -> ToolResult:
        tools, address = self._tools, arguments.url
        page = tools.fetcher.download(address)
        if not self._is_wanted(page.url) and address not in self.given:
            return ToolResult(error="The page leads to a domain that the user left out.")
        document, links = page.read(), links_of(page)
        focus = arguments.looking_for.strip() or self._question.text
        title = document.title or host_of(page.url)
        passages = page_passages(page.url, title, document, tools.settings)
        hits = rank_pages(focus, [passages], tools.encoder, 2 * _KEPT_A_CALL)
        wanted = set(terms(focus))
        words = dict.fromkeys(addresses_in(document.text), "") | links
        onward = [link for link in words if self._is_wanted(link)]
        onward.sort(key=lambda link: -len(wanted.intersection(terms(f"{words[link]} {link}"))))
        return ToolResult(
            hits=rerank(tools.reranker, focus, hits)[:_KEPT_A_CALL],
            text=_listed("Links", {link: words[link] for link in onward[:_LINKS_SHOWN]}),
            addresses=onward[:500],
            redirects={address: page.url},
            fingerprints={page.url: sha256(document.text.encode()).hexdigest()},
        )

    def _admit(self, arguments: FetchArguments) -> FetchArguments:
        address = known_address(arguments.url, self.given, self.toolbox.uses)
        if address is None:
            raise SourcebookError(_NOT_OFFERED)
        if address not in self.given and not self._is_wanted(address):
            raise SourcebookError("The user left that domain out.")
        return arguments.model_copy(update={"url": address})

    def _is_wanted(self, address: str) -> bool:
        return is_wanted(address, self._filters)

    @cached_property
    def _filters(self) -> WebFilters:
        return with_bare_domains(self._question.web)


def _page_and_focus(arguments: FetchArguments) -> str:
    return f"{page_key(arguments.url)} {sorted(terms(arguments.looking_for))}"


def _with_other_voices(kept: list[Hit], found: list[Hit]) -> list[Hit]:
    """A search favours the one source that repeats the subject's name. A report needs more."""
    others: dict[str, Hit] = {}
    for hit in found if kept else []:
        if (hit.similarity or 0) >= _RELATED and all(hit.name != each.name for each in kept):
            others.setdefault(hit.name, hit.model_copy(update={"score": kept[-1].score}))
    return kept + list(others.values())[:_OTHER_SOURCES]


def _listed(label: str, pages: dict[str, str]) -> str:
    """A page chooses these words, so they are kept short and cannot hold a delimiter."""
    lines = [f"{url} {words[:60]}".replace("<", " ").strip() for url, words in pages.items()]
    return "\n".join([f"{label}:", *lines]) if lines else ""


def known_address(asked: str, given: Sequence[str], uses: Iterable[Use]) -> str | None:
    """The address as the user, a result or a page wrote it.

    That one is fetched, never the model's spelling, which could carry text in its query.
    """
    asked = asked.strip().partition("#")[0]
    if not host_of(asked):
        return None
    known = [*given, *(address for use in uses for address in _named_by(use))]
    same_page = (address for address in known if page_key(address) == page_key(asked))
    return asked if asked in known else next(same_page, None)


def _named_by(use: Use) -> list[str]:
    hits = use.result.hits
    in_text = [address for hit in hits if hit.url for address in addresses_in(hit.text)]
    named = [hit.url for hit in hits if hit.url] + use.result.addresses + in_text
    return [address for address in named if host_of(address)]


class Pages:
    """Gives the passages of one page one address, however they were reached."""

    def __init__(self, uses: Sequence[Use]) -> None:
        self._leads_to = {
            page_key(old): page_key(new)
            for use in uses
            for old, new in use.result.redirects.items()
        }
        self._texts = {
            page_key(url): text for use in uses for url, text in use.result.fingerprints.items()
        }
        hits = [hit for use in uses for hit in use.result.hits]
        self._first: dict[str, Hit] = {}
        # A page that is in the library as well is cited as that document.
        for hit in sorted(hits, key=lambda hit: hit.document_id is None):
            if hit.url and host_of(hit.url):
                self._first.setdefault(self._key(hit.url), hit)

    def merged(self, hit: Hit) -> Hit:
        if hit.document_id or not hit.url:
            return hit
        first = self._first.get(self._key(hit.url), hit)
        fields = ("name", "title", "url", "document_id")
        return hit.model_copy(update={name: getattr(first, name) for name in fields})

    def _key(self, url: str) -> str:
        """A page that was read whole is known by its text, so a copy of it is the same page."""
        key = self._leads_to.get(page_key(url), page_key(url))
        return self._texts.get(key, key)
