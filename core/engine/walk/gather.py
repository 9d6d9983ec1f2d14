"""Searches the chosen scope, and keeps the passages that bear on the question."""

import math
from collections.abc import Sequence
from functools import cached_property

from pydantic import BaseModel

from core.config import Settings
from core.documents import Document, split_passages
from core.engine.citations.ledger import hits_of
from core.engine.walk.tools import Tools
from core.errors import SearchFailed
from core.retrieval.relevance import rerank
from core.retrieval.search import rank_pages
from core.store.library import collections, passages
from core.store.library.collections import Collection
from core.types import Hit, Image, Notice, Noticed, Question, Scope, Search, Source, Status, coded
from core.web import search_web
from core.web.search import WebSearchFailed

_CANDIDATES = 12
_ALWAYS_RERANKED = 4
_CLOSE_TO_LEADER = 0.6
_KEPT = 8
# A model can tell a near miss by itself, so only what is plainly off the subject is withheld.
_LEAST_RELEVANCE = -7.0
_LEAST_SIMILARITY = 0.25
_MOST_BEHIND_BEST = 8.0


class Gathered(Noticed, BaseModel):
    """`hits` are best first, scored by relevance. `nearby` missed the cut."""

    hits: list[Hit] = []
    nearby: list[Hit] = []
    searches: list[Search] = []
    images: list[Image] = []
    # Whether the model that planned the searches thinks that every row of a table is needed.
    needs_every_row: bool | None = None
    # Whether a model should choose more searches, and whether there is nothing left to search.
    may_plan: bool = False
    is_whole: bool = False


def gather(query: str, question: Question, tools: Tools, known: Sequence[Source] = ()) -> Gathered:
    """`known` are web pages that an earlier report read, which a new search may not find again."""
    found = Gathered()
    if question.scope != "web":
        announce("documents", question, tools, found)
        candidates(query, "documents", question, tools, found)
    if question.scope != "documents":
        announce("web", question, tools, found)
        candidates(query, "web", question, tools, found)
        pages = [hits_of([source]) for source in known]
        if pages:
            found.hits += rank_pages(query, pages, tools.encoder, _ALWAYS_RERANKED)
    return most_relevant(query, tools, found)


def announce(place: Scope, question: Question, tools: Tools, found: Gathered) -> None:
    """Tell where a question's search is about to look, and what that leaves out."""
    tools.emit(Status(text="Searching the web" if place == "web" else "Searching your documents"))
    if question.scope == "web" and tools.documents is not None:
        words = "The scope is the web, so the chosen documents were not searched."
        found.notices.append(Notice("scope", words))


def _in_search_order(found: Gathered) -> Gathered:
    ranked = sorted(without_copies(found.hits + found.nearby), key=lambda hit: -hit.score)
    found.hits, found.nearby = ranked[:_KEPT], ranked[_KEPT:][:_KEPT]
    return found


def candidates(
    query: str,
    place: Scope,
    question: Question,
    tools: Tools,
    found: Gathered,
    depth: int | None = None,
) -> list[Hit]:
    """Search the documents or the web, and add the outcome to `found`. Nothing is reranked yet."""
    if place == "documents":
        hits = DocumentSearch(tools).search(query, depth or _CANDIDATES, tools.documents, found)
        found.searches.append(Search(where="documents", query=query, results=len(hits)))
    else:
        pages = web_pages(query, question, tools, found)
        hits = rank_pages(query, pages, tools.encoder, depth or _CANDIDATES) if pages else []
    # Reranking is the slow part, so hits far behind the leader are spared it.
    close = sum(hit.score >= _CLOSE_TO_LEADER * hits[0].score for hit in hits)
    count = max(close, _ALWAYS_RERANKED)
    found.hits += hits[:count]
    found.nearby += hits[count:]
    return hits


def most_relevant(query: str, tools: Tools, found: Gathered) -> Gathered:
    if not tools.reranks:
        return _in_search_order(found)
    if found.hits:
        ranked = rerank(tools.reranker, query, without_copies(found.hits))
        least = max(_LEAST_RELEVANCE, ranked[0].score - _MOST_BEHIND_BEST)
        # A user who picks the documents has said what is relevant.
        trusted = bool(tools.documents and tools.writer)
        # The reranker misses paraphrases that share no word with the passage; a model will not.
        alike = _LEAST_SIMILARITY if tools.writer and ranked[0].score < 0 else math.inf
        found.hits = [
            h for h in ranked if trusted or h.score >= least or (h.similarity or 0) >= alike
        ][:_KEPT]
        found.nearby = ([hit for hit in ranked if hit not in found.hits] + found.nearby)[:_KEPT]
    return found


def page_passages(url: str, title: str, document: Document, settings: Settings) -> list[Hit]:
    split = split_passages(document, settings.chunk_size, settings.chunk_overlap)
    return [
        Hit(**dict(passage), name=url, title=title, url=url, place=place)
        for place, passage in enumerate(split)
    ]


def without_copies(hits: list[Hit]) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault(hit.text, hit)
    return list(first.values())


class DocumentSearch:
    """One question's searches of the collection, as it stands at the first of them."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._searched: dict[tuple[str, int, tuple[int, ...] | None], list[Hit]] = {}

    @cached_property
    def collection(self) -> Collection | None:
        tools = self._tools
        return tools.collection and collections.current(tools.db, tools.collection.id)

    def search(
        self, query: str, depth: int, within: Sequence[int] | None, found: Gathered
    ) -> list[Hit]:
        """What hampered the search is noted in `found`."""
        key, tools = (query, depth, None if within is None else tuple(within)), self._tools
        if (collection := self.collection) and key not in self._searched:
            faults: list[str] = []
            hits = tools.retriever.search(collection, query, depth, within, faults.append)
            notices = coded("search", faults) + ([] if self._searched else self._lag(collection))
            found.notices += [notice for notice in notices if notice not in found.notices]
            self._searched[key] = hits
        return self._searched.get(key, [])

    def _lag(self, collection: Collection) -> list[Notice]:
        waiting = passages.count_after(self._tools.db, collection.id, collection.embedded_through)
        words = f"Indexing is under way: {waiting:,} passages could be matched by keyword only."
        return [Notice("indexing", words)] if waiting else []


def web_pages(query: str, question: Question, tools: Tools, found: Gathered) -> list[list[Hit]]:
    """Each page that a web search finds, as its passages. The search is noted in `found`."""
    settings = tools.settings
    try:
        results = search_web(settings, query, question.web, tools.fetcher)
    except SearchFailed as error:
        unsent = Search(where="web", query=query, error=str(error))
        found.searches.append(error.search if isinstance(error, WebSearchFailed) else unsent)
        found.notices.append(Notice("search_failed", str(error)))
        return []
    found.searches.append(results.search)
    found.images += results.images
    found.notices += coded("search", results.notices)
    return [page_passages(page.url, page.title, page.document, settings) for page in results.pages]
