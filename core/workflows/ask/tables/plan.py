"""Reads a question as a computation on one table. A word that is not accounted for means no."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from pathlib import PurePosixPath

from core.workflows.ask.tables.table import Table

_TOKEN = re.compile(
    r"(?<![\w.-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![^\W_]|[-.,]\d)|[^\W_]+|[<>!]=?|[=+%]"
)
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_QUANTITY = re.compile(r"\b(?:count|quantity|qty|number|unit|stock)\b")
_UNITS = frozenset(["cm", "mm", "m", "km", "kg", "g", "usd", "eur", "gbp", "%"])
_DIRECTIONS = {
    "from": {"to", "destination", "arrival", "recipient"},
    "to": {"from", "origin", "departure", "sender"},
}
_NO_QUANTITY = frozenset(["year", "id", "price", "cost", "age", "rating", "score"])
_OPERATIONS = {
    "count": "how many|number of|count of|count",
    "sum": "total|sum|add up|altogether|combined",
    "average": "average|mean",
    "median": "median",
    "largest": "largest|biggest|highest|greatest|maximum|max|most",
    "smallest": "smallest|lowest|minimum|min|least|fewest",
    "distinct": "different|distinct|unique",
}
_COMPARISONS = {
    ">=": "at least|>=|no less than",
    "<=": "at most|<=|no more than",
    ">": "more than|greater than|larger than|bigger than|higher than|over|above|exceeding|after|>",
    "<": "less than|fewer than|smaller than|lower than|under|below|before|<",
    "!=": "other than|not|!=",
    "=": "equal to|equals|exactly|=",
}


def words_of(text: str) -> tuple[str, ...]:
    """Lower case, with plurals made singular."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    return tuple(map(_singular, _TOKEN.findall(re.sub(r"['’]s\b", "", text))))


def _singular(word: str) -> str:
    if len(word) < 4:
        return word
    word = re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<![su])s$", "", word)
    return re.sub("ie$", "y", word)


_FILLER = frozenset(
    words_of(
        """what which who is are was were be there the a an of in on at for from with where whose
        that has have had do does did all across please tell me give show find calculate compute
        table sheet spreadsheet file document this my our listed recorded contain value column
        whole entire and to much how"""
    )
)
_ROWS = frozenset(words_of("rows entries records lines"))
_LINKS = frozenset(words_of("is are was were of the a in"))


@dataclass(frozen=True)
class Condition:
    """Text is compared with `=` or `!=`, to any of `values`. Numbers and years have one value."""

    column: str
    operator: str
    values: tuple[str, ...] = ()
    number: Decimal | None = None


@dataclass(frozen=True)
class Plan:
    operation: str
    column: str | None
    conditions: list[Condition]


@dataclass(frozen=True)
class _Term:
    """`kind`: column, value, operation, comparison, number, name, noun, rows, or, filler."""

    kind: str
    text: str
    columns: tuple[str, ...] = ()


class _Unclear(Exception):
    pass


def plan_for(question: str, table: Table) -> Plan | None:
    try:
        words = words_of(question)
        terms = _terms(words, table)
        conditions = _take_conditions(terms, table)
        # "From Paris" is no condition on where something goes, nor the other way round.
        for way, opposite in _DIRECTIONS.items():
            if way in words and any(opposite.intersection(words_of(c.column)) for c in conditions):
                raise _Unclear
        return _plan(terms, conditions, table)
    except _Unclear:
        return None


def _vocabulary(words: tuple[str, ...], table: Table) -> dict[tuple[str, ...], _Term]:
    """What each phrase means here. Later entries override earlier ones."""
    known: dict[tuple[str, ...], _Term] = {}
    path = PurePosixPath(table.document.name)
    names = [words_of(n) for n in (path.stem, table.document.title, table.heading) if words_of(n)]
    known |= {name[-1:]: _Term("noun", name[-1]) for name in names if name[-1].isalpha()}
    known |= {name: _Term("noun", name[-1]) for name in names}
    known |= {words_of(name): _Term("name", name) for name in (str(path), path.name)}
    known |= {(word,): _Term("filler", word) for word in _FILLER}
    known |= {(word,): _Term("rows", word) for word in _ROWS}
    known[("or",)] = _Term("or", "or")
    for kind, table_of in (("operation", _OPERATIONS), ("comparison", _COMPARISONS)):
        for meaning, phrases in table_of.items():
            known |= {words_of(phrase): _Term(kind, meaning) for phrase in phrases.split("|")}
    asked = set(words)
    for column in table.columns:
        for value in set() if table.numbers(column) else set(table.values(column)):
            phrase = words_of(value)
            if phrase and asked.issuperset(phrase):
                old = known.get(phrase)
                if old is None or old.kind in ("noun", "value"):
                    columns = dict.fromkeys((*(old.columns if old else ()), column))
                    known[phrase] = _Term("value", " ".join(phrase), tuple(columns))
                elif old.kind in ("filler", "operation", "comparison", "rows", "or"):
                    # "Grade A" and "rating average" are values only beside their column's name.
                    term = _Term("value", " ".join(phrase), (column,))
                    for link in ((), ("is",), ("of",), ("=",)):
                        known[(*words_of(column), *link, *phrase)] = term
                    known[(*phrase, *words_of(column))] = term
    for column in table.columns:
        full = words_of(column)
        bare = tuple(w for w in words_of(re.sub(r"\(.*\)", "", column)) if w not in _UNITS)
        for phrase in {full, bare} - {()}:
            old = known.get(phrase)
            if old and old.kind == "value":
                known[phrase] = _Term("column", column, ())  # Both a column and a value: unclear.
            else:
                known[phrase] = _Term("column", column, (*(old.columns if old else ()), column))
    return known


def _terms(words: tuple[str, ...], table: Table) -> list[_Term]:
    """The longest known phrase at each place."""
    known, terms, at = _vocabulary(words, table), [], 0
    longest = max(map(len, known))
    while at < len(words):
        ends = range(min(len(words), at + longest), at, -1)
        if end := next((end for end in ends if words[at:end] in known), 0):
            terms.append(known[words[at:end]])
        elif _NUMBER.fullmatch(words[at]):
            terms.append(_Term("number", words[at].replace(",", "")))
        elif words[at] in _UNITS and terms and terms[-1].kind == "number":
            terms[-1] = _Term("number", terms[-1].text, (words[at],))
        else:
            raise _Unclear
        at = end or at + 1
    if any(term.kind == "column" and len(term.columns) != 1 for term in terms):
        raise _Unclear
    return terms


def _take_conditions(terms: list[_Term], table: Table) -> list[Condition]:
    """Removes from `terms` those that make up the conditions."""
    conditions: list[Condition] = []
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
        terms.insert(start, _Term("filler", ""))
        if term.kind == "value":
            conditions.append(_on_text(term, values, operator or "=", column, table))
        else:
            conditions.append(_on_number(term, operator or "=", column, table))
    equal = [condition.column for condition in conditions if condition.operator == "="]
    if len(equal) != len(set(equal)):
        raise _Unclear
    return conditions


def _is_target(terms: list[_Term], at: int) -> bool:
    before = [term for term in terms[:at] if term.kind != "filler"]
    return bool(before) and before[-1].kind == "operation"


def _alternative(terms: list[_Term], at: int, first: _Term) -> str | None:
    match terms[at : at + 2]:
        case [_Term("or"), _Term("value", text, columns)] if columns == first.columns:
            return text
    return None


def _fits(column: str, term: _Term, table: Table) -> bool:
    if term.kind == "value":
        return column in term.columns
    return bool(table.numbers(column)) or _holds_dates(column, table)


def _holds_dates(column: str, table: Table) -> bool:
    return all(map(_ISO_DATE.match, table.values(column)))


def _on_text(
    term: _Term, wanted: list[str], operator: str, named: str | None, table: Table
) -> Condition:
    if operator not in ("=", "!=") or not (named or len(term.columns) == 1):
        raise _Unclear
    column = named or term.columns[0]
    phrases = {value: " ".join(words_of(value)) for value in set(table.values(column))}
    values = sorted(value for value, phrase in phrases.items() if phrase in wanted)
    # "Oaks" may or may not be meant to take in "red oak".
    wider = (p for p in phrases.values() if p not in wanted for w in wanted if f" {w} " in f" {p} ")
    # "C" and "C#", or "A" and "A-", have the same words.
    signs = {re.sub(r"[\w\s]", "", value) for value in values}
    if (not named and any(wider)) or len(signs) > len(wanted):
        raise _Unclear
    return Condition(column, operator, tuple(values))


def _on_number(term: _Term, operator: str, column: str | None, table: Table) -> Condition:
    is_year = bool(re.fullmatch(r"(?:19|20)\d\d", term.text)) and not term.columns
    if column is None:
        if term.columns:
            fitting = [c for c in table.columns if term.columns[0] in _units(c, table)]
        else:
            dated = (c for c in table.columns if _holds_dates(c, table) or words_of(c) == ("year",))
            fitting = list(dated) if is_year else []
        if len(fitting) != 1:
            raise _Unclear
        [column] = fitting
    if term.columns and term.columns[0] not in _units(column, table):
        raise _Unclear
    if not (table.numbers(column) or (is_year and _holds_dates(column, table))):
        raise _Unclear
    return Condition(column, operator, number=Decimal(term.text))


def _units(column: str, table: Table) -> tuple[str, ...]:
    numbers = table.numbers(column)
    return (*words_of(column), numbers.unit.lower()) if numbers else ()


def _plan(terms: list[_Term], conditions: list[Condition], table: Table) -> Plan:
    if any(term.kind in ("comparison", "or") for term in terms):
        raise _Unclear
    operations = {term.text for term in terms if term.kind == "operation"}
    columns = list(dict.fromkeys(term.text for term in terms if term.kind == "column"))
    numeric = [column for column in columns if table.numbers(column)]
    # A column whose values never repeat names the rows; any other would ask for groups.
    naming = [c for c in columns if len(set(table.values(c))) == len(table.rows)]
    if operations == {"count", "distinct"} and len(columns) == 1:
        return Plan("distinct", columns[0], conditions)
    if len(numeric) > 1 or set(columns) - {*numeric, *naming}:
        raise _Unclear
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
                table.numbers(c) and (_UNITS | _NO_QUANTITY).isdisjoint(_units(c, table))
                for c in table.columns
            )
        if "rows" in kinds or (not has_quantity and ("noun" in kinds or naming or conditions)):
            return Plan("count", None, conditions)
    elif len(operations) == 1 and numeric and operations.isdisjoint(("count", "distinct")):
        return Plan(operations.pop(), numeric[0], conditions)
    raise _Unclear
