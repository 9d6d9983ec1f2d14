"""What each phrase of a question means for one table."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from core.engine.walk.tables.plan import Unclear
from core.engine.walk.tables.table import Table
from core.text.numbers import read_number, reads_both_ways
from core.text.superscripts import normalised

_TOKEN = re.compile(
    r"(?<![\w.-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![^\W_]|[-.,]\d)|[^\W_]+|[<>!]=?|[=+%]"
)
UNITS = frozenset(["cm", "mm", "m", "km", "kg", "g", "usd", "eur", "gbp", "%"])
_OPERATIONS = {
    "count": "how many|number of|count of|count",
    "sum": "total|sum|add up|added up|add together|come to|net amount"
    "|altogether|combined|overall|in all",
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
    text = normalised(text).casefold().replace("−", "-")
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
        whole entire and to much how we i you can could us it been according up"""
    )
)
_ROWS = frozenset(words_of("rows entries records lines"))
# What people say for a table's one column of money, whatever its name.
_MONEY = frozenset(
    words_of("spend spent spending pay paid payments cost expenses charges money amount bills")
)


@dataclass(frozen=True)
class Term:
    """`kind`: column, value, operation, comparison, number, name, noun, rows, money, or, filler."""

    kind: str
    text: str
    columns: tuple[str, ...] = ()


def _vocabulary(words: tuple[str, ...], table: Table) -> dict[tuple[str, ...], Term]:
    """What each phrase means here. Later entries override earlier ones."""
    known: dict[tuple[str, ...], Term] = {}
    path = PurePosixPath(table.document.name)
    names = [words_of(n) for n in (path.stem, table.document.title, table.heading) if words_of(n)]
    known |= {(word,): Term("money", word) for word in _MONEY}
    known |= {name[-1:]: Term("noun", name[-1]) for name in names if name[-1].isalpha()}
    known |= {name: Term("noun", name[-1]) for name in names}
    known |= {words_of(name): Term("name", name) for name in (str(path), path.name)}
    known |= {(word,): Term("filler", word) for word in _FILLER}
    # In "club ledger", the club is who spent it.
    owners = (name[0] for name in names if name[1:])
    known |= {(verb, "the", who): Term("filler", "") for who in owners for verb in ("did", "has")}
    known |= {(word,): Term("rows", word) for word in _ROWS}
    known[("or",)] = Term("or", "or")
    for kind, table_of in (("operation", _OPERATIONS), ("comparison", _COMPARISONS)):
        for meaning, phrases in table_of.items():
            known |= {words_of(phrase): Term(kind, meaning) for phrase in phrases.split("|")}
    asked = set(words)
    for column in table.columns:
        for value in set() if table.numbers(column) else set(table.values(column)):
            phrase = words_of(value)
            if phrase and asked.issuperset(phrase):
                old = known.get(phrase)
                for verb in ("did", "has"):
                    known.pop((verb, "the", phrase[0]), None)
                if old is None or old.kind in ("noun", "money", "value"):
                    columns = dict.fromkeys((*(old.columns if old else ()), column))
                    known[phrase] = Term("value", " ".join(phrase), tuple(columns))
                elif old.kind in ("filler", "operation", "comparison", "rows", "or"):
                    # "Grade A" and "rating average" are values only beside their column's name.
                    term = Term("value", " ".join(phrase), (column,))
                    for link in ((), ("is",), ("of",), ("=",)):
                        known[(*words_of(column), *link, *phrase)] = term
                    known[(*phrase, *words_of(column))] = term
    for column in table.columns:
        full = words_of(column)
        bare = tuple(w for w in words_of(re.sub(r"\(.{0,200}\)", "", column)) if w not in UNITS)
        for phrase in {full, bare} - {()}:
            old = known.get(phrase)
            if old and old.kind == "value":
                known[phrase] = Term("column", column, ())  # Both a column and a value: unclear.
            else:
                known[phrase] = Term("column", column, (*(old.columns if old else ()), column))
    return known


def terms_in(words: tuple[str, ...], table: Table) -> list[Term]:
    """The longest known phrase at each place."""
    known, terms, at = _vocabulary(words, table), [], 0
    longest = max(map(len, known))
    while at < len(words):
        ends = range(min(len(words), at + longest), at, -1)
        if end := next((end for end in ends if words[at:end] in known), 0):
            terms.append(known[words[at:end]])
        elif read_number(digits := words[at].removeprefix("-"), ".") is not None:
            # The question may write 1.000 as the table does, or as English does.
            if "." in digits and reads_both_ways(digits) and table.mark == ",":
                raise Unclear
            terms.append(Term("number", words[at].replace(",", "")))
        elif words[at] in UNITS and terms and terms[-1].kind == "number":
            terms[-1] = Term("number", terms[-1].text, (words[at],))
        else:
            raise Unclear
        at = end or at + 1
    if any(term.kind == "column" and len(term.columns) != 1 for term in terms):
        raise Unclear
    return terms
