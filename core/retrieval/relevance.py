"""Judges whether passages bear on a question. Search scores only say which is least far off."""

import logging
from collections.abc import Callable, Sequence

from core.config import Settings
from core.encoders import PairScorer, pair_scorer
from core.encoders.traffic import traffic
from core.retrieval.search import Retriever, context_of
from core.retrieval.terms import language_of, query_terms, terms
from core.store.database import storable
from core.store.library.collections import Collection
from core.types import Hit

logger = logging.getLogger(__name__)

_LONGEST_QUERY = 600
_RERANKED = 12
# The reranker's scale: about -11 for unrelated text and +10 for a direct answer.
_UNRELATED, _SPAN = -11.0, 20.0


def relevance(
    scorer: PairScorer,
    query: str,
    texts: Sequence[str],
    language: str,
) -> list[float]:
    """A score for each text. Above zero it probably answers; far below, it is about other things.

    The default reranker reads only English. For other languages the share of the query's words
    that the text holds is put on the same scale and averaged in.
    """
    pairs = [(query[:_LONGEST_QUERY], text) for text in texts]
    with traffic.search():
        logits = scorer.logits(pairs)[:, -1].tolist()
    if language == "en":
        return list(logits)
    wanted = set(query_terms(query, [language]))
    shares = [len(wanted.intersection(terms(t, language))) / max(len(wanted), 1) for t in texts]
    return [
        0.3 * logit + 0.7 * (_UNRELATED + _SPAN * share)
        for logit, share in zip(logits, shares, strict=True)
    ]


def rerank(
    scorer: PairScorer,
    query: str,
    hits: Sequence[Hit],
) -> list[Hit]:
    """`hits` with their relevance as score, best first."""
    by_language: dict[str, list[Hit]] = {}
    for hit in hits:
        by_language.setdefault(language_of(hit.text), []).append(hit)
    scored = []
    for language, group in by_language.items():
        texts = [f"{context_of(hit)}\n{hit.text}" for hit in group]
        scores = relevance(scorer, query, texts, language)
        scored += [h.model_copy(update={"score": s}) for h, s in zip(group, scores, strict=True)]
    return sorted(scored, key=lambda hit: -hit.score)


def search_as_set(
    retriever: Retriever,
    settings: Settings,
    collection: Collection,
    query: str,
    k: int,
    documents: Sequence[int] | None = None,
    warn: Callable[[str], None] = logger.warning,
) -> list[Hit]:
    """A search whose leading hits are reranked, if the collection is set to that."""
    if not collection.rerank_searches:
        return retriever.search(collection, query, k, documents, warn)
    hits = retriever.search(collection, query, max(k, _RERANKED), documents, warn)
    scorer = pair_scorer(settings.rerank_model, settings.sourcebook_cache)
    ordered = [*rerank(scorer, storable(query), hits[:_RERANKED]), *hits[_RERANKED:]]
    # Scores stay in their places, so that they still run from 1 down to 0.
    pairs = zip(ordered[:k], hits, strict=False)
    return [hit.model_copy(update={"score": place.score}) for hit, place in pairs]
