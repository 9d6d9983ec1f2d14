"""Arabic and Hebrew. A PDF holds them as they are seen, and PDFium turns only some words round.

So their characters are put in the order seen, made into words like any others, and turned here.
"""

import ctypes
import re
import unicodedata
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.readers.pdf.characters import Characters
from core.documents.readers.pdf.page import Line, Word
from core.documents.readers.pdf.view import View

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LETTER = re.compile(f"[{_LETTERS}]")
_ARABIC = re.compile("[\u0620-\u064a]")
_LATIN = f"[^\\W\\d_{_LETTERS}]"
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")
_LIGATURES = {"لا", "لأ", "لإ", "لآ", "لله", "الله"}
_BRACKETS = {bracket: pair for pair in ("()", "[]", "{}", "«»") for bracket in pair}
_PHRASE = f"{_LATIN}(?:[^{_LETTERS}]*[^\\W_{_LETTERS}])?"
# What keeps its own direction. After Arabic letters, a hyphen does not hold two numbers together.
_KEPT_IN_ARABIC = re.compile(f"(?:\\^?\\d+(?:[.,:/٫٬]\\d+)*(?:{_PHRASE})?|{_PHRASE})")
_KEPT_IN_HEBREW = re.compile(f"(?:[$€£₪#]?\\d+(?:[-+.,:/]\\d+)*[%°]?(?:{_PHRASE})?|{_PHRASE})")
_RUN = re.compile(f"[{_LETTERS}](?:(?:(?!{_LATIN}).)*[{_LETTERS}])?")


def is_declared(pdf: pdfium.PdfDocument) -> bool:
    """PDFium then turns every line of the document round, whatever its script."""
    name = ctypes.create_string_buffer(8)
    pdfium_c.FPDF_VIEWERREF_GetName(pdf, b"Direction", name, len(name))
    return name.value == b"R2L"


def is_present(found: Characters) -> bool:
    return bool(_LETTER.search("".join(found.letters)))


def as_seen(found: Characters, view: View, every_line: bool) -> Characters:
    """With the lines that hold such letters running from left to right."""
    if not len(found):
        return found
    falls = np.abs(np.diff(found.baseline)) > np.maximum(found.size[1:], found.size[:-1]) * 0.85
    order: list[int] = []
    for first, end in pairwise([0, *(np.flatnonzero(falls) + 1).tolist(), len(found)]):
        is_turned = every_line or _LETTER.search("".join(found.letters[first:end]))
        if found.aslant[first] or not is_turned:
            order += range(first, end)
        else:
            glyphs = _glyphs(found, range(first, end))
            _close_clusters(found, glyphs, view)
            order += glyphs
    return found.taken(np.array(order, np.intp))


def _glyphs(found: Characters, line: range) -> list[int]:
    """The first place of each glyph, which is given all its letters and vowel marks, backwards."""
    letters = found.letters
    bases: list[int] = []
    marks: list[int] = []
    for _, group in groupby(line, lambda place: (found.left[place], found.baseline[place])):
        places = list(group)
        first = places[0]
        text = "".join(letters[place] for place in places)
        if _LETTER.search(text):
            text = _SHAPED.sub(lambda form: unicodedata.normalize("NFKC", form[0]).strip(), text)
            # The letters of a ligature share a box, and PDFium turns most of those round.
            if np.ptp(found.right[places]) == 0 and len(places) > 1 and text not in _LIGATURES:
                text = text[::-1]
            text = "".join(sorted(text, key=lambda letter: unicodedata.combining(letter) > 0))[::-1]
        letters[first], found.right[first] = text, found.right[places].max()
        (marks if text and all(map(unicodedata.combining, text)) else bases).append(first)
    if not bases:
        return marks
    bases.sort(key=lambda place: found.left[place] + found.right[place])
    rights = found.right[bases]
    for mark in marks:
        middle = (found.left[mark] + found.right[mark]) / 2
        base = bases[min(int(np.searchsorted(rights, middle)), len(bases) - 1)]
        letters[base] = letters[mark] + letters[base]
    found.spaced[line.start : line.stop] = False
    return bases


def _close_clusters(found: Characters, glyphs: list[int], view: View) -> None:
    """Of a letter that is drawn in several parts, PDFium may give the box of its vowel alone."""
    baseline = np.median(found.baseline[glyphs])
    for place, following in pairwise([*glyphs, glyphs[-1]]):
        letters, size = found.letters[place], found.size[place]
        is_marked = any(map(unicodedata.combining, letters)) and _LETTER.search(letters)
        is_stub = found.top[place] - found.bottom[place] < size * 0.2 and letters.isalpha()
        if not (is_marked or is_stub):
            continue
        if abs(found.baseline[place] - baseline) < size * 0.5:
            found.baseline[place] = baseline
        left, right = found.right[place], found.left[following]
        if size * 0.1 < right - left < size:
            ink = view.ink((left, baseline - size * 0.2, right, baseline + size * 0.6), 4)
            found.right[place] += (right - left) * ink.any(axis=0).mean()


def in_logical_order(lines: list[Line]) -> list[Line]:
    """Each cell that holds such letters becomes one word, since its words' order is not theirs."""
    is_usual = _prevails(" ".join(line.text for line in lines))
    return [
        Line([_turned(cell, is_usual) for cell in line.cells], line.bottom, line.size, line.bold)
        if _LETTER.search(line.text)
        else _with_brackets_facing(line)
        for line in lines
    ]


def _with_brackets_facing(line: Line) -> Line:
    words = [replace(w, text=re.sub(r"^\)([^()]+)\($", r"(\1)", w.text)) for w in line.words]
    return replace(line, words=words)


def _prevails(text: str) -> bool:
    return len(_LETTER.findall(text)) > len(re.findall(_LATIN, text))


def _turned(cell: Word, is_usual: bool) -> Word:
    text = cell.text
    if _LETTER.search(text) and (is_usual or _prevails(text)):
        text = _reversed(text)
    else:
        text = _RUN.sub(lambda run: _reversed(run[0]), text)
    return Word(text, cell.left, cell.right)


def _reversed(seen: str) -> str:
    kept = _KEPT_IN_ARABIC if _ARABIC.search(seen) else _KEPT_IN_HEBREW
    text = kept.sub(lambda run: run[0][::-1], seen)[::-1]

    # A file may name a mirrored bracket by its look or by its meaning, so its place decides.
    def bracket(match: re.Match[str]) -> str:
        before, after = text[: match.start()][-1:], text[match.end() : match.end() + 1]
        return _BRACKETS[match[0]][0 if after.isalnum() or not before.strip() else 1]

    return re.sub(r"[()\[\]{}«»]", bracket, text)
