"""Which tables a question may need every row of, judged without a model or the database."""

import re
from collections import Counter
from collections.abc import Sequence

from core.engine.walk.named_cells import label_of
from core.engine.walk.tables.table import as_amount, is_blank
from core.retrieval.terms import terms
from core.types import Hit, Table

_RANKS = (
    r"most|least|best|worst|top|bottom|rank\w*|max(?:imum)?|min(?:imum)?"
    r"|(?!inter|for|requ|harv|sugg|inv|prot|cont|cr|ch|gu|qu|lat|[wrtb]est)\w{2,}est"
)
# Wide on purpose: where a table lists records, a miss would let a wrong figure stand.
_OVER_ROWS = re.compile(
    r"\b(?:how (?:many|much|often)|number of|count|totals?|sum|add(?:ed)? (?:up|together)|come to"
    rf"|altogether|combined|overall|spen[dt]|costs?|pa(?:y|id)|{_RANKS}|latest"
    r"|average|avg|mean|median|typical|first|last|per|break ?down"
    r"|all|every|each|any|list|range|share|percent(?:age)?|proportion|fraction"
    r"|(?:more|less|fewer) than|which \w+s (?:are|were|have|had)"
    r"|wie ?viele?|summe|gesamt\w*|insgesamt|durchschnitt\w*|größte\w*|höchste\w*|kleinste\w*"
    r"|combien|somme|moyenne?|l[ea]s? (?:plus|moins)|cu[aá]nt[oa]s?|suma|promedio|media|mayor|menor"
    r"|quant[ieoa]s?|hoeveel)\b|多少|总|合计|合計|平均|最|いくつ|сколько",
    re.IGNORECASE,
)
_RANKING = re.compile(rf"\b(?:{_RANKS})\b", re.IGNORECASE)
_LONGEST_VALUE = 40
# No statement that people read from top to bottom is this long.
_LONGEST_STATEMENT = 100


def may_need_every_row(*questions: str) -> bool:
    return any(map(_OVER_ROWS.search, questions))


def subject_of(query: str) -> set[str]:
    """Its words, but for numbers and those that say what to compute."""
    return {word for word in terms(_OVER_ROWS.sub(" ", query)) if word.isalpha()}


def looks_up_a_row(query: str, hits: Sequence[Hit]) -> bool:
    """A question such as "What were total assets?" needs only the row of that name."""
    asked = set(terms(query))
    needing = set(terms(" ".join(_OVER_ROWS.findall(query)))) - set(
        terms("much many spend spent cost pay paid per")
    )
    for table in (table for hit in hits for table in hit.tables):
        labels = Counter(row.cells[0] for row in table.rows)
        for row in table.rows:
            label = label_of(row)
            is_named = label and label <= asked and labels[row.cells[0]] == 1 and not row.is_section
            if is_named and needing <= label.union(terms(" ".join([row.section, *table.columns]))):
                return True
    return False


def tables_meant(query: str, hits: Sequence[Hit]) -> set[tuple[int, int]]:
    """Each as its document's id and its number there.

    A list of records is meant if the question names one of its columns or values. A statement
    prints its own totals, so it is meant only if it leads the search for a ranking.
    """
    asked, meant = subject_of(query), set()
    for at, hit in enumerate(hits):
        for table in hit.tables if hit.document_id else ():
            is_ranked = (
                not at and bool(_RANKING.search(query)) and not asked.isdisjoint(_words(table))
            )
            if table.columns and (is_ranked or _is_named_list(table, asked)):
                meant.add((hit.document_id or 0, table.number))
    return meant


def _words(table: Table) -> set[str]:
    sections = (row.section for row in table.rows)
    return set(terms(" ".join([table.caption, *table.columns, *sections])))


def _is_named_list(table: Table, asked: set[str]) -> bool:
    rows = [row.cells for row in table.rows if not row.is_section]
    worded = [
        cell
        for cells in rows
        for cell in cells[1:]
        if not (is_blank(cell) or as_amount(cell)) and re.search(r"[^\W\d]{3}", cell)
    ]
    if table.total_rows <= _LONGEST_STATEMENT and 2 * len(worded) <= len(rows):
        return False
    names = (*table.columns, *(cell for cell in set(worded) if len(cell) <= _LONGEST_VALUE))
    words = (set(terms(re.sub(r"\(.{0,200}\)", "", name))) for name in names)
    return any(own and own <= asked for own in words)
