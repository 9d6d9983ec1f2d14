"""Settles, by their look, the glyphs whose font does not say which characters they are."""

from collections import Counter
from difflib import SequenceMatcher

import numpy as np

from core.documents.readers import File
from core.documents.readers.pdf import ocr
from core.documents.readers.pdf.characters import UNKNOWN, Characters
from core.documents.readers.pdf.fonts import Fonts
from core.documents.readers.pdf.page import listed
from core.documents.readers.pdf.view import View

# Font, code, and the width and height of the ink: fonts with no name are told apart by those.
_Glyph = tuple[str, str, float, float]

_MOST_LOOKS = 600
_SECONDS_A_LOOK = 30.0
_NEIGHBOURS = 12
_PIXELS_AN_EM = 40
_SURE_SCORE = 0.85
_SURE_SCORE_ALONE = 0.95
# Adobe's private characters for the parts of tall brackets.
_BRACKET_PIECES = dict(enumerate("⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎮⎞⎟⎠⎤⎥⎦⎫⎬⎭", start=0xF8EB))


class Undecoded:
    """Remembers each glyph of a document, so that it is looked at once."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._letters: dict[_Glyph, str] = {}
        self._by_ocr: set[_Glyph] = set()
        self._looks = 0
        # How often a glyph turned out to be the ASCII character of its code, and how often not.
        self._codes_hold: Counter[bool] = Counter()
        self._pages_by_ocr: list[int] = []

    def notices(self, pages_with_unknowns: list[int]) -> list[str]:
        notices = {
            "OCR was used for characters that their font does not name, on {}.": self._pages_by_ocr,
            f"Characters that could not be decoded are shown as {UNKNOWN} on {{}}.": (
                pages_with_unknowns
            ),
        }
        return [notice.format(listed(pages)) for notice, pages in notices.items() if pages]

    def settle(self, found: Characters, view: View, fonts: Fonts, number: int) -> None:
        """Give each such character its letter, or none if it is blank, or else U+FFFD."""
        glyphs: dict[int, _Glyph] = {}
        for place in np.flatnonzero(found.undecoded).tolist():
            index = int(found.index[place])
            left, bottom, right, top = view.box_of(index)
            glyph = glyphs[place] = (
                fonts.name(index),
                found.letters[place],
                round((right - left) / found.size[place], 2),
                round((top - bottom) / found.size[place], 2),
            )
            if not glyph[2] or not glyph[3]:
                self._letters[glyph] = ""
            elif letter := _named(found.letters[place], index, fonts):
                self._letters[glyph] = letter
            # TeX's large signs hang from their origin, and are centred on the line's minus signs.
            if top - found.baseline[place] < found.size[place] * 0.15 < (top - bottom) / 6:
                found.baseline[place] = (top + bottom) / 2 - found.size[place] * 0.25
        # Where the codes of a whole page mean nothing, OCR of the page does better.
        is_lost = len(glyphs) * 3 > len(found) > 100 and not self._codes_are_ascii(found, view)
        for place, glyph in glyphs.items():
            if glyph not in self._letters and not is_lost:
                self._look(found, place, glyphs, view)
        for place, glyph in glyphs.items():
            found.letters[place] = self._letters.get(glyph, UNKNOWN)
        if not is_lost and not self._by_ocr.isdisjoint(glyphs.values()):
            self._pages_by_ocr.append(number)

    def _codes_are_ascii(self, found: Characters, view: View) -> bool:
        if self._codes_mostly_hold():
            return True
        places = np.flatnonzero(found.undecoded).tolist()
        for place in places[len(places) // 6 :: len(places) // 3]:
            stretch = _stretch(found, place)
            codes = "".join(_as_ascii(found.letters[at]) for at in stretch)
            if len(codes) > 5 and _likeness(codes, self._read(view, found, stretch)) > 0.7:
                return True
        return False

    def _look(self, found: Characters, place: int, glyphs: dict[int, _Glyph], view: View) -> None:
        glyph = glyphs[place]
        if shape := _plain_shape(found, place, view):
            self._letters[glyph] = shape
            return
        near = _stretch(found, place)
        stretch = [at for at in near if at not in glyphs or self._letters.get(glyphs[at]) != ""]
        guesses = [
            self._letters.get(glyphs[at], _as_ascii(found.letters[at]))
            if at in glyphs
            else found.letters[at]
            for at in stretch
        ]
        seen = self._read(view, found, stretch)
        is_alike = _likeness("".join(guesses), seen) > 0.7
        for at, guess, letters in zip(stretch, guesses, _aligned(guesses, seen), strict=True):
            if letters and at in glyphs and glyphs[at] not in self._letters:
                # OCR takes l for I and c for C, where a code that is among right ones does not.
                is_slip = is_alike and _is_plain(guess) and _is_plain(letters)
                if is_slip or letters == guess or _could_be(letters, found, at, view):
                    shown = guess if is_slip else _plain_shape(found, at, view) or letters
                    self._learn(glyphs[at], shown)
        if glyph not in self._letters:
            alone, code = self._read(view, found, [place]), _as_ascii(glyph[1])
            if len(alone) == 1 and _could_be(alone, found, place, view):
                self._learn(glyph, alone)
            else:
                is_trusted = not seen and self._codes_mostly_hold() and _is_plain(code)
                self._letters[glyph] = code if is_trusted else UNKNOWN

    def _codes_mostly_hold(self) -> bool:
        return self._codes_hold[True] > max(20, self._codes_hold[False] * 4)

    def _learn(self, glyph: _Glyph, letters: str) -> None:
        code = _as_ascii(glyph[1])
        self._letters[glyph] = letters
        if _is_plain(code):
            self._codes_hold[letters == code] += 1
        if letters not in (code, UNKNOWN):
            self._by_ocr.add(glyph)

    def _read(self, view: View, found: Characters, places: list[int]) -> str:
        self._looks += 1
        if self._looks > _MOST_LOOKS or not self._file.ask_for_time(_SECONDS_A_LOOK):
            return ""
        size, baseline = found.size[places].max(), np.median(found.baseline[places])
        left, right = found.left[places].min(), found.right[places].max()
        box = left, baseline - size * 0.28, right, baseline + size * 0.92
        text, score = ocr.read_line(view.picture(box, _PIXELS_AN_EM / size))
        is_sure = score >= (_SURE_SCORE if len(places) > 1 else _SURE_SCORE_ALONE)
        return "".join(text.split()) if is_sure else ""


def _named(code: str, index: int, fonts: Fonts) -> str:
    if len(code) != 1:
        return ""
    return _BRACKET_PIECES.get(ord(code)) or fonts.letter_named(index, ord(code))


def _as_ascii(code: str) -> str:
    """Fonts that use private characters often keep ASCII in their low byte."""
    if len(code) == 1 and ord(code) >> 8 in (0xF0, 0xF7):
        code = chr(ord(code) & 0xFF)
    return code if len(code) == 1 and " " < code < "\x7f" else UNKNOWN


def _is_plain(letters: str) -> bool:
    return len(letters) == 1 and letters.isascii() and letters.isalnum()


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def _stretch(found: Characters, place: int) -> list[int]:
    """The character with its neighbours on the line, without which OCR reads it badly."""

    def is_joined(at: int) -> bool:
        size, gap = found.size[place], found.left[at + 1] - found.right[at]
        return bool(
            abs(found.baseline[at + 1] - found.baseline[at]) < size * 0.1 and abs(gap) < size
        )

    first = last = place
    while first > max(0, place - _NEIGHBOURS) and is_joined(first - 1):
        first -= 1
    while last < min(len(found) - 1, place + _NEIGHBOURS) and is_joined(last):
        last += 1
    return list(range(first, last + 1))


def _aligned(guesses: list[str], seen: str) -> list[str]:
    """What OCR saw for each guess; nothing where that is unclear."""
    owners = [at for at, guess in enumerate(guesses) for _ in guess]
    letters = [""] * len(guesses)
    matcher = SequenceMatcher(None, "".join(guesses), seen, autojunk=False)
    for _, first, end, start, stop in matcher.get_opcodes():
        if end - first == stop - start:
            for at, letter in zip(owners[first:end], seen[start:stop], strict=True):
                letters[at] += letter
        elif end - first == 1 and seen[start:stop] in ("ff", "fi", "fl", "ffi", "ffl", "ft", "ti"):
            letters[owners[first]] = seen[start:stop]
    return letters


def _could_be(letters: str, found: Characters, place: int, view: View) -> bool:
    """OCR has an answer for anything: a tall bracket or a prime is a 1 to it."""
    _, bottom, _, top = view.box_of(int(found.index[place]))
    low, high = ((edge - found.baseline[place]) / found.size[place] for edge in (bottom, top))
    if letters.isdecimal():
        return bool(-0.3 < low < 0.04 and 0.4 < high < 1)
    return bool(-0.4 < low < (0.1 if letters.isalpha() else 1) and high < 1.1)


def _plain_shape(found: Characters, place: int, view: View) -> str:
    """A minus, dash or empty box, all of which OCR overlooks."""
    size, baseline = found.size[place], found.baseline[place]
    left, bottom, right, top = view.box_of(int(found.index[place]))
    # The box that a font states for a glyph may be far larger than its ink.
    bottom, top = min(bottom, baseline + size * 0.1), max(top, baseline + size * 0.5)
    ink = view.ink((left, bottom, right, top), _PIXELS_AN_EM * 2 / size)
    rows, columns = np.nonzero(ink)
    if not len(rows):
        return ""
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    height, width = (side / _PIXELS_AN_EM / 2 for side in ink.shape)
    rise = (top - baseline) / size - rows.mean() / _PIXELS_AN_EM / 2
    if width > max(height * 2.5, 0.15) and ink.mean() > 0.7 and 0.12 < rise < 0.48:
        return "-" if width < 0.36 else "−" if width < 0.85 else "—"
    sides = ink[:2].any(0), ink[-2:].any(0), ink[:, :2].any(1), ink[:, -2:].any(1)
    inside = ink[tuple(slice(side // 4, -side // 4) for side in ink.shape)]
    if height > 0.4 and all(side.mean() > 0.95 for side in sides) and not inside.any():
        # A narrow one is what a font draws for a character that it lacks.
        return "☐" if width > height * 0.85 else UNKNOWN
    return ""
