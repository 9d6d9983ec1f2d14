"""BM25 over passages, on Tantivy: in a folder for a collection, in memory for web pages."""

from collections.abc import Iterable, Sequence
from pathlib import Path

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
