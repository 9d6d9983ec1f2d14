"""Which row and column of a table a question names."""

import re

from core.retrieval.search import context_of
from core.retrieval.terms import terms
from core.types import Hit, Table, TableRow

# A question may leave these out of a row's label.
_ASIDE = re.compile(r"\([^()]*\)|, net$")
_FISCAL = re.compile(r"\bFY ?(?=\d{4})", re.IGNORECASE)
_IDLE = "much many fiscal year end amount value figure report reported"
_ASKS_WHY = re.compile(r"\b(?:why|how(?! much| many))\b", re.IGNORECASE)
# What a word counts that the table has and the question lacks, or that only its caption has.
_UNASKED, _AROUND = 0.1, 0.5


def _words(text: str) -> set[str]:
    return set(terms(_FISCAL.sub("", text)))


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


def row_fit(query: str, hit: Hit, table: Table, row: TableRow) -> float | None:
    """None unless the question has the row's label, and nothing that its table leaves open."""
    asked, label = _words(query), label_of(row)
    columns = " ".join(list(cells_asked_for(query, table, row).values())[:1])
    own = _words(" ".join([row.section, row.cells[0], *table.columns[:1], columns]))
    around = _words(f"{hit.name} {context_of(hit)} {table.caption}") - own
    if (
        not label
        or label - asked
        or asked - own - around - _words(_IDLE)
        or _ASKS_WHY.search(query)
    ):
        return None
    return len(asked & own) + _AROUND * len(asked & around) - _UNASKED * len(own - asked)
