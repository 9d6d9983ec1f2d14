"""Carries out a plan over every row, and words the result with its working."""

from collections.abc import Collection, Sequence
from decimal import ROUND_HALF_UP, Decimal
from statistics import median
from typing import NamedTuple, TypeVar

from core.engine.walk.tables.plan import Figure, Plan, Unclear
from core.engine.walk.tables.selecting import amounts_of, grouped, matching, spoken
from core.engine.walk.tables.table import Row, Table, is_blank
from core.wording import counted

_MOST_LINES = 25
_TIES_NAMED, _MOST_NAMED = 3, 20
_EXTREMES = {"largest": max, "smallest": min}
_Ranked = TypeVar("_Ranked")


class Statement(NamedTuple):
    """A part of the result, and the rows that went into it."""

    text: str
    rows: list[Row]


class _Result(NamedTuple):
    value: Decimal
    shown: str
    rows: list[Row]
    working: str = ""


class _Measure:
    """One of a plan's figures, for any group of the `rows` that it is worked out over."""

    def __init__(self, figure: Figure, table: Table, rows: list[Row]) -> None:
        self.operation, self.column, self.rows = figure.operation, figure.column, rows
        self.subject = spoken(figure.column or "rows")
        self.numbers: dict[Row, Decimal] = {}
        self.pattern = "{}"
        if figure.column is None and figure.operation not in ("count", "share"):
            raise Unclear
        if figure.column and figure.operation not in ("count", "distinct"):
            self.numbers, self.pattern = amounts_of(table, rows, figure.column)
        if second := figure.times or figure.minus:
            self._combine(figure, second, *amounts_of(table, rows, second))

    def _combine(self, figure: Figure, name: str, others: dict[Row, Decimal], pattern: str) -> None:
        fits = "{}" in (pattern, self.pattern) if figure.times else pattern == self.pattern
        if not (fits and self.numbers) or (
            figure.times and (figure.minus or "%" in pattern + self.pattern)
        ):
            raise Unclear
        self.subject += f" {'×' if figure.times else '−'} {spoken(name)}"
        self.pattern = max(pattern, self.pattern, key=len).replace("%", " percentage points")
        self.numbers = {
            row: own * others[row] if figure.times else own - others[row]
            for row, own in self.numbers.items()
            if row in others
        }

    @property
    def name(self) -> str:
        names = {
            "sum": "total of",
            "share": "share of",
            "distinct": "number of different values of",
        }
        if self.operation == "count":
            return "number of rows"
        return f"{names.get(self.operation, self.operation)} {self.subject}"

    def written(self, number: Decimal) -> str:
        return "-" * (number < 0) + self.pattern.format(f"{abs(number):,f}")

    def of(self, rows: list[Row]) -> _Result | None:
        """None if no row has a number."""
        if self.operation == "count":
            return _Result(Decimal(len(rows)), f"{len(rows):,}", rows)
        if self.operation == "distinct":
            return self._different(rows)
        if self.column is None:
            return _share(Decimal(len(rows)), Decimal(len(self.rows)), rows)
        numbers = {row: self.numbers[row] for row in rows if row in self.numbers}
        if not numbers:
            return None
        rows, total, working = list(numbers), sum(numbers.values(), Decimal()), ""
        if self.operation == "share":
            return _share(total, sum(self.numbers.values(), Decimal()), rows)
        if self.operation in _EXTREMES:
            value = _EXTREMES[self.operation](numbers.values())
            rows = [row for row in rows if numbers[row] == value]
        elif self.operation == "average":
            value, working = _rounded(total / len(rows)), f" ({total:,f} ÷ {len(rows):,})"
        else:
            value = total if self.operation == "sum" else median(numbers.values())
        return _Result(value, self.written(value), rows, working)

    def _different(self, rows: list[Row]) -> _Result:
        column = self.column or ""
        rows = [row for row in rows if not is_blank(row.cells.get(column, ""))]
        found = {row.cells[column].casefold(): row.cells[column] for row in rows}
        named = f": {_listed(list(found.values()), _MOST_NAMED)}" if found else ""
        return _Result(Decimal(len(found)), f"{len(found):,}", rows, named)


def compute(table: Table, plan: Plan, left_out: Collection[Row] = ()) -> list[Statement]:
    """Raises `Unclear` rather than give a figure that may not be the one that the plan means."""
    used = [each.column for each in plan.filters] + [each.column for each in plan.groups]
    used += [name for f in plan.figures for name in (f.column, f.times, f.minus) if name]
    if not plan.figures or not table.columns.keys() >= set(used):
        raise Unclear
    every = rows = [row for row in table.rows if row not in left_out]
    clauses = []
    # Rows are chosen by their words first: the others may have figures of another kind.
    for wanted in sorted(plan.filters, key=lambda each: each.test[0] in "<>"):
        rows, words = matching(table, rows, wanted)
        clauses.append(words)
    where, whole = " and ".join(clauses), f"{len(every):,} rows of {table.label}"
    over = f"the {len(rows):,} of all {whole} where {where}" if where else f"all {whole}"
    measures = [
        _Measure(figure, table, every if figure.operation == "share" and not plan.groups else rows)
        for figure in plan.figures
    ]
    if plan.groups:
        first, *rest = _by_group(table, plan, rows, measures, over)
    elif (plan.limit or 1) > 1:
        first, *rest = _by_row(plan, measures, over)
    else:
        count = f"{len(rows):,} of all {whole} match: {where}." if where else f"There are {whole}."
        first, *rest = [
            Statement(count, rows)
            if measure.operation == "count"
            else _sentence(measure, rows, "the same rows" if at else over)
            for at, measure in enumerate(measures)
        ]
    asides = _omissions(table, left_out, measures) + _scales(rows, used) + _assumed(table, used)
    return [Statement(" ".join([first.text, *asides]), first.rows), *rest]


def _sentence(measure: _Measure, rows: list[Row], over: str) -> Statement:
    if not (result := measure.of(rows)):
        raise Unclear
    text = f"The {measure.name} is {result.shown}, over {over}{result.working}."
    if measure.operation == "distinct":
        different = counted(int(result.value), "different value")
        text = f"{measure.subject} has {different}, over {over}{result.working}."
    elif measure.operation in _EXTREMES:
        count = len(result.rows)
        which = "It is in the row" if count == 1 else f"{count:,} rows have it:"
        text += f" {which} {_listed([row.name for row in result.rows], _TIES_NAMED)}."
    return Statement(text, result.rows)


def _by_row(plan: Plan, measures: list[_Measure], over: str) -> list[Statement]:
    measure = measures[0]
    if len(measures) > 1 or measure.operation not in _EXTREMES:
        raise Unclear
    ranked = _ranked(measure.numbers, measure.operation == "largest", plan.limit)
    lines = [
        Statement(f"{row.name}: {measure.written(measure.numbers[row])}", [row]) for row in ranked
    ]
    text = f"The {counted(len(ranked), 'row')} with the {measure.name}, over {over}."
    return _headed(text, ranked, lines)


def _by_group(
    table: Table, plan: Plan, rows: list[Row], measures: list[_Measure], over: str
) -> list[Statement]:
    groups = grouped(table, rows, plan.groups)
    results = {name: [measure.of(own) for measure in measures] for name, own in groups.items()}
    keys = (spoken(g.column) if g.by == "value" else f"{g.by} of {g.column}" for g in plan.groups)
    figures = " and the ".join(measure.name for measure in measures)
    text, names = f"The {figures} by {' and '.join(keys)}, over {over}.", list(groups)
    if plan.order:
        firsts = {name: own[0].value for name, own in results.items() if own[0]}
        names = _ranked(firsts, plan.order == "highest", plan.limit)
        if len(names) < len(groups):
            which = "This is the" if len(names) == 1 else f"These are the {len(names):,}"
            text += f" {which} {plan.order} of {len(groups):,}."
    if not names or (plan.limit and not plan.order):
        raise Unclear
    lines = [_group_line(name, groups[name], measures, results[name]) for name in names]
    return _headed(text, rows, lines)


def _group_line(
    name: str, rows: list[Row], measures: list[_Measure], results: list[_Result | None]
) -> Statement:
    parts = []
    for measure, result in zip(measures, results, strict=True):
        said = f"{result.shown}{result.working}" if result else "none"
        if measure.operation == "count":
            parts.append(counted(len(rows), "row"))
            continue
        if result and measure.operation in _EXTREMES and len(rows) > 1:
            said += f" in {_listed([row.name for row in result.rows], 1)}"
        parts.append(f"{measure.name} {said}" if len(measures) > 1 else said)
    used = {row for result in results if result for row in result.rows}
    return Statement(f"{name}: {'; '.join(parts)}", [row for row in rows if row in used] or rows)


def _ranked(values: dict[_Ranked, Decimal], highest: bool, limit: int | None) -> list[_Ranked]:
    """Whatever ties with the last one is kept too."""
    ranked = sorted(values, key=values.__getitem__, reverse=highest)
    first = ranked[:limit]
    return first + [each for each in ranked[len(first) :] if values[each] == values[first[-1]]]


def _headed(text: str, rows: list[Row], lines: list[Statement]) -> list[Statement]:
    if len(lines) > _MOST_LINES:
        text += f" Only the first {_MOST_LINES} of {len(lines):,} are listed."
    return [Statement(text, rows), *lines[:_MOST_LINES]]


def _omissions(table: Table, left_out: Collection[Row], measures: list[_Measure]) -> list[str]:
    parts = [f"{counted(len(table.totals), 'row')} of totals"] if table.totals else []
    if left_out:
        parts.append(_listed([row.name for row in table.rows if row in left_out], _MOST_NAMED // 2))
    for measure in measures:
        if measure.numbers and (blank := len(measure.rows) - len(measure.numbers)):
            parts.append(f"{counted(blank, 'row')} with no {measure.subject}")
    return [f"Left out: {'; '.join(dict.fromkeys(parts))}."] if parts else []


def _scales(rows: list[Row], columns: list[str]) -> list[str]:
    scales = dict.fromkeys(
        scale
        for row in rows
        if (scale := row.block.scale)
        and any(name in row.cells and (row.unit(name) or not scale.unit) for name in columns)
    )
    return [f"Scale: {scale}." for scale in scales]


def _assumed(table: Table, columns: list[str]) -> list[str]:
    for cell, value in filter(None, map(table.assumption, columns)):
        taken = f"“{cell}” was read as {value.normalize():f}"
        return [f"No number in the table shows its decimal mark, so {taken}."]
    return []


def _share(part: Decimal, whole: Decimal, rows: list[Row]) -> _Result:
    if not whole:
        raise Unclear
    value = _rounded(100 * part / whole)
    return _Result(value, f"{value:,f}%", rows, f" ({part:,f} ÷ {whole:,f})")


def _listed(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"“{name}”" for name in names[:most]) + rest


def _rounded(number: Decimal) -> Decimal:
    """To two decimal places, or to four figures if that is finer."""
    places = max(2, 3 - number.adjusted())
    return (number.scaleb(places).to_integral_value(ROUND_HALF_UP)).scaleb(-places).normalize()
