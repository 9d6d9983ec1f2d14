"""Reads whole the tables of the documents that a question may be about."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from core.documents import older_rows
from core.engine.walk.gather import Gathered
from core.engine.walk.tables import bearing
from core.engine.walk.tables.table import Table, is_paged, is_sheet, tables_in
from core.engine.walk.tools import Tools
from core.retrieval.recutting import blocks_of
from core.retrieval.terms import terms
from core.store.library import documents, passages
from core.types import DocumentInfo, Hit, Notice, coded

_SHORTEST_PIECE = 20

_FEW_CHOSEN = 20
_TABLES_SHOWN = 10
_LONG_DOCUMENTS_READ = 4


class Extent(BaseModel):
    """A table's size, and those of its rows that the search found, with how often each occurs."""

    document_id: int
    label: str
    rows: int
    found: dict[str, int]


def _lines(hits: Sequence[Hit], document_id: int) -> Counter[str]:
    texts = (hit.text for hit in hits if hit.document_id == document_id)
    return Counter(line for text in texts for line in text.split("\n"))


def extent_of(table: Table, hits: Sequence[Hit]) -> Extent:
    rows, key = Counter(row.line for row in table.rows), table.document.id
    # A row that is longer than a passage comes in pieces, none of which counts as the row.
    size = max((len(hit.text) for hit in hits if hit.document_id == key), default=0)
    long = [line for line in rows if 2 * len(line) > size]
    found = {
        line: rows[line] for line in _lines(hits, key) if line in rows or _is_piece(line, long)
    }
    return Extent(document_id=key, label=table.label, rows=len(table.rows), found=found)


def _is_piece(line: str, rows: Iterable[str]) -> bool:
    """A later piece opens with the row's label again, so it is known by its end."""
    return len(line) >= _SHORTEST_PIECE and any(line[-_SHORTEST_PIECE * 3 :] in row for row in rows)


def partly_seen(
    tables: Sequence[Extent], hits: Sequence[Hit], always: bool = False
) -> list[Notice]:
    """A notice for each table of which `hits` hold only a part."""
    notices = []
    for table in tables:
        lines = _lines(hits, table.document_id)
        seen = sum(min(times, lines[line]) for line, times in table.found.items())
        touched = any(line in table.found or _is_piece(line, table.found) for line in lines)
        if always or (seen < table.rows and (touched or not table.found)):
            notices.append(
                f"This answer saw only {seen:,} of the {table.rows:,} rows of {table.label}, so it "
                "cannot give a count, total, average or extreme for the whole table."
            )
    return coded("partial", dict.fromkeys(notices))


def warned(question: str, notices: Sequence[str]) -> str:
    """The question as a model gets it. Names of tables are source text, and stay out of it."""
    if not notices:
        return question
    return (
        f"{question}\n\n(The sources hold only some of a table's rows. Do not count, add up, "
        "average or rank those rows: say that the whole table would be needed.)"
    )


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
