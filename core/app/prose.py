"""How the engine reads a model's Markdown and draws a table, which pages share with exports."""

from core.engine.citations.grids import Grid, GridCell, GridRow, drawn
from core.engine.citations.placeholders import (
    CLOSE,
    OPEN,
    PLACEHOLDER,
    ProseParser,
    with_placeholders,
)
from core.engine.citations.references import answer_label
from core.engine.citations.table_context import quoted_around, quoted_row, scale_of_claim
from core.export.grid import ranks
from core.export.reading import inline_text

__all__ = [
    "CLOSE",
    "OPEN",
    "PLACEHOLDER",
    "Grid",
    "GridCell",
    "GridRow",
    "ProseParser",
    "answer_label",
    "drawn",
    "inline_text",
    "quoted_around",
    "quoted_row",
    "ranks",
    "scale_of_claim",
    "with_placeholders",
]
