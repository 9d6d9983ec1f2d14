"""A table row's figures, each read within its own cell and in the scale that governs it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from core.tables import Scale, Table, TableRow
from core.text.figures import Figure, find_figures, in_scale
from core.text.numbers import Mark
from core.text.scales import unit_of
from core.text.units import CURRENCIES, measure_in, unit_named

# Every row repeats the names of its columns.
_figures_in = lru_cache(2048)(find_figures)
_measure_in = lru_cache(2048)(measure_in)


class Cell(NamedTuple):
    start: int
    end: int
    column: str


class Row(NamedTuple):
    table: Table
    row: TableRow
    scale: Scale | None
    mark: Mark | None = None

    def cells(self) -> list[Cell]:
        """Those after the row's label. Like `figures`, they are placed within the row's line."""
        names, origin = self.table.columns, self.row.start
        return [
            Cell(start - origin, end - origin, names[column] if column < len(names) else "")
            for column, start, end in self.table.spans(self.row)
            if column
        ]

    def figures(self) -> Iterator[Figure]:
        line, origin, done = self.table.line(self.row), self.row.start, 0
        currency = unit_named(self.scale.currency)[0] if self.scale else ""
        for column, start, end in self.table.spans(self.row):
            yield from _figures_at(line, done, start - origin, self.mark)
            unit, done = unit_of(self.scale, self.table, self.row, column), end - origin
            for figure in _figures_at(line, start - origin, done, self.mark):
                yield in_scale(figure, unit, currency) if unit else self._measured(figure, column)

    def _measured(self, figure: Figure, column: int) -> Figure:
        """A bare number is in the unit that its column or its row's label names."""
        if not column or figure.kind not in ("", "year"):
            return figure
        names = (*self.table.columns[column : column + 1], self.row.cells[0])
        kind, size = next(filter(None, map(_measure_in, names)), ("", 1.0))
        if not kind or (figure.kind, kind) == ("year", "time"):
            return figure
        value, step = figure.value * size, figure.step * size
        return replace(figure, kind=kind, value=value, step=step, unit=size)


def prose_figures(text: str, scale: Scale | None, mark: Mark | None = None) -> list[Figure]:
    """Outside a table, a scale governs only sums of money: "12 stores" are not millions."""
    figures = find_figures(text, mark)
    if not (scale and scale.unit):
        return figures
    return [
        in_scale(figure, scale.unit)
        if figure.kind in CURRENCIES
        and not text[figure.end - 1].isalpha()
        and not text.startswith((" per ", " a share", " each"), figure.end)
        else figure
        for figure in figures
    ]


def _figures_at(line: str, start: int, end: int, mark: Mark | None) -> Iterator[Figure]:
    for figure in _figures_in(line[start:end], mark):
        places = {name: getattr(figure, name) + start for name in ("start", "end", "hedge_start")}
        yield replace(figure, **places)
