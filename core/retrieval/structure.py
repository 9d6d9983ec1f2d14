"""A stored document's tables, whole, and its stated scales, from the passages that hold them."""

from collections.abc import Sequence
from dataclasses import asdict

from core.retrieval.recutting import blocks_of
from core.types import Passage, Scale
from core.types.library import StatedScale, WholeRow, WholeTable


def tables_of(text: str, passages: Sequence[Passage]) -> list[WholeTable]:
    tables: dict[int, WholeTable] = {}
    for block in blocks_of(text, passages):
        if (table := block.table) is None:
            continue
        if table.number not in tables:
            tables[table.number] = WholeTable(
                number=table.number,
                page=block.page,
                heading=" > ".join(block.heading),
                caption=table.caption,
                header=table.header,
                columns=table.columns,
                notes=table.notes,
                scale=block.scale,
            )
        row = WholeRow(block.cells or (block.text,), block.page, block.section, not block.cells)
        tables[table.number].rows.append(row)
    return list(tables.values())


def scales_of(passages: Sequence[Passage]) -> list[StatedScale]:
    governed: dict[Scale, set[int | None]] = {}
    for passage in passages:
        if passage.scale:
            governed.setdefault(passage.scale, set()).add(passage.page)
    return [
        StatedScale(**asdict(scale), pages=sorted(filter(None, pages)))
        for scale, pages in governed.items()
    ]
