"""What a passage's table rows need beside them to be read rightly."""

import re
import unicodedata
from collections.abc import Sequence

from core.tables import row_line
from core.types import Claim, EvidenceSpan, Passage, Scale, Source, Table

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


def caption_beyond(table: Table, text: str) -> str:
    """The lines of its caption that `text` lacks."""
    return " · ".join(line for line in table.caption.split(" · ") if line not in text)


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


def quoted_row(
    claim: Claim, sources: Sequence[Source]
) -> tuple[Passage, list[tuple[int, int]]] | None:
    """If the claim quotes a table's row whole: that row alone, and the cells singled out in it."""
    for source in sources:
        for span in claim.spans[:1]:
            if source.n == span.n and span.index < len(source.passages):
                passage = source.passages[span.index]
                start, end = passage.widened(span.start, span.end)
                row = passage.cut(start, end)
                if row.tables and row.text == claim.text:
                    cells = {(each.start - start, each.end - start) for each in claim.spans}
                    return row, sorted(cells - {(0, end - start)})
    return None


def quoted_around(claim: Claim, passage: Passage, span: EvidenceSpan) -> tuple[int, int]:
    """The whole row or sentence of the claim's evidence, where the span is only a figure in it."""
    for piece in (claim.evidence or "").split(" … "):
        at = passage.text.find(piece, max(0, span.end - len(piece)), span.start + len(piece))
        if piece and at >= 0:
            return at, at + len(piece)
    return passage.widened(span.start, span.end)


def cited_cells(claim: Claim, sources: Sequence[Source]) -> str | None:
    """If all its evidence is single cells: each with its row's label and its column's name."""
    passages = {(s.n, index): passage for s in sources for index, passage in enumerate(s.passages)}
    cells = [
        f"{row.cells[0]}, {row_line(table.columns[column:], [row.cells[column]])}"
        for span in claim.spans
        if (passage := passages.get((span.n, span.index)))
        for table in passage.tables
        for row in table.rows
        for column, start, end in table.spans(row)
        if (start, end) == (span.start, span.end) and column and row.cells[0]
    ]
    return " … ".join(cells) if cells and len(cells) == len(claim.spans) else None


def scale_of_claim(claim: Claim, sources: Sequence[Source]) -> Scale | None:
    """The scale of its evidence, if that has just one."""
    scales = {
        scale_of_quotation(source.passages[span.index], span.start, span.end)
        for span in claim.spans
        for source in sources
        if source.n == span.n and span.index < len(source.passages)
    } - {None}
    return scales.pop() if len(scales) == 1 else None


def scale_of_quotation(passage: Passage, start: int, end: int) -> Scale | None:
    """A table row needs its scale, and so does a sum of money in prose that names none itself."""
    if not passage.scale:
        return None
    first, last = passage.widened(start, end)
    needs = _DIGIT if passage.cut(first, last).tables else _BARE_SUM
    return passage.scale if needs.search(passage.text, first, last) else None
