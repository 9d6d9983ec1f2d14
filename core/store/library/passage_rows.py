"""A passage as a row of `passages`. A sheet can have half a million table rows, so those are lists.

A table is an object of its filled fields, and a row is `[cells, number, start]`, followed by
`section, is_section, continued, repeats_label` if any is set.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from core.store.database import Connection, storable, storable_json
from core.store.library.collections import Collection
from core.types import Passage, Scale, Table, TableRow

COLUMNS = "p.text, p.page, p.heading, p.tables, p.scale"


def write(
    connection: Connection,
    collection: Collection,
    documents: Iterable[tuple[int, Sequence[Passage]]],
) -> None:
    owned = collection.owner_id, collection.id
    with connection.cursor().copy(
        """copy passages (owner_id, collection_id, document_id, page, heading, text, tables, scale)
        from stdin"""
    ) as copy:
        for document_id, passages in documents:
            for passage in passages:
                words = storable(passage.heading), storable(passage.text)
                tables = _json([_packed(table) for table in passage.tables])
                scale = _json(passage.scale and asdict(passage.scale))
                copy.write_row((*owned, document_id, passage.page, *words, tables, scale))


def fields(row: dict[str, Any]) -> dict[str, Any]:
    """A row that has `COLUMNS`, as the arguments of a `Passage` or a `Hit`."""
    tables = tuple(_unpacked(**table) for table in row["tables"] or ())
    return {**row, "tables": tables, "scale": scale_of(row["scale"])}


def scale_of(stored: dict[str, Any] | None) -> Scale | None:
    return Scale(**stored) if stored else None


def _json(value: Any) -> str | None:
    if not value:
        return None
    text = json.dumps(value, ensure_ascii=False)
    return storable(json.dumps(storable_json(value)) if "\\u0000" in text else text)


def _packed(table: Table) -> dict[str, Any]:
    packed: dict[str, Any] = {
        "columns": table.columns,
        "caption": table.caption,
        "notes": table.notes,
        "number": table.number,
        "total_rows": table.total_rows,
        "rows": [_packed_row(row) for row in table.rows],
    }
    packed = {name: value for name, value in packed.items() if value}
    if table.header != _plain_header(table.columns):
        packed["header"] = table.header
    return packed


def _packed_row(row: TableRow) -> tuple[object, ...]:
    rare = row.section, row.is_section, row.continued, row.repeats_label
    return row.cells, row.number, row.start, *(rare if any(rare) else ())


def _unpacked(
    columns: Sequence[str] = (),
    header: Sequence[Sequence[str | None]] | None = None,
    notes: Sequence[str] = (),
    rows: Sequence[Sequence[Any]] = (),
    **plain: Any,
) -> Table:
    names = tuple(columns)
    return Table(
        names,
        _plain_header(names) if header is None else tuple(map(tuple, header)),
        notes=tuple(notes),
        rows=tuple(TableRow(tuple(cells), *rest) for cells, *rest in rows),
        **plain,
    )


def _plain_header(columns: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    return (columns,) if columns else ()
