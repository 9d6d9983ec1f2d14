"""What was added to a page: filled form fields, typed-on text, comments and strikes."""

import ctypes
import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.readers.pdf import native
from core.documents.readers.pdf.native import Box
from core.documents.readers.pdf.page import Line, Rule, Word

_TICKED, _UNTICKED = "☒", "☐"
_USUAL_SIZE = 10.0
_BLANK = re.compile(r"_{2,}|\.{4,}|…{2,}")
_EMPTY_BOXES = ("☐", "□", "❑", "○", "◯", "❍")
_UNSEEN = pdfium_c.FPDF_ANNOT_FLAG_HIDDEN | pdfium_c.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = pdfium_c.FPDF_FORMFIELD_CHECKBOX, pdfium_c.FPDF_FORMFIELD_RADIOBUTTON
_CHOICES = pdfium_c.FPDF_FORMFIELD_COMBOBOX, pdfium_c.FPDF_FORMFIELD_LISTBOX
_LONGEST_QUOTE = 200


class Entry(NamedTuple):
    text: str
    left: float
    bottom: float
    right: float
    top: float


def fill_in(lines: list[Line], entries: list[Entry]) -> None:
    """Puts what was filled in or typed on a page on the line of its label."""
    for entry in sorted(entries, key=lambda entry: (-round(entry.top / 4), entry.left)):
        level = [at for at, line in enumerate(lines) if _is_level(line, entry)]
        is_box = entry.text in (_TICKED, _UNTICKED)
        beside = [at for at in level if is_box or lines[at].left < entry.left]
        above = None if beside else _label_above(lines, entry, entries)
        if above is not None:
            lines[above] = _after_label(lines[above], entry)
        elif level:
            at = min(beside or level, key=lambda at: _distance(lines[at], entry))
            lines[at] = _in_place(lines[at], entry)
        else:
            size = min(_USUAL_SIZE, max(entry.top - entry.bottom, 4))
            bottom = max(entry.bottom, entry.top - size * 1.4)
            higher = [at for at, line in enumerate(lines) if line.bottom > bottom]
            at = min(reversed(higher), key=lambda at: lines[at].bottom, default=-1)
            lines.insert(at + 1, Line([_word(entry, size)], bottom, size, False))


def _is_level(line: Line, entry: Entry) -> bool:
    """A tall field has its label beside its first line, or beside its middle."""
    return entry.bottom - line.size * 0.25 < line.bottom + line.size * 0.5 < entry.top


def _distance(line: Line, entry: Entry) -> float:
    across = min(max(word.left - entry.right, entry.left - word.right, 0) for word in line.words)
    first_line = max(entry.bottom, entry.top - line.size * 1.5)
    return across + abs(line.bottom - first_line) * 4


def _word(entry: Entry, size: float) -> Word:
    return Word(entry.text, entry.left, min(entry.right, entry.left + len(entry.text) * size / 2))


def _in_place(line: Line, entry: Entry) -> Line:
    """The entry takes the place of the blank or the empty box that it covers."""
    words = []
    for word in line.words:
        if word.right <= entry.left or word.left >= entry.right:
            words.append(word)
        elif word.text not in _EMPTY_BOXES:
            each, start = (word.right - word.left) / len(word.text), 0
            for blank in _BLANK.finditer(word.text):
                words.append(_part(word, start, blank.start(), each))
                start = blank.end()
            words.append(_part(word, start, len(word.text), each))
    words = [word for word in words if word.text]
    at = sum(word.left < entry.left for word in words)
    added = _word(entry, line.size)
    if at:
        added.left = max(added.left, words[at - 1].right)
    if at < len(words):
        added.right = min(added.right, words[at].left)
    added.right = max(added.left, added.right)
    return replace(line, words=[*words[:at], added, *words[at:]], bold=False)


def _part(word: Word, start: int, end: int, each: float) -> Word:
    return Word(word.text[start:end], word.left + start * each, word.left + end * each)


def _label_above(lines: list[Line], entry: Entry, entries: list[Entry]) -> int | None:
    near = [
        at
        for at, line in enumerate(lines)
        if -line.size < line.bottom - entry.top < line.size * 1.2 and _label(line, entry)
    ]
    # Over a column of fields stands a table's header, which is the label of them all.
    heads_column = any(
        abs(other.left - entry.left) < 2 and -2 < entry.bottom - other.top < 5 for other in entries
    )
    return None if heads_column else min(near, key=lambda at: lines[at].bottom, default=None)


def _label(line: Line, entry: Entry) -> Word | None:
    return next((cell for cell in line.cells if abs(cell.left - entry.left) < line.size * 2), None)


def _after_label(line: Line, entry: Entry) -> Line:
    end = (_label(line, entry) or line.cells[-1]).right
    at = sum(word.left < end for word in line.words)
    last = line.words[at - 1]
    label = replace(last, text=last.text + ":" * (last.text[-1] not in ":?"))
    words = [*line.words[: at - 1], label, Word(entry.text, end, end), *line.words[at:]]
    return replace(line, words=words, bold=False)


@dataclass
class Annotations:
    entries: list[Entry] = field(default_factory=list)
    strikes: list[Rule] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def annotations_of(text_page: pdfium.PdfTextPage, turn: int) -> Annotations:
    found, page = Annotations(), text_page.page
    for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
        try:
            _add(found, annotation, text_page, turn)
        finally:
            pdfium_c.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, text_page: pdfium.PdfTextPage, turn: int) -> None:
    kind = pdfium_c.FPDFAnnot_GetSubtype(annotation)
    # A pop-up only shows the comment of another annotation.
    if kind in (pdfium_c.FPDF_ANNOT_LINK, pdfium_c.FPDF_ANNOT_POPUP):
        return
    if pdfium_c.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return
    if kind == pdfium_c.FPDF_ANNOT_WIDGET:
        text = _value(text_page.page.pdf.formenv, annotation)
    else:
        rich = re.sub("<[^<>]*>", "", _key(annotation, b"RC").replace("</p>", " "))
        text = _key(annotation, b"Contents") or html.unescape(rich)
    text = " ".join(text.split())
    if kind == pdfium_c.FPDF_ANNOT_STRIKEOUT:
        for left, bottom, right, top in (native.upright(b, turn) for b in _marked(annotation)):
            found.strikes.append(Rule(left, right, bottom + (top - bottom) * 0.47))
    if not text:
        return
    is_typed_on = kind == pdfium_c.FPDF_ANNOT_FREETEXT and "Callout" not in _key(annotation, b"IT")
    if is_typed_on or kind == pdfium_c.FPDF_ANNOT_WIDGET:
        found.entries.append(Entry(text, *native.upright(_box(annotation), turn)))
        return
    author = " ".join(_key(annotation, b"T").split())
    marked = " ".join(text_page.get_text_bounded(*box) for box in _marked(annotation))
    quote = " ".join(marked.split())
    quote = quote if len(quote) <= _LONGEST_QUOTE else quote[:_LONGEST_QUOTE] + "…"
    found.remarks.append(f"Comment{author and f' by {author}'}{quote and f' on “{quote}”'}: {text}")


def _value(form: Any, widget: Any) -> str:
    if not form:
        # Joining PDFs often loses their list of fields, and keeps each field with its value.
        if _key(widget, b"FT") == "Btn" or _key(widget, b"AS"):
            state = _key(widget, b"AS")
            return state and (_UNTICKED if state == "Off" else _TICKED)
        return _key(widget, b"V")
    kind = pdfium_c.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _BOXES:
        return _TICKED if pdfium_c.FPDFAnnot_IsChecked(form, widget) else _UNTICKED
    value = _string(pdfium_c.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind in _CHOICES:
        labels = [
            _string(pdfium_c.FPDFAnnot_GetOptionLabel, form, widget, option)
            for option in range(pdfium_c.FPDFAnnot_GetOptionCount(form, widget))
            if pdfium_c.FPDFAnnot_IsOptionSelected(form, widget, option)
        ]
        return ", ".join(labels) or value
    flags = pdfium_c.FPDFAnnot_GetFormFieldFlags(form, widget)
    is_shown = not flags & pdfium_c.FPDF_FORMFLAG_TEXT_PASSWORD
    return value if kind == pdfium_c.FPDF_FORMFIELD_TEXTFIELD and is_shown else ""


def _key(annotation: Any, key: bytes) -> str:
    return _string(pdfium_c.FPDFAnnot_GetStringValue, annotation, key)


def _string(function: Any, *arguments: Any) -> str:
    length = function(*arguments, None, 0)
    buffer = (pdfium_c.FPDF_WCHAR * (length // 2))()
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium_c.FPDF_WCHAR)), length)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def _box(annotation: Any) -> Box:
    rect = pdfium_c.FS_RECTF()
    pdfium_c.FPDFAnnot_GetRect(annotation, rect)
    return _around([rect.left, rect.right], [rect.bottom, rect.top])


def _marked(annotation: Any) -> Iterator[Box]:
    """The stretches of text that it highlights, underlines or strikes out."""
    quad = pdfium_c.FS_QUADPOINTSF()
    for index in range(pdfium_c.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium_c.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        yield _around([quad.x1, quad.x2, quad.x3, quad.x4], [quad.y1, quad.y2, quad.y3, quad.y4])


def _around(xs: list[float], ys: list[float]) -> Box:
    return min(xs), min(ys), max(xs), max(ys)
