"""The textbook baseline: rank-bm25 over lower-cased words, with no stems and no stop list."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from core.store.library.passages import StoredPassage


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class PlainKeywords:
    def __init__(self, passages: Iterable[StoredPassage]) -> None:
        from rank_bm25 import BM25Okapi

        listed = list(passages)
        self._passages = np.array([passage.id for passage in listed], dtype=np.int64)
        self._documents = np.array([passage.document_id for passage in listed], dtype=np.int64)
        texts = [_words(f"{each.title}\n{each.heading}\n{each.text}") for each in listed]
        self._index = BM25Okapi(texts) if any(texts) else None

    def search(
        self, query: str, limit: int, documents: Sequence[int] | None = None
    ) -> dict[int, float]:
        """Scores by passage id, best first."""
        if self._index is None:
            return {}
        words = _words(query)
        scores = self._index.get_scores(words)
        # A word that half of the passages hold scores zero or less, and is a match all the same.
        matches = np.array(
            [not counts.keys().isdisjoint(words) for counts in self._index.doc_freqs]
        )
        if documents is not None:
            matches &= np.isin(self._documents, documents)
        rows = np.flatnonzero(matches)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        return dict(zip(self._passages[rows].tolist(), scores[rows].tolist(), strict=True))
