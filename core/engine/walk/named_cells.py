"""Which row and column of a table a question names."""

import re
from dataclasses import dataclass

from core.engine.walk.subjects import telling_terms
from core.retrieval.search import context_of
from core.retrieval.terms import terms
from core.text.periods import with_years_apart
from core.types import Hit, Table, TableRow

# A question may leave these out of a row's label.
_ASIDE = re.compile(r"\([^()]*\)|, net$")
_IDLE = "much many fiscal year end amount value figure report reported"
_ASKS_WHY = re.compile(
    r"\b(?:why|how (?:to|do|does|did|is|are|was|were|can|should))\b", re.IGNORECASE
)
# What a word counts that the table has and the question lacks, or that only its caption has.
_UNASKED, _AROUND = 0.1, 0.5


@dataclass(frozen=True)
class RowMatch:
    """`unmet` are the words of the question that the row and its table leave open."""

    fit: float
    unmet: tuple[str, ...]
    has_whole_label: bool

    @property
    def is_exact(self) -> bool:
        return self.has_whole_label and not self.unmet


def _words(text: str) -> set[str]:
    return set(terms(with_years_apart(text)))


def label_of(row: TableRow) -> set[str]:
    return _words(_ASIDE.sub("", row.cells[0]))


def cells_asked_for(query: str, table: Table, row: TableRow) -> dict[tuple[int, int], str]:
    """The places and column names of the cells whose column the question names best."""
    asked, names, fits = _words(query), {}, {}
    for column, start, end in table.spans(row):
        value = _words(row.cells[column])
        # In "the status of order 1005", the order is given and not asked for.
        if 0 < column < len(table.columns) and not (value and value <= asked):
            names[start, end] = table.columns[column]
            fits[start, end] = len(asked & _words(table.columns[column]))
    most = max(fits.values(), default=0)
    best = {span: names[span] for span, fit in fits.items() if fit == most > 0}
    return best if len(best) == 1 or len(best) < len(fits) else {}


def match_row(query: str, hit: Hit, table: Table, row: TableRow) -> RowMatch | None:
    """None unless the question has half of the row's label, or the whole of another cell."""
    asked = _words(query)
    given = [words for cell in row.cells[1:] if (words := _words(cell)) and words <= asked]
    label = label_of(row)
    is_whole = bool(given or (label and label <= asked))
    # "Plot 14" is not half of "Plot 27".
    is_half = 2 * len(label & asked) >= len(label) > 0 and all(map(str.isalpha, label - asked))
    if row.is_section or _ASKS_WHY.search(query) or not (is_whole or is_half):
        return None
    named = " ".join(list(cells_asked_for(query, table, row).values())[:1])
    own = _words(" ".join([row.section, *table.columns[:1], named])).union(*given)
    own |= _words(row.cells[0]) if is_half else set()
    around = _words(f"{hit.name} {context_of(hit)} {table.caption}")
    # The name of a column whose value is given, as in "the customer Birch Deli".
    for name, cell in zip(table.columns, row.cells, strict=False):
        around |= _words(name) if _words(cell) in given or not named else set()
    left = (asked & telling_terms(with_years_apart(query))) - own - around - _words(_IDLE)
    unmet = tuple(word for word in re.findall(r"\w+", query) if _words(word) & left)
    fit = len(asked & own) + _AROUND * len(asked & around - own) - _UNASKED * len(own - asked)
    return RowMatch(fit - len(unmet), unmet or tuple(sorted(left)), is_whole)


def lacks_a_name(query: str, hit: Hit, line: str) -> bool:
    """Whether the question has a number or a name that neither the line nor its context has."""
    exact = [w for w in with_years_apart(query).split()[1:] if re.search(r"^[A-Z][a-z]|\d", w)]
    known = f"{line} {hit.name} {context_of(hit)} {' '.join(hit.captions)}"
    return bool(telling_terms(" ".join(exact)) - _words(known))
