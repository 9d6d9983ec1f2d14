"""A grid as a spreadsheet with its quotations, and the order of a column's values."""

import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from core.engine.citations.references import verdict_reason, verdict_words
from core.export import csv_bytes
from core.export.blocks import COLOURS, writable
from core.text.figures import Figure, find_figures
from core.types import Answer, Cell, Claim, Row

_ROW_COLUMNS = (
    *("document", "found", "finding", "citation", "url", "pages"),
    *("verdict", "evidence", "note"),
)
_EVIDENCE_COLUMNS = {
    **{"Document": 28, "Column": 22, "Value": 28, "Verdict": 17},
    **{"Quotation": 70, "Pages": 8, "Note": 36},
}
_WORST_FIRST = ("contradicted", "unsupported", "unchecked", "supported")
_TALLEST_ROW = 409
_TONES = {"contradicted": "error", "unsupported": "warning", "unchecked": "warning"}
# No leading zero and at most 15 digits, or a spreadsheet would change what was printed.
_PLAIN_NUMBER = re.compile(r"-?(?:[1-9]\d{0,2}(?:,\d{3}){1,3}|[1-9]\d{0,11}|0)(?:\.(\d{1,2}))?")
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}\b)")


def ranks(values: Sequence[str | None]) -> list[int | None]:
    """Each value's place in rising order: by date or amount if most have one, else by letter."""
    given = {value for value in values if value is not None}
    found = {value: find_figures(_SPACED_THOUSANDS.sub("", value)) for value in given}
    figures = {value: [each for each in found[value] if not each.loose] for value in given}
    dates = {value: day for value in given if (day := _day(figures[value]))}
    amounts = {value: (own.value,) for value in given if (own := _amount(figures[value]))}
    keys: dict[str, Any] = max(dates, amounts, key=len)
    keys = keys if 2 * len(keys) > len(given) else {}
    ordered = sorted(given, key=lambda v: (v not in keys, keys.get(v, ()), v.casefold(), v))
    places = {value: place for place, value in enumerate(ordered)}
    return [None if value is None else places[value] for value in values]


def _day(figures: Sequence[Figure]) -> tuple[int, ...] | None:
    for figure in figures[:1]:
        if figure.moment:
            return figure.moment.readings[0]
        if figure.kind in ("year", "decade"):
            return int(figure.value), 0, 0
    return None


def _amount(figures: Sequence[Figure]) -> Figure | None:
    """A year beside an amount only dates it. Alone, 2000 may well be an amount."""
    numbers = [figure for figure in figures if not figure.moment]
    return min(numbers, key=lambda figure: figure.kind == "year", default=None)


def as_csv(answer: Answer) -> bytes:
    parts = ("", ": verdict", ": quotation", ": pages")
    head = [*_ROW_COLUMNS, *(column + part for column in answer.columns for part in parts)]
    return csv_bytes(head, (list(_csv_row(answer, row)) for row in answer.table or []))


def _csv_row(answer: Answer, row: Row) -> Iterator[object]:
    claims = [answer.claims[place] for place in row.claims]
    source = next((source for source in answer.sources if source.n == row.n), None)
    yield from (row.document, {True: "yes", False: "no", None: "unknown"}[row.found], row.finding)
    yield from (source and f"[{source.n}]", source and source.url, _pages(answer, claims))
    yield from (_weakest(claims).verdict if claims else None, _quotations(claims), _remarks(claims))
    for cell in row.cells:
        claims = [answer.claims[place] for place in cell.claims]
        yield _number(cell.value or "") or cell.value
        yield _weakest(claims).verdict if claims else cell.status
        yield from (_quotations(claims), _pages(answer, claims))


def as_xlsx(answer: Answer) -> bytes:
    """One sheet of values, and one with the evidence for each."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book, columns = Workbook(), answer.columns or ["Finding"]
    book.remove(book.worksheets[0])
    values, evidence, fonts = [], [], {}
    for line, row in enumerate(answer.table or [], 2):
        # A table of the first release has one finding a row, and no cells.
        cells = row.cells or [Cell(column=columns[0], value=row.finding, claims=row.claims)]
        values.append([row.document, *(row.shown(cell, answer.mode) for cell in cells)])
        doubts = []
        for at, cell in enumerate(cells, 2):
            if not (claims := [answer.claims[place] for place in cell.claims]):
                fonts[line, at] = Font("Calibri", 11, color=COLOURS["muted"], italic=True)
                continue
            worst = _weakest(claims)
            if worst.verdict != "supported":
                tone: Any = _TONES[worst.verdict]
                fonts[line, at] = Font("Calibri", 11, color=COLOURS[tone], bold=True)
                doubts.append(f"{verdict_words(worst)}: {cell.column}")
            verdict = verdict_words(worst) if answer.mode == "model" else "Quoted"
            proof = _quotations(claims), _pages(answer, claims), _remarks(claims)
            evidence.append([row.document, cell.column, cell.value or "", verdict, *proof])
        values[-1].append("\n".join(doubts))
    head = [("Document", 28), *((column, 26) for column in columns), ("To look into", 26)]
    grid = _sheet(book, "Grid", head, values)
    for (line, at), font in fonts.items():
        grid.cell(line, at).font = font
    _sheet(book, "Evidence", list(_EVIDENCE_COLUMNS.items()), evidence)
    if answer.notices:
        _sheet(book, "Notes", [("Note", 100)], [[notice] for notice in answer.notices])
    book.save(file := io.BytesIO())
    return file.getvalue()


def _sheet(book: Any, title: str, head: list[tuple[str, int]], rows: list[list[str]]) -> Any:
    from openpyxl.styles import Alignment, Font

    sheet, wrapped = book.create_sheet(title), Alignment("left", "top", wrap_text=True)
    for line, row in enumerate([[name for name, _ in head], *rows], 1):
        # Not every program fits a row to its wrapped text on opening.
        depth = max(
            sum(len(textwrap.wrap(part, width - 3)) for part in text.split("\n"))
            for text, (_, width) in zip(row, head, strict=True)
        )
        sheet.row_dimensions[line].height = min(15 * max(depth, 1) + 4, _TALLEST_ROW)
        for at, text in enumerate(row, 1):
            cell = sheet.cell(line, at, writable(text) or None)
            cell.alignment = wrapped
            if text:
                # Or openpyxl stores what begins with "=" as a formula.
                cell.data_type = "s"
            if line > 1 and at > 1 and (typed := _typed(text)):
                cell.value, cell.number_format = typed
    for cell, (_, width) in zip(sheet[1], head, strict=True):
        cell.font, sheet.column_dimensions[cell.column_letter].width = (
            Font("Calibri", 11, bold=True),
            width,
        )
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
    sheet.print_title_rows, sheet.sheet_properties.pageSetUpPr.fitToPage = "1:1", True
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.print_options.gridLines = True
    return sheet


def _typed(text: str) -> tuple[float | date, str] | None:
    """A value that is only a number or only a whole date, with its format."""
    if (number := _number(text)) is not None:
        decimals = len(text.partition(".")[2])
        return number, ("#,##0" if "," in text else "0") + "." * bool(decimals) + "0" * decimals
    figures = find_figures(text) if len(text) < 30 else []
    moment = figures[0].moment if figures else None
    if moment and (moment.start, moment.end) == (0, len(text)) and len(moment.readings) == 1:
        with suppress(ValueError, TypeError):
            day = date(*moment.readings[0])
            return (day, "d mmm yyyy") if day.year > 1900 else None
    return None


def _number(text: str) -> float | None:
    if not (plain := _PLAIN_NUMBER.fullmatch(text)):
        return None
    return (float if plain[1] else int)(text.replace(",", ""))


def _weakest(claims: Sequence[Claim]) -> Claim:
    return min(claims, key=lambda claim: _WORST_FIRST.index(claim.verdict))


def _quotations(claims: Sequence[Claim]) -> str:
    return "\n".join(dict.fromkeys(claim.evidence for claim in claims if claim.evidence))


def _pages(answer: Answer, claims: Sequence[Claim]) -> str:
    cited = {(ref.n, ref.index) for claim in claims for ref in claim.passages}
    sources = {source.n: source for source in answer.sources} if cited else {}
    pages = {page for n, index in cited if (page := sources[n].passages[index].page)}
    return ", ".join(map(str, sorted(pages)))


def _remarks(claims: Sequence[Claim]) -> str:
    remarks = (
        remark
        for claim in claims
        for remark in (verdict_reason(claim), claim.working and f"Working: {claim.working}.")
    )
    return " ".join(dict.fromkeys(filter(None, remarks)))
