"""Says so when a question needs every row of a table, and its answer rests on only some."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from core.engine.walk.tables.table import Table
from core.types import Hit, Notice, coded

_SHORTEST_PIECE = 20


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
