"""BM25 over passages, on Tantivy: in a folder for a collection, in memory for web pages."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import tantivy
from tantivy import FieldType, Occur, Query

from core.retrieval.terms import terms
from core.store.library.passages import StoredPassage
from core.types import Hit

_WRITER_MEMORY = 64_000_000
_LONGEST_NAME = 200


def table_names(passage: Hit | StoredPassage) -> list[str]:
    """The captions of its tables and its first row's section, unless it has those words."""
    said = passage.title, passage.heading, passage.text
    names = dict.fromkeys((*passage.captions, passage.section))
    return [name[:_LONGEST_NAME] for name in names if not any(name in each for each in said)]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("passage", indexed=True, fast=True)
    builder.add_integer_field("document", indexed=True)
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    return builder.build()


class KeywordIndex:
    def __init__(self, folder: Path | None = None) -> None:
        self._schema = _schema()
        self._index = tantivy.Index(self._schema, str(folder) if folder else None)
        self._index.config_reader(reload_policy="manual")

    def update(
        self, passages: Iterable[StoredPassage], *, after: int = -1, removed: Sequence[int] = ()
    ) -> None:
        """Drop the `removed` documents and add `passages`, all of whose ids are above `after`."""
        writer = self._index.writer(_WRITER_MEMORY, 1)
        try:
            # A writer that died before recording its work may have added these already.
            writer.delete_documents_by_query(
                Query.range_query(self._schema, "passage", FieldType.Integer, after + 1, 2**62)
            )
            for document_id in removed:
                writer.delete_documents_by_term("document", document_id)
            for passage in passages:
                # A word in the title counts twice.
                context = passage.title, passage.title, passage.heading, *table_names(passage)
                words = "\n".join([*context, passage.text])
                entry = tantivy.Document()
                entry.add_integer("passage", passage.id)
                entry.add_integer("document", passage.document_id)
                entry.add_text("terms", " ".join(terms(words, passage.language)))
                writer.add_document(entry)
            writer.commit()
        finally:
            writer.wait_merging_threads()
        self.reload()

    def reload(self) -> None:
        self._index.reload()

    def share_outside(self, words: Sequence[str], documents: Sequence[int]) -> float:
        """Of the passages of other documents, the share that hold all of the words."""
        searcher = self._index.searcher()
        others = [
            (Occur.Must, Query.all_query()),
            (Occur.MustNot, Query.term_set_query(self._schema, "document", documents)),
        ]
        holding = [(Occur.Must, Query.term_query(self._schema, "terms", w, "freq")) for w in words]
        some, every = (
            int(searcher.search(Query.boolean_query(clauses), 1).count)  # type: ignore[attr-defined]
            for clauses in (holding + others, others)
        )
        # In a small library, a stray mention or two would be a large share.
        return max(some - 2, 0) / max(every, 1)

    def search(
        self, words: Sequence[str], limit: int, documents: Sequence[int] | None = None
    ) -> dict[int, float]:
        """Scores by passage id, best first."""
        query = Query.boolean_query(
            [(Occur.Should, Query.term_query(self._schema, "terms", w, "freq")) for w in words]
        )
        if documents is not None:
            chosen = Query.term_set_query(self._schema, "document", documents)
            query = Query.boolean_query(
                [(Occur.Must, query), (Occur.Must, Query.const_score_query(chosen, 0))]
            )
        searcher = self._index.searcher()
        found = searcher.search(query, limit, count=False).hits
        ids = searcher.fast_field_values("passage", [address for _, address in found])
        return {int(key or 0): score for key, (score, _) in zip(ids, found, strict=True)}


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class PlainKeywords:
    """The textbook baseline: rank-bm25 over lower-cased words, with no stems and no stop list."""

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
