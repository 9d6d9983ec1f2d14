"""Reads whole the tables of the documents that a question may be about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.documents import older_rows
from core.engine.walk.gather import Gathered
from core.engine.walk.tables import bearing
from core.engine.walk.tables.table import Table, is_paged, is_sheet, tables_in
from core.engine.walk.tables.unseen import extent_of
from core.engine.walk.tools import Tools
from core.retrieval.recutting import blocks_of
from core.retrieval.terms import terms
from core.store.library import documents, passages
from core.types import DocumentInfo, Hit

_FEW_CHOSEN = 20
_TABLES_SHOWN = 10
_LONG_DOCUMENTS_READ = 4


@dataclass(frozen=True)
class Loaded:
    """`meant` are those of the tables that the question may need whole."""

    stored: dict[int, list[Hit]]
    tables: list[Table]
    meant: list[Table]


def load(query: str, found: Gathered, tools: Tools) -> Loaded:
    """A paged document is long and full of tables, so it is read only when one of them is meant."""
    hits = found.hits + found.nearby
    meant = bearing.tables_meant(query, found.hits)
    loaded, paged = Loaded({}, [], []), 0
    for document in _candidates(query, hits, tools):
        if is_paged(document):
            is_due = found.needs_every_row or any(key == document.id for key, _ in meant)
            if not is_due or (paged := paged + 1) > _LONG_DOCUMENTS_READ:
                continue
        stored = loaded.stored[document.id] = passages.of_document(tools.db, document.id)
        for table in _tables(document, stored, tools):
            loaded.tables.append(table)
            is_loose = is_sheet(document) or not table.number
            if (document.id, table.number) in meant or (
                is_loose and _is_touched(query, table, found.hits)
            ):
                loaded.meant.append(table)
    return loaded


def _is_touched(query: str, table: Table, hits: Sequence[Hit]) -> bool:
    """Whether a sheet leads the search, or was found and shares a word with the question."""
    if extent_of(table, hits[:1]).found:
        return True
    lines = " ".join(extent_of(table, hits).found)
    words = {word for word in terms(f"{table.label} {lines}") if word.isalpha()}
    return bool(lines) and not words.isdisjoint(bearing.subject_of(query))


def _tables(document: DocumentInfo, stored: Sequence[Hit], tools: Tools) -> list[Table]:
    has_tables = any(passage.tables for passage in stored)
    if not (has_tables or documents.without_structure(tools.db, [document.id])):
        return []
    blocks = blocks_of(documents.text(tools.db, document.id), stored)
    if not has_tables:
        blocks = list(older_rows.with_tables(blocks, document.media_type))
    return tables_in(document, blocks)


def most_likely(
    query: str, needed: list[Table], tables: list[Table], hits: Sequence[Hit]
) -> list[Table]:
    """Those that the search found come first, each with the tables that may continue it."""
    found = list(dict.fromkeys((h.document_id, table.number) for h in hits for table in h.tables))
    by_key = {(table.document.id, table.number): table for table in tables}
    leading = [*needed, *(by_key[key] for key in found if key in by_key)]
    asked = bearing.subject_of(query)
    named = sorted(
        (table for table in tables if is_sheet(table.document)),
        key=lambda table: -len(asked.intersection(terms(" ".join([table.label, *table.columns])))),
    )
    offered: dict[Table, None] = {}
    for table in [*leading, *named]:
        offered[table] = None
        for step in (-1, 1):
            other = table
            while (
                (other := by_key.get((table.document.id, other.number + step), table)) is not table
                and other.columns == table.columns
                and other.heading in ("", table.heading)
            ):
                offered[other] = None
    return list(offered)[:_TABLES_SHOWN]


def _candidates(query: str, hits: Sequence[Hit], tools: Tools) -> list[DocumentInfo]:
    """The documents that the search found, that the user chose, or that the question names."""
    found = dict.fromkeys(hit.document_id for hit in hits if hit.document_id)
    with_tables = {hit.document_id for hit in hits if hit.tables}
    with_tables |= documents.without_structure(tools.db, list(found.keys() - with_tables))
    ids = [key for key in found if key in with_tables]
    if tools.documents and len(tools.documents) <= _FEW_CHOSEN:
        ids += tools.documents
    if tools.collection:
        for name in re.findall(r"(?<![\w-])[\w-]++\.[a-zA-Z]{3,4}\b", query):
            named = documents.names(tools.db, tools.collection.id, name, limit=_FEW_CHOSEN)
            ids += (key for key in named if tools.documents is None or key in tools.documents)
    known = documents.by_id(tools.db, ids)
    return [known[key] for key in dict.fromkeys(ids) if key in known]
