"""What a passage's table rows need beside them to be read rightly."""

import re
import unicodedata

from core.types import Passage, Scale, Table

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SIGNS = "*†‡§"
# A mark in any of its forms: (1), [a], ¹, ⁽¹⁾, ^a or **.
_MARK = re.compile(
    rf"[(\[](\d{{1,2}}(?:, ?\d{{1,2}})*|[a-z])[)\]]|([{_RAISED}]+)|\^\(?([a-z0-9,]{{1,5}})"
    rf"|([{_SIGNS}]+)",
    re.IGNORECASE,
)
_OPENING_MARK = re.compile(rf"{_MARK.pattern}|⁽([{_RAISED}]+)|(\d{{1,2}}|[a-z])[.)] ", re.I)
_DIGIT = re.compile(r"\d")
_BARE_SUM = re.compile(r"[$€£¥₹] ?\(?\d[\d.,]*+\)?+(?! ?(?:[mb]n?\b|\w+illion|thousand|per\b))")


def _names(mark: re.Match[str]) -> list[str]:
    written = unicodedata.normalize("NFKC", mark[mark.lastindex or 0])
    return written.lower().replace(" ", "").split(",")


def notes_for(table: Table) -> tuple[str, ...]:
    """The notes whose marks the header or these rows bear, and those that have no mark."""
    if not table.notes:
        return ()
    cells = (cell for row in table.rows for cell in (row.section, *row.cells))
    printed = "\n".join([table.caption, *table.columns, *cells])
    borne = {name for mark in _MARK.finditer(printed) for name in _names(mark)}
    return tuple(
        note
        for note in table.notes
        if not (mark := _OPENING_MARK.match(note)) or borne.intersection(_names(mark))
    )


def scale_of_quotation(passage: Passage, start: int, end: int) -> Scale | None:
    """A table row needs its scale, and so does a sum of money in prose that names none itself."""
    if not passage.scale:
        return None
    first, last = passage.widened(start, end)
    needs = _DIGIT if passage.cut(first, last).tables else _BARE_SUM
    return passage.scale if needs.search(passage.text, first, last) else None
