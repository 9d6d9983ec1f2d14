"""Arabic and Hebrew. A PDF holds them as they are seen, and PDFium turns only some words round.

So their characters are put in the order seen, made into words like any others, and turned here.
"""

import re
import unicodedata
from itertools import groupby, pairwise

import numpy as np

from core.documents.readers.pdf.characters import Characters
from core.documents.readers.pdf.page import Line, Word

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LETTER = re.compile(f"[{_LETTERS}]")
_ARABIC = re.compile("[\u0620-\u064a]")
_LATIN = f"[^\\W\\d_{_LETTERS}]"
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")
_LAM_AFTER_ALEF = re.compile("^([اأإآ])ل$")
_BRACKETS = {bracket: pair for pair in ("()", "[]", "{}", "«»") for bracket in pair}
_PHRASE = f"{_LATIN}(?:[^{_LETTERS}]*[^\\W_{_LETTERS}])?"
# What keeps its own direction. After Arabic letters, a hyphen does not hold two numbers together.
_KEPT_IN_ARABIC = re.compile(f"(?:\\d+(?:[.,:/٫٬]\\d+)*(?:{_PHRASE})?|{_PHRASE})")
_KEPT_IN_HEBREW = re.compile(f"(?:[$€£₪#]?\\d+(?:[-+.,:/]\\d+)*[%°]?(?:{_PHRASE})?|{_PHRASE})")
_RUN = re.compile(f"[{_LETTERS}](?:(?:(?!{_LATIN}).)*[{_LETTERS}])?")


def is_present(found: Characters) -> bool:
    return bool(_LETTER.search("".join(found.letters)))


def as_seen(found: Characters) -> Characters:
    """With the lines that hold such letters running from left to right."""
    falls = np.abs(np.diff(found.baseline)) > np.maximum(found.size[1:], found.size[:-1]) * 0.85
    order: list[int] = []
    for first, end in pairwise([0, *(np.flatnonzero(falls) + 1).tolist(), len(found)]):
        if found.aslant[first] or not _LETTER.search("".join(found.letters[first:end])):
            order += range(first, end)
        else:
            order += _glyphs(found, range(first, end))
    return found.taken(np.array(order, np.intp))


def _glyphs(found: Characters, line: range) -> list[int]:
    """The first place of each glyph, which is given all its letters and vowel marks, backwards."""
    letters, bases, marks = found.letters, [], []
    for _, group in groupby(line, lambda place: (found.left[place], found.baseline[place])):
        places = list(group)
        first = places[0]
        text = "".join(letters[place] for place in places)
        if _LETTER.search(text):
            text = _SHAPED.sub(lambda form: unicodedata.normalize("NFKC", form[0]).strip(), text)
            text = _LAM_AFTER_ALEF.sub(r"ل\1", text)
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


def in_logical_order(lines: list[Line]) -> list[Line]:
    """Each cell that holds such letters becomes one word, since its words' order is not theirs."""
    is_usual = _prevails(" ".join(line.text for line in lines))
    return [
        Line([_turned(cell, is_usual) for cell in line.cells], line.bottom, line.size, line.bold)
        if _LETTER.search(line.text)
        else line
        for line in lines
    ]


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
