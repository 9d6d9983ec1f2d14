"""Makes a PDF's lines into headings, paragraphs and table rows, without its running headers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median_low

from core.documents.document import Outline, Section, one_line
from core.documents.readers.pdf.page import MARKER, Line, Page, Word
from core.documents.readers.pdf.tables import Table, is_prose, with_tables
from core.text.scales import is_scale_line
from core.text.sentences import sentence_spans

_ENDED = re.compile(r"""[.!?:。！？]["'”’)\]]*$""")
_BROKEN_WORD = re.compile("(?<!\\w)(\\w*+)\ufffe\\s*(\\w*)")
_LONGEST_HEADING = 160
_MARGIN = 0.12


@dataclass
class _Paragraph:
    text: str
    size: float
    bold: bool


def outline_of(pages: list[Page]) -> Outline:
    styles: Counter[tuple[float, bool]] = Counter()
    for page in pages:
        for line in page.lines:
            styles[line.size, line.bold] += len(line.text)
    outline = Outline()
    if not styles:
        return outline
    body_size, body_bold = styles.most_common(1)[0][0]
    _drop_running_lines(pages, body_size)
    whole = " ".join(line.text for page in pages for line in page.lines).lower()
    compounds = set(re.findall(r"\b(?=(\w+-\w+))", whole))
    parts = [(page.number, _parts(page, compounds)) for page in pages]
    for (_, before), (_, after) in pairwise(parts):
        _carry_sentence_back(before, after, body_size, compounds)
    _carry_names_on([part for _, page_parts in parts for part in page_parts], body_size)
    for page, (number, page_parts) in zip(pages, parts, strict=True):
        for part in page_parts:
            if isinstance(part, Table):
                _add_table(outline, part, number, compounds)
                continue
            text = part.text.replace("\ufffe", "-")
            is_bolder = part.bold and not body_bold and part.size >= body_size * 0.95
            stands_out = part.size >= body_size * 1.15 or is_bolder
            if stands_out and _could_be_heading(text):
                outline.heading(text, -round(part.size), number)
            else:
                outline.prose(text, number)
        for remark in page.remarks:
            outline.prose(remark, number)
    return outline


def _add_table(outline: Outline, table: Table, page: int, compounds: set[str]) -> None:
    def whole(text: str) -> str:
        return _rejoined(text, compounds).replace("\ufffe", "-") if "\ufffe" in text else text

    for text in table.lead:
        outline.prose(whole(text), page)
    rows = [
        Section(whole(row.name), tuple(map(whole, row.within)))
        if isinstance(row, Section)
        else list(map(whole, row))
        for row in table.rows
    ]
    printed = table.header.printed(len(table.columns)) if table.header else []
    header = [[cell and whole(cell) for cell in row] for row in printed]
    outline.table(rows, list(map(whole, table.names)), page, header=header)


def _carry_names_on(parts: list[_Paragraph | Table], body_size: float) -> None:
    """A table with no header goes on from the one before, unless text introduces it."""
    earlier, between = None, 0
    for part in parts:
        if isinstance(part, Table):
            if earlier:
                part.go_on_from(earlier)
            earlier, between = part, 0
        elif part.text:
            between += 1
            is_sentence = len(part.text.split()) > 5 and _ENDED.search(part.text)
            if between > 3 or is_sentence or part.size > body_size * 1.1:
                earlier = None


def _could_be_heading(text: str) -> bool:
    has_word = re.search(r"[^\W\d]{2}", text) is not None
    return has_word and len(text) <= _LONGEST_HEADING and not text.endswith((".", ",", "。"))


def _parts(page: Page, compounds: set[str]) -> list[_Paragraph | Table]:
    items = list(_in_reading_order(page))
    lines = [item for item in items if isinstance(item, Line)]
    steps = [(a.bottom - b.bottom) / a.size for a, b in pairwise(lines) if a.size]
    spacing = median_low([step for step in steps if 0.8 < step < 2.5] or [1.2])
    parts: list[_Paragraph | Table] = []
    for index, item in enumerate(items):
        previous = items[index - 1] if index else None
        if isinstance(item, Table):
            parts.append(item)
        elif (
            isinstance(previous, Line)
            and isinstance(parts[-1], _Paragraph)
            and _continues(previous, item, items[max(0, index - 6) : index + 5], spacing)
        ):
            parts[-1].text += f"\n{item.text}"
            parts[-1].bold &= item.bold
        else:
            parts.append(_Paragraph(item.text, item.size, item.bold))
    for part in parts:
        if isinstance(part, _Paragraph):
            part.text = _rejoined(part.text, compounds)
    return parts


def _continues(line: Line, following: Line, nearby: list[Line | Table], spacing: float) -> bool:
    text, first_word = line.text, following.text.split(" ")[0]
    if text.endswith("\ufffe"):
        return True
    if abs(line.size - following.size) > line.size * 0.1 or MARKER.fullmatch(first_word):
        return False
    is_open = not _ENDED.search(text)
    if is_open and first_word[0].islower():
        return True
    if line.bold != following.bold or line.bottom - following.bottom > line.size * spacing * 1.25:
        return False
    if not is_open and line.size * 0.8 < following.left - line.left < line.size * 4:
        return False
    edge = max(
        other.right
        for other in nearby
        if isinstance(other, Line) and abs(other.left - line.left) <= line.size * 4
    )
    # Had there been room for the next word, the writer ended this line on purpose.
    needed = (min(len(first_word), 15) + 2) * line.size * 0.6
    return line.right + needed > edge and edge - line.left > line.size * 12


def _rejoined(text: str, compounds: set[str]) -> str:
    def join(match: re.Match[str]) -> str:
        start, end = match.groups()
        if not end:
            return match[0]
        is_compound = f"{start}-{end}".lower() in compounds or start[-1:].isdigit()
        is_split_word = end[0].islower() or (start.isupper() and end.isupper())
        return start + end if is_split_word and not is_compound else f"{start}-{end}"

    return one_line(_BROKEN_WORD.sub(join, text) if "\ufffe" in text else text)


def _carry_sentence_back(
    before: list[_Paragraph | Table],
    after: list[_Paragraph | Table],
    body_size: float,
    compounds: set[str],
) -> None:
    """A sentence that runs over the page break stays whole, on the page where it began."""
    body = [p for p in before if isinstance(p, Table) or abs(p.size - body_size) < 0.6]
    last, first = body[-1] if body else None, after[0] if after else None
    if not (isinstance(last, _Paragraph) and isinstance(first, _Paragraph)):
        return
    if not (last.text and first.text) or _ENDED.search(last.text):
        return
    if abs(first.size - last.size) > 0.6 or first.bold != last.bold:
        return
    _, end = sentence_spans(first.text)[0]
    is_cut_short = last.text[-1].islower() and len(last.text) > _LONGEST_HEADING
    if first.text[0].islower() or is_cut_short:
        start = re.sub(r"(?<=\w)-$", "\ufffe", last.text)
        last.text = _rejoined(f"{start}\n{first.text[:end]}", compounds)
        first.text = first.text[end:]


def _drop_running_lines(pages: list[Page], body_size: float) -> None:
    """Remove what repeats in the top or bottom margin, page numbers included."""
    margins = [[(line, _forms(line, page)) for line in _margin(page, body_size)] for page in pages]
    seen = Counter(
        form for margin in margins for form in {form for _, forms in margin for form in forms}
    )
    enough = 2 if len(pages) <= 3 else 3
    for page, margin in zip(pages, margins, strict=True):
        running = {
            id(line) for line, forms in margin if max(map(seen.__getitem__, forms)) >= enough
        }
        kept = [line for line in page.lines if id(line) not in running]
        page.lines = kept or [line for line in page.lines if not line.text.isdigit()]


def _margin(page: Page, body_size: float) -> list[Line]:
    depth = (page.top - page.bottom) * _MARGIN
    ordered = sorted(page.lines, key=lambda line: line.bottom)
    lines = [line for line in ordered[:2] if line.bottom < page.bottom + depth]
    # A page printed from a browser has its number right below its text, at any height.
    lines += [line for line in ordered[:1] if not lines and line.text.isdecimal()]
    lines += [line for line in ordered[-2:] if line.bottom > page.top - depth]
    # A table's column names also repeat at the top of each page, and its rows need them.
    names = {
        id(line)
        for line, below in zip(page.lines, page.lines[1:], strict=False)
        if len(below.cells) > 1 and _is_next_row(line, below) and _may_name_columns(line)
    }
    return [
        line
        for line in lines
        if line.size <= body_size * 1.1 and id(line) not in names and not is_scale_line(line.text)
    ]


def _forms(line: Line, page: Page) -> set[tuple[str, int]]:
    """The line as it is, and with each number that may be counting pages made relative."""
    text = line.text
    texts = {text} | {
        f"{text[: number.start()]}<{int(number[0]) - page.number}>{text[number.end() :]}"
        for number in re.finditer(r"(?<!\d)\d{1,5}(?!\d)", text)
    }
    if text.isdecimal():
        return {(form, round(line.bottom / 6) if form == text else 0) for form in texts}
    return {(form, round(line.bottom / 6)) for form in texts}


def _may_name_columns(line: Line) -> bool:
    """A running title with the page's number beside it does not."""
    is_numbered = any(cell.text.isdecimal() and len(cell.text) < 4 for cell in line.cells)
    return len(line.cells) > (2 if is_numbered else 1)


def _is_next_row(line: Line, below: Line) -> bool:
    return 0 < line.bottom - below.bottom < line.size * 3


def _in_reading_order(page: Page) -> Iterator[Line | Table]:
    """The file's own order, except where it draws columns of prose a row at a time."""
    items = with_tables(page)
    for _, group in groupby(items, key=lambda item: isinstance(item, Line) and len(item.cells) > 1):
        run = list(group)
        lines = [item for item in run if isinstance(item, Line) and len(item.cells) > 1]
        if len(lines) < 2 or not is_prose([[cell.text for cell in line.cells] for line in lines]):
            yield from run
            continue
        anchors = max(lines, key=lambda line: len(line.cells)).cells
        for column in range(len(anchors)):
            for line in lines:
                if cells := [cell for cell in line.cells if _column_of(cell, anchors) == column]:
                    yield replace(line, words=cells)


def _column_of(cell: Word, anchors: list[Word]) -> int:
    overlaps = [min(cell.right, other.right) - max(cell.left, other.left) for other in anchors]
    return overlaps.index(max(overlaps))
