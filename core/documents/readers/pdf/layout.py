"""Makes a PDF's lines into headings, paragraphs and table rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from core.documents.document import Outline, Section, one_line
from core.documents.readers.pdf.lines import drop_running_lines, in_reading_order
from core.documents.readers.pdf.page import MARKER, Line, Page
from core.documents.readers.pdf.tables import Table
from core.text.sentences import sentence_spans

_ENDED = re.compile(r"""[.!?:。！？]["'”’)\]]*$""")
_BROKEN_WORD = re.compile("(?<!\\w)(\\w*+)\ufffe\\s*(\\w*)")
_LONGEST_HEADING = 160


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
    drop_running_lines(pages, body_size)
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
    items = list(in_reading_order(page))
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
