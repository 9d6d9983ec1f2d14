"""Carries out a plan over every row, and words the result with its working."""

import operator
import re
from decimal import ROUND_HALF_UP, Decimal
from statistics import median

from core.tables import Unit
from core.workflows.ask.tables.conditions import Condition
from core.workflows.ask.tables.plan import Plan
from core.workflows.ask.tables.table import Row, Table

_COMPARISONS = {
    "=": (operator.eq, "is"),
    "!=": (operator.ne, "is not"),
    ">": (operator.gt, "is above"),
    "<": (operator.lt, "is below"),
    ">=": (operator.ge, "is at least"),
    "<=": (operator.le, "is at most"),
}
_TIES_SHOWN = 3


def compute(table: Table, plan: Plan) -> tuple[str, list[Row]] | None:
    """The statement and the rows behind it; None when the rows have no numbers of one scale."""
    compared = [each.column for each in plan.conditions if each.number is not None]
    if any(len(_units(table.rows, column)) > 1 for column in compared):
        return None
    rows = [row for row in table.rows if all(_holds(c, row, table) for c in plan.conditions)]
    where = " and ".join(_worded(condition, table) for condition in plan.conditions)
    every = f"{len(table.rows):,} rows of {table.label}"
    over = f"the {len(rows):,} of all {every} where {where}" if where else f"all {every}"
    aside = f" Left out: {_rows(table.totals)} of totals." if table.totals else ""
    scales = dict.fromkeys(
        f" Scale: {row.block.scale}."
        for row in rows
        for column in (plan.column, *compared)
        if row.block.scale
        and column in row.cells
        and (row.unit(column) or not row.block.scale.unit)
    )
    if plan.column is None:
        counted = f"{len(rows):,} of all {every} match: {where}" if where else f"There are {every}"
        return f"{counted}.{aside}{''.join(scales)}", rows
    column = plan.column
    if plan.operation == "distinct":
        different = {row.cells[column].casefold() for row in rows if column in row.cells}
        return f"{column} has {len(different):,} different values, over {over}.{aside}", rows
    numbers = table.numbers(column)
    if numbers is None or not (
        values := {r: numbers.values[r] for r in rows if r in numbers.values}
    ):
        return None
    unit, *others = _units(list(values), column)
    if others:
        return None
    if blank := len(rows) - len(values):
        aside += f" Left out: {_rows(blank)} with no {column}."
    rows, total, which = list(values), sum(values.values(), Decimal()), ""
    if plan.operation in ("largest", "smallest"):
        result = (max if plan.operation == "largest" else min)(values.values())
        rows = [row for row in rows if values[row] == result]
        which = " It is in the row " if len(rows) == 1 else f" {len(rows):,} rows have it, such as "
        which += "; ".join(f"“{row.line}”" for row in rows[:_TIES_SHOWN]) + "."
    elif plan.operation == "average":
        result = _rounded(total / len(values))
        over += f" ({total:,f} ÷ {len(values):,})"
    else:
        result = total if plan.operation == "sum" else median(values.values())
    name = "total of" if plan.operation == "sum" else plan.operation
    figure = " ".join(filter(None, (f"{result:,f}", unit and unit.removesuffix("s"), numbers.unit)))
    return f"The {name} {column} is {figure}, over {over}.{which}{aside}{''.join(scales)}", rows


def _units(rows: list[Row], column: str) -> set[Unit | None]:
    return {row.unit(column) for row in rows if re.search(r"\d", row.cells.get(column, ""))}


def _holds(condition: Condition, row: Row, table: Table) -> bool:
    value = row.cells.get(condition.column)
    if condition.number is None:
        return (value in condition.values) == (condition.operator == "=")
    if numbers := table.numbers(condition.column):
        number = numbers.values.get(row)
    else:
        number = Decimal(value[:4]) if value else None
    return number is not None and _COMPARISONS[condition.operator][0](number, condition.number)


def _worded(condition: Condition, table: Table) -> str:
    column, verb = condition.column, _COMPARISONS[condition.operator][1]
    if condition.number is None:
        return f"{column} {verb} " + " or ".join(f"“{value}”" for value in condition.values)
    return f"{'' if table.numbers(column) else 'the year of '}{column} {verb} {condition.number}"


def _rounded(number: Decimal) -> Decimal:
    """To two decimal places, or to four figures if that is finer."""
    places = max(2, 3 - number.adjusted())
    return (number.scaleb(places).to_integral_value(ROUND_HALF_UP)).scaleb(-places).normalize()


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
