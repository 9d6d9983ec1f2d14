"""Reads a question as a computation on one table. A word that is not accounted for means no."""

import re
from dataclasses import dataclass

from core.workflows.ask.tables.conditions import Condition, take_conditions, units_of
from core.workflows.ask.tables.table import Table
from core.workflows.ask.tables.terms import UNITS, Term, Unclear, terms_in, words_of

_QUANTITY = re.compile(r"\b(?:count|quantity|qty|number|unit|stock)\b")
_DIRECTIONS = {
    "from": {"to", "destination", "arrival", "recipient"},
    "to": {"from", "origin", "departure", "sender"},
}
_NO_QUANTITY = frozenset(["year", "id", "price", "cost", "age", "rating", "score"])


@dataclass(frozen=True)
class Plan:
    operation: str
    column: str | None
    conditions: list[Condition]


def plan_for(question: str, table: Table) -> Plan | None:
    try:
        words = words_of(question)
        terms = terms_in(words, table)
        conditions = take_conditions(terms, table)
        # "From Paris" is no condition on where something goes, nor the other way round.
        for way, opposite in _DIRECTIONS.items():
            if way in words and any(opposite.intersection(words_of(c.column)) for c in conditions):
                raise Unclear
        return _plan(terms, conditions, table)
    except Unclear:
        return None


def _plan(terms: list[Term], conditions: list[Condition], table: Table) -> Plan:
    if any(term.kind in ("comparison", "or") for term in terms):
        raise Unclear
    operations = {term.text for term in terms if term.kind == "operation"}
    columns = list(dict.fromkeys(term.text for term in terms if term.kind == "column"))
    numeric = [column for column in columns if table.numbers(column)]
    # A column whose values never repeat names the rows; any other would ask for groups.
    naming = [c for c in columns if len(set(table.values(c))) == len(table.rows)]
    if operations == {"count", "distinct"} and len(columns) == 1:
        return Plan("distinct", columns[0], conditions)
    if len(numeric) > 1 or set(columns) - {*numeric, *naming}:
        raise Unclear
    if operations == {"count", "sum"} and numeric:
        return Plan("sum", numeric[0], conditions)
    if operations in ({"count"}, {"count", "sum"}) and not numeric:
        kinds = {term.kind for term in terms}
        # Where a row has a quantity, "how many bolts" is not a number of rows.
        has_quantity = any(
            _QUANTITY.search(" ".join(words_of(c))) and table.numbers(c) for c in table.columns
        )
        after = next(i for i, term in enumerate(terms) if term.kind == "operation") + 1
        counted = next((term for term in terms[after:] if term.text not in ("", "of", "the")), None)
        if counted is None or counted.kind not in ("noun", "column"):
            # What is counted is a cell's value, so any bare number beside it may be its quantity.
            has_quantity = has_quantity or any(
                table.numbers(c) and (UNITS | _NO_QUANTITY).isdisjoint(units_of(c, table))
                for c in table.columns
            )
        if "rows" in kinds or (not has_quantity and ("noun" in kinds or naming or conditions)):
            return Plan("count", None, conditions)
    elif len(operations) == 1 and numeric and operations.isdisjoint(("count", "distinct")):
        return Plan(operations.pop(), numeric[0], conditions)
    raise Unclear
