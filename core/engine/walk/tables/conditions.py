"""Reads from a question's terms which rows it is about."""

import re
from typing import cast

from core.engine.walk.tables.plan import Filter, Test, Unclear
from core.engine.walk.tables.table import Table
from core.engine.walk.tables.terms import Term, words_of

_LINKS = frozenset(words_of("is are was were of the a in"))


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
