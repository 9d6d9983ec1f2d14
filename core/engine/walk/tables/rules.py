"""Reads a question as a computation on one table. A word that is not accounted for means no."""

import re
from functools import reduce
from typing import cast

from core.engine.walk.tables.plan import Figure, Filter, Operation, Plan, Test, Unclear
from core.engine.walk.tables.selecting import matching
from core.engine.walk.tables.table import CURRENCIES, Row, Table, is_sheet
from core.engine.walk.tables.terms import UNITS, Term, terms_in, words_of

_LINKS = frozenset(words_of("is are was were of the a in"))

_QUANTITY = re.compile(r"\b(?:count|quantity|qty|number|unit|stock)\b")
_DIRECTIONS = {
    "from": {"to", "destination", "arrival", "recipient"},
    "to": {"from", "origin", "departure", "sender"},
}
_NO_QUANTITY = frozenset(["year", "id", "price", "cost", "age", "rating", "score"])
# Numbers that name a row or describe it, and that nobody adds up.
_NO_AMOUNT = frozenset(words_of("year id no number ref reference order invoice receipt balance"))
_PER_PIECE = frozenset(words_of("unit each per rate"))
_OF_MONEY = frozenset(words_of("amount cost price fee spend paid expense total usd eur gbp"))
_PAST = frozenset(words_of("did was were has have spent"))
_FEW_KINDS = 3


def take_conditions(terms: list[Term], table: Table) -> list[Filter]:
    """Removes from `terms` those that make up the conditions."""
    conditions: list[Filter] = []
    while (at := next((i for i, t in enumerate(terms) if t.kind in ("value", "number")), -1)) >= 0:
        term, start, end, operator, column = terms[at], at, at + 1, None, None
        for before in range(at - 1, -1, -1):
            earlier = terms[before]
            if earlier.kind == "comparison" and operator is None:
                start, operator = before, earlier.text
            elif earlier.kind == "column" and _fits(earlier.text, term, table):
                # In "the total price in 2024", the price is not being compared.
                if term.kind == "value" or not _is_target(terms, before):
                    start, column = before, earlier.text
                break
            elif earlier.kind != "filler" or earlier.text not in _LINKS:
                break
        values = [term.text]
        while term.kind == "value" and (more := _alternative(terms, end, term)):
            values.append(more)
            end += 2
        following = terms[end].text if terms[end:] and terms[end].kind == "column" else None
        if column is None and following and _fits(following, term, table):
            column, end = following, end + 1
        del terms[start:end]
        terms.insert(start, Term("filler", ""))
        if term.kind == "value":
            conditions.append(_on_text(term, values, operator or "=", column, table))
        else:
            conditions.append(_on_number(term, operator or "=", column, table))
    equal = [condition.column for condition in conditions if condition.test == "="]
    if len(equal) != len(set(equal)):
        raise Unclear
    return conditions


def _is_target(terms: list[Term], at: int) -> bool:
    before = [term for term in terms[:at] if term.kind != "filler"]
    return bool(before) and before[-1].kind == "operation"


def _alternative(terms: list[Term], at: int, first: Term) -> str | None:
    match terms[at : at + 2]:
        case [Term("or"), Term("value", text, columns)] if columns == first.columns:
            return text
    return None


def _fits(column: str, term: Term, table: Table) -> bool:
    if term.kind == "value":
        return column in term.columns
    return bool(table.numbers(column)) or bool(table.dates(column))


def _on_text(
    term: Term, wanted: list[str], operator: str, named: str | None, table: Table
) -> Filter:
    if operator not in ("=", "!=") or not (named or len(term.columns) == 1):
        raise Unclear
    column = named or term.columns[0]
    phrases = {value: " ".join(words_of(value)) for value in set(table.values(column))}
    values = sorted(value for value, phrase in phrases.items() if phrase in wanted)
    # "Oaks" may or may not be meant to take in "red oak".
    wider = (p for p in phrases.values() if p not in wanted for w in wanted if f" {w} " in f" {p} ")
    # "C" and "C#", or "A" and "A-", have the same words.
    signs = {re.sub(r"[\w\s]", "", value) for value in values}
    if (not named and any(wider)) or len(signs) > len(wanted):
        raise Unclear
    return Filter(column=column, test=cast(Test, operator), values=values)


def _on_number(term: Term, operator: str, column: str | None, table: Table) -> Filter:
    is_year = bool(re.fullmatch(r"(?:19|20)\d\d", term.text)) and not term.columns
    if column is None:
        if term.columns:
            fitting = [c for c in table.columns if term.columns[0] in units_of(c, table)]
        else:
            dated = (c for c in table.columns if table.dates(c) or words_of(c) == ("year",))
            fitting = list(dated) if is_year else []
        if len(fitting) != 1:
            raise Unclear
        [column] = fitting
    if term.columns and term.columns[0] not in units_of(column, table):
        raise Unclear
    if not (table.numbers(column) or (is_year and table.dates(column))):
        raise Unclear
    return Filter(column=column, test=cast(Test, operator), values=[term.text])


def units_of(column: str, table: Table) -> tuple[str, ...]:
    numbers = table.numbers(column)
    return (*words_of(column), numbers.unit.lower()) if numbers else ()


def plan_for(question: str, table: Table) -> Plan | None:
    try:
        words = words_of(question)
        terms = terms_in(words, table)
        _join_values(terms)
        conditions = take_conditions(terms, table)
        # "From Paris" is no condition on where something goes, nor the other way round.
        for way, opposite in _DIRECTIONS.items():
            if way in words and any(opposite.intersection(words_of(c.column)) for c in conditions):
                raise Unclear
        terms = _with_implied(terms, conditions, table, is_past=not _PAST.isdisjoint(words))
        operation, column = _figure(terms, conditions, table)
        figure = Figure(operation=cast(Operation, operation), column=column)
        return Plan(filters=conditions, figures=[figure])
    except Unclear:
        return None


def _join_values(terms: list[Term]) -> None:
    """The total for "travel and printing" is that of the rows which are either."""
    if any(term.kind == "money" or term == Term("operation", "sum") for term in terms):
        for at, (before, term, after) in enumerate(zip(terms, terms[1:], terms[2:], strict=False)):
            is_pair = before.kind == after.kind == "value" and before.columns == after.columns
            if is_pair and term.text == "and":
                terms[at + 1] = Term("or", "or")


def _with_implied(
    terms: list[Term], conditions: list[Filter], table: Table, *, is_past: bool
) -> list[Term]:
    """Adds the column and the sum that "What did we spend on rent?" does not name."""
    kinds = {term.kind for term in terms}
    operations = {term.text for term in terms if term.kind == "operation"}
    if operations & {"count", "distinct"}:
        # "How many payments" counts rows, unless a table of payments is not all that it holds.
        if "money" in kinds and (not conditions or _is_mixed(table, conditions)):
            raise Unclear
        return [Term("noun", term.text) if term.kind == "money" else term for term in terms]
    named = [term.text for term in terms if term.kind == "column" and table.numbers(term.text)]
    amounts = named or [
        c for c in table.columns if table.numbers(c) and _NO_AMOUNT.isdisjoint(words_of(c))
    ]
    is_of_money = "money" in kinds or not operations
    if not is_of_money and (named or not (conditions or kinds & {"noun", "name"})):
        return terms
    if len(amounts) != 1 or not _PER_PIECE.isdisjoint(words_of(amounts[0])):
        raise Unclear
    is_said = "money" in kinds or not _OF_MONEY.isdisjoint(words_of(" ".join(named)))
    if is_of_money and not (is_said and _holds_money(amounts[0], table)):
        raise Unclear
    if (is_of_money or not named) and _is_mixed(table, conditions):
        raise Unclear
    # The text around a table may give "the total cost" of something else.
    if not (named or conditions or is_sheet(table.document)):
        raise Unclear
    # "What does rent cost?" asks for a price, and a question that names a row asks for that row.
    if not (operations or (is_past and conditions)):
        raise Unclear
    is_one_row = any(
        each.test == "=" and len(set(table.values(each.column))) == len(table.rows)
        for each in conditions
        if not table.dates(each.column)
    )
    if is_one_row and not (operations and named):
        raise Unclear
    return [*terms, Term("column", amounts[0]), *([] if operations else [Term("operation", "sum")])]


def _holds_money(column: str, table: Table) -> bool:
    signs = {*column, *units_of(column, table)}
    return not (CURRENCIES.isdisjoint(signs) and _OF_MONEY.isdisjoint(signs))


def _rows(table: Table, conditions: list[Filter]) -> list[Row]:
    return reduce(lambda rows, each: matching(table, rows, each)[0], conditions, table.rows)


def _is_mixed(table: Table, conditions: list[Filter]) -> bool:
    """Whether the rows differ in a column such as "in or out", which "spent" may be choosing by."""
    rows = _rows(table, conditions)
    return any(
        len(set(table.values(column))) <= min(_FEW_KINDS, len(table.rows) // 2)
        and len({row.cells.get(column) for row in rows}) > 1
        for column in table.columns.keys() - {each.column for each in conditions}
        if not (table.numbers(column) or table.dates(column))
    )


def _figure(terms: list[Term], conditions: list[Filter], table: Table) -> tuple[str, str | None]:
    if any(term.kind in ("comparison", "or") for term in terms):
        raise Unclear
    operations = {term.text for term in terms if term.kind == "operation"}
    columns = list(dict.fromkeys(term.text for term in terms if term.kind == "column"))
    numeric = [column for column in columns if table.numbers(column)]
    # A column whose values never repeat names the rows; any other would ask for groups.
    naming = [c for c in columns if len(set(table.values(c))) == len(table.rows)]
    if operations == {"count", "distinct"} and len(columns) == 1:
        return "distinct", columns[0]
    if len(numeric) > 1 or set(columns) - {*numeric, *naming}:
        raise Unclear
    if operations == {"count", "sum"} and numeric:
        return "sum", numeric[0]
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
            return "count", None
    elif len(operations) == 1 and numeric and operations.isdisjoint(("count", "distinct")):
        return operations.pop(), numeric[0]
    raise Unclear
