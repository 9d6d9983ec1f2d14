"""The one retriever: keyword and vector search, fused, over a collection or over web pages."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

import numpy as np

from core.config import Settings
from core.encoders import Embedder, embedder
from core.encoders.runtime import Floats
from core.encoders.traffic import traffic
from core.errors import SourcebookError
from core.retrieval.cache import IndexCache
from core.retrieval.keywords import KeywordIndex, table_names
from core.retrieval.naming import Group
from core.retrieval.terms import language_of, query_terms, terms
from core.store.database import Database, storable
from core.store.library import passages
from core.store.library.collections import Collection
from core.store.library.passages import Card, StoredPassage
from core.store.usage.meter import embedding_meter
from core.types import Hit
from core.types.evaluation import SearchMethod

logger = logging.getLogger(__name__)

KEYWORD_WEIGHT = 0.4
_RANK_OFFSET = 60
_CANDIDATES = 100
# A search of more documents than this is about none of them in particular.
_MOST_PUT_FIRST = 10
# Embedding every passage of eight long pages would keep the user waiting for many seconds.
_WEB_PASSAGES_EMBEDDED = 40


def context_of(passage: Hit | StoredPassage) -> str:
    """What a passage is about when its own words do not say."""
    title, heading = passage.title, passage.heading
    place = [heading] if heading.startswith(title) else [title, heading]
    return " > ".join(filter(None, [*place, *table_names(passage)]))


def embedder_of(
    db: Database,
    collection: Collection,
    settings: Settings,
    name: str | None = None,
    payer: str | None = None,
) -> Embedder:
    """A hosted model's calls count against the budget of `payer`, else the collection's owner's."""
    meter = embedding_meter(db, settings, payer or collection.owner_id)
    return embedder(settings, name or collection.embedding_model, meter)


class Retriever:
    def __init__(
        self,
        db: Database,
        cache: IndexCache,
        settings: Callable[[], Settings],
        payer: str | None = None,
    ) -> None:
        self._db, self._cache, self._settings, self._payer = db, cache, settings, payer
        self._vectors: dict[tuple[str, str], Floats] = {}

    def for_user(self, user_id: str) -> "Retriever":
        """Whoever searches a shared collection pays for embedding the query."""
        return Retriever(self._db, self._cache, self._settings, user_id)

    def cards(self, collection: Collection) -> dict[int, Card]:
        return self._cache.catalogue(collection).cards

    def languages(self, collection: Collection) -> list[str]:
        return sorted(self._cache.indexes(collection).languages)

    def named(
        self, collection: Collection, query: str, documents: Sequence[int] | None = None
    ) -> list[Group]:
        """The documents that the query names, among the given ones, best match first."""
        keywords = self._cache.indexes(collection).keywords
        return self._cache.catalogue(collection).named(
            storable(query),
            documents,
            lambda words, own: keywords.share_outside(terms(words), list(own)),
        )

    @traffic.search()
    def search(
        self,
        collection: Collection,
        query: str,
        k: int,
        documents: Sequence[int] | None = None,
        warn: Callable[[str], None] = logger.warning,
    ) -> list[Hit]:
        """The best `k` passages, from the given documents if any are named."""
        query, depth = storable(query), max(_CANDIDATES, 2 * k)
        indexes, method = self._cache.indexes(collection), collection.search_method
        if method == "rank-bm25":
            keyword = self._cache.plain_keywords(collection).search(query, depth, documents)
        else:
            words = query_terms(query, indexes.languages)
            keyword = indexes.keywords.search(words, depth, documents)
        cosine: dict[int, float] = {}
        by_meaning = method not in ("rank-bm25", "bm25")
        is_embedding = indexes.last_passage > collection.embedded_through
        first = documents if is_embedding and len(documents or ()) <= _MOST_PUT_FIRST else None
        if first and not collection.embedding_error:
            passages.put_first(self._db, collection, first)
        has_vectors = indexes.vectors.rows or (first and collection.dimension)
        if by_meaning and has_vectors and indexes.epoch == collection.epoch:
            try:
                vector = self._vector(collection, query)
            except SourcebookError as error:
                warn(f"This search matched keywords only. {error}")
            else:
                if indexes.vectors.rows:
                    similarities = indexes.vectors.compare(vector, documents)
                    cosine = similarities.of([*keyword, *similarities.best(depth)])
                if first:
                    ahead = passages.cosines_ahead(self._db, collection, first, vector)
                    listed = {*keyword, *islice(scaled(ahead), depth)}
                    cosine |= {key: ahead[key] for key in listed & ahead.keys()}
        best = dict(islice(_ranking(method, keyword, cosine, depth).items(), k))
        found = passages.hits(self._db, collection.id, list(best))
        for key, hit in found.items():
            hit.score, hit.similarity = best[key], cosine.get(key)
        return [found[key] for key in best if key in found]

    def _vector(self, collection: Collection, query: str) -> Floats:
        """A user's retriever serves one question, whose words may be sought in several places."""
        known, key = self._vectors if self._payer else {}, (collection.embedding_model, query)
        if key not in known:
            encoder = embedder_of(self._db, collection, self._settings(), payer=self._payer)
            known[key] = encoder.query(query)
        return known[key]


def _ranking(
    method: SearchMethod, keyword: dict[int, float], cosine: dict[int, float], depth: int
) -> dict[int, float]:
    if method == "fusion":
        # A full list hides the scores below it, which lie somewhat under its last.
        unlisted = 0.7 * min(keyword.values()) if len(keyword) == depth else 0
        return fuse(keyword, cosine, unlisted)
    # Passages still waiting for their vectors can only be found by keyword.
    if method == "vectors" and keyword.keys() <= cosine.keys():
        return scaled(cosine)
    if not cosine:
        return scaled(keyword)
    return fuse_ranks(keyword, dict(islice(scaled(cosine).items(), depth)))


def _standard(scores: list[float]) -> Floats:
    values = np.array(scores, dtype=np.float32)
    standard: Floats = (values - values.mean()) / (values.std() + 1e-6)
    return standard


def fuse(
    keyword: Mapping[int, float], cosine: Mapping[int, float], unlisted: float = 0.0
) -> dict[int, float]:
    """Scores by passage, best first, from 1 for the best candidate to 0 for the worst.

    Z-scores, unlike ranks, keep how far ahead a passage is. `unlisted` is the keyword score of a
    passage that is not in `keyword`. One still waiting for its vector is judged by keywords alone.
    """
    keys = sorted(keyword.keys() | cosine.keys())
    if not keys:
        return {}
    by_keyword = _standard([keyword.get(key, unlisted) for key in keys])
    by_vector = by_keyword.copy()
    if cosine:
        by_vector[[key in cosine for key in keys]] = _standard([cosine[k] for k in sorted(cosine)])
    fused = KEYWORD_WEIGHT * by_keyword + (1 - KEYWORD_WEIGHT) * by_vector
    return scaled(dict(zip(keys, fused.tolist(), strict=True)))


def fuse_ranks(*lists: Mapping[int, float]) -> dict[int, float]:
    """Reciprocal rank fusion, on the scale of `fuse`."""
    fused: dict[int, float] = {}
    for scores in lists:
        for rank, key in enumerate(scaled(scores), 1):
            fused[key] = fused.get(key, 0) + 1 / (_RANK_OFFSET + rank)
    return scaled(fused)


def scaled(scores: Mapping[int, float]) -> dict[int, float]:
    """Best first, from 1 for the best to 0 for the worst."""
    keys = sorted(scores, key=lambda key: (-scores[key], key))
    if not keys:
        return {}
    best = scores[keys[0]]
    spread = max(best - scores[keys[-1]], 1e-6)
    return {key: 1 - (best - scores[key]) / spread for key in keys}


def rank_pages(query: str, pages: Sequence[Sequence[Hit]], encoder: Embedder, k: int) -> list[Hit]:
    """The best `k` passages of pages that are in no collection."""
    hits: list[Hit] = []
    entries, openings = [], []
    for number, page in enumerate(filter(None, pages)):
        language = language_of(storable(" ".join(hit.text for hit in page[:5])))
        openings.append(len(hits))
        for hit in page:
            words = map(storable, (hit.title, hit.heading, hit.text))
            title, heading, text = words
            table = hit.captions, hit.section
            entries.append(StoredPassage(len(hits), number, title, heading, text, language, *table))
            hits.append(hit)
    if not hits:
        return []
    index = KeywordIndex()
    index.update(entries)
    keyword = index.search(query_terms(query, {e.language for e in entries}), len(entries))
    likely = dict.fromkeys([*openings, *keyword, *range(len(hits))])
    chosen = [entries[key] for key in islice(likely, _WEB_PASSAGES_EMBEDDED)]
    wanted = encoder.query(query)
    vectors = encoder.passages([(context_of(e), e.text) for e in chosen])
    cosine = {e.id: float((rows @ wanted).max()) for e, rows in zip(chosen, vectors, strict=True)}
    fused = fuse({key: keyword[key] for key in cosine if key in keyword}, cosine)
    return [
        hits[key].model_copy(update={"score": s, "similarity": cosine[key]})
        for key, s in islice(fused.items(), k)
    ]
