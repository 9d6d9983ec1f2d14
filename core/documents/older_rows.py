"""The one place that reads `column: value | column: value` back into cells.

Older readers stored a table only as such lines, and a document stays so until it is read again.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.documents.document import Block
from core.tables import CELL_BREAK, Table

_SPREADSHEET = re.compile("csv|tab-separated|spreadsheet|excel")
_Cells = list[tuple[str, str]]


def reads_as_row(line: str) -> bool:
    return ": " in line.rpartition(CELL_BREAK)[0]


def with_tables(blocks: Sequence[Block], media_type: str) -> Iterator[Block]:
    """A cell with no name, or a second under one name, is put past the named columns."""
    is_sheet = bool(_SPREADSHEET.search(media_type))
    rows: list[tuple[Block, _Cells]] = []
    names: dict[str, None] = {}
    caption = ""
    for block in blocks:
        pieces = [piece.partition(": ") for piece in block.text.split(CELL_BREAK)]
        cells = [(name, value) if value else ("", name) for name, _, value in pieces]
        named = [name for name, _ in cells if name]
        goes_on = not names.keys().isdisjoint(named) or (rows and len(cells) > 1 and not named)
        if not goes_on:
            yield from _table(rows, names, caption)
            caption, rows, names = "" if rows else caption, [], {}
        if goes_on or (named and (len(cells) > 1 or is_sheet)):
            rows.append((block, cells))
            names |= dict.fromkeys(named)
        else:
            caption = block.text if len(cells) == 1 else ""
            yield block
    yield from _table(rows, names, caption)


def _table(rows: list[tuple[Block, _Cells]], names: dict[str, None], above: str) -> Iterator[Block]:
    table = Table(tuple(names), caption=above)
    for block, cells in rows:
        by_name = dict(reversed(cells))
        stray = [value for name, value in cells if not name or by_name[name] is not value]
        placed = (*(by_name.get(name, "") for name in names), *stray)
        yield replace(block, kind="row", table=table, cells=placed)
