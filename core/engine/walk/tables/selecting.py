"""Which rows a plan's filters let through, and the groups that they fall into."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from core.engine.walk.tables.plan import Filter, Group, Unclear
from core.engine.walk.tables.table import SECTION, Row, Table, is_blank, shared_unit

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
_OPPOSITES = {"!=": "=", "lacks": "contains", "filled": "empty"}
_VERBS = {
    "=": "is",
    "!=": "is not",
    ">": "is above",
    "<": "is below",
    ">=": "is at least",
    "<=": "is at most",
    "contains": "contains",
    "lacks": "does not contain",
    "empty": "is empty",
    "filled": "is not empty",
}
_OF_DATES = {">": "is after", "<": "is before", ">=": "is in or after", "<=": "is in or before"}
_PERIOD = re.compile(r"\d{4}(?:-\d\d){0,2}")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def spoken(column: str) -> str:
    """A long name is quoted, so that it does not run into the sentence."""
    if column == SECTION:
        return "the section"
    return f"“{column}”" if column.count(" ") > 1 else re.sub(r"^\((column \d+)\)$", r"\1", column)


def matching(table: Table, rows: list[Row], wanted: Filter) -> tuple[list[Row], str]:
    """Those of `rows` that pass, and the filter in words."""
    column, test = wanted.column, _OPPOSITES.get(wanted.test, wanted.test)
    cells, subject, verb = {*table.values(column), ""}, spoken(column), _VERBS[wanted.test]
    is_ordered, shown = test in _COMPARISONS and test != "=", wanted.values
    if bool(shown) == (test == "empty") or (is_ordered and len(shown) > 1):
        raise Unclear
    if test == "empty":
        passing = set(filter(is_blank, cells))
    elif test != "contains" and all(map(_PERIOD.fullmatch, shown)) and table.dates(column):
        passing = _dated(table.dates(column), test, shown)
        verb = _OF_DATES.get(test, f"{verb} in")
        verb = verb.replace(" in", " on") if len(shown[0]) == len("2024-01-31") else verb
    elif is_ordered or (
        test == "=" and all(map(_NUMBER.fullmatch, shown)) and table.numbers(column)
    ):
        passing = _compared(table, rows, column, test, shown)
    else:
        passing = _named(cells, test, shown)
        shown = [f"“{value}”" for value in (sorted(passing) if test == "=" else shown)]
    kept = [row for row in rows if (row.cells.get(column, "") in passing) == (test == wanted.test)]
    return kept, f"{subject} {verb} {' or '.join(shown)}".rstrip()


def _dated(dates: dict[str, str], test: str, periods: list[str]) -> set[str]:
    if max(map(len, periods)) > min(map(len, dates.values())):
        raise Unclear
    holds = _COMPARISONS[test]
    return {cell for cell, day in dates.items() if any(holds(day[: len(p)], p) for p in periods)}


def _compared(table: Table, rows: list[Row], column: str, test: str, given: list[str]) -> set[str]:
    if not all(map(_NUMBER.fullmatch, given)):
        raise Unclear
    found, _ = amounts_of(table, rows, column)
    numbers, holds = list(map(Decimal, given)), _COMPARISONS[test]
    return {row.cells[column] for row, own in found.items() if any(holds(own, n) for n in numbers)}


def _named(cells: set[str], test: str, given: list[str]) -> set[str]:
    """A value that no row has may be a wrong guess at its spelling, and would count as none."""

    def holds(cell: str, value: str) -> bool:
        # A model is shown only the opening of a long cell.
        if value.endswith("…"):
            return cell.startswith(value[:-1])
        return cell == value if test == "=" else value in cell

    found = [{c for c in cells if holds(c.casefold(), value.casefold())} for value in given]
    if not (all(found) and all(given)):
        raise Unclear
    return set().union(*found)


def amounts_of(table: Table, rows: list[Row], column: str) -> tuple[dict[Row, Decimal], str]:
    """The numbers of the rows that have one, and a pattern for their unit, such as "${} million".

    A word such as "unknown" is no number. A cell such as "about 4" is one that cannot be used.
    """
    amounts, found = table.amounts(column), {}
    for row in rows:
        if amount := amounts.get(cell := row.cells.get(column, "")):
            found[row] = amount
        elif re.search(r"\d", cell):
            raise Unclear
    unit, scales = shared_unit(found.values()), {row.unit(column) for row in found}
    if unit is None or len(scales) != 1:
        raise Unclear
    pattern = " ".join(filter(None, ("{}", (scales.pop() or "").removesuffix("s"))))
    if unit:
        pattern = {"%": f"{pattern}%"}.get(
            unit, f"{pattern} {unit}" if unit.isalpha() else unit + pattern
        )
    return {row: amount.value for row, amount in found.items()}, pattern


def grouped(table: Table, rows: list[Row], groups: list[Group]) -> dict[str, list[Row]]:
    """By each group's name: in the order of time if they are periods, else as they first occur."""
    found: dict[str, list[Row]] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        name = ", ".join(_key(table, row, group) for group in groups)
        found.setdefault(spellings.setdefault(name.casefold(), name), []).append(row)
    if any(group.by != "value" for group in groups):
        return {name: found[name] for name in sorted(found)}
    return found


def _key(table: Table, row: Row, group: Group) -> str:
    cell = row.cells.get(group.column, "")
    if is_blank(cell):
        return f"No {spoken(group.column).removeprefix('the ')}"
    if group.by == "value" or (group.by == "year" and re.fullmatch(r"\d{4}", cell)):
        return cell
    day = table.dates(group.column).get(cell, "")
    if group.by == "year" and day:
        return day[:4]
    if not day[5:]:
        raise Unclear
    return day[:7] if group.by == "month" else f"{day[:4]} Q{(int(day[5:7]) + 2) // 3}"
