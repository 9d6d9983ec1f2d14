"""Measures a scan's ink: OCR says what a run of text is, and only roughly where its words lie."""

import math
import re
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np

from core.documents.glyphs import raised
from core.documents.readers.pdf.native import Flags, Indexes
from core.documents.readers.pdf.page import Rule, Word

if TYPE_CHECKING:
    from PIL.Image import Image

# In heights of the found box. OCR may leave out the space between two close columns.
_WIDEST_GAP_IN_A_WORD = 0.36
_ENDS_IN_DIGITS = re.compile(r"(?<=\w)(-?\d++)([.,;:]?)$")
_SHORTEST_RULE = 40  # pixels, and longer than any dash


def words_in(
    grey: "Image", corners: list[list[float]], text: str, centres: list[list[float]]
) -> list[Word]:
    """The words of a found box, in pixels from its left edge. Each letter has a rough centre."""
    start, end, _, foot = np.array(corners)
    width, height = math.dist(start, end), math.dist(start, foot)
    letters = "".join(text.split())
    if len(letters) != len(centres) or min(width, height) < 4:
        return [Word(text, 0, width)]
    # A minus sign may lie just outside the box.
    along, margin = (end - start) / width, round(height)
    ink = _ink(grey, corners, along * margin, (round(width) + margin, round(height)))
    places = (np.array(centres) - start) @ along + margin
    blanks = _runs(~np.pad(ink.any(axis=0), 1)) - 1
    spaces = set(np.cumsum([len(word) for word in text.split()]).tolist())

    def widest(low: float, high: float, otherwise: float) -> tuple[float, float]:
        near = blanks[(blanks[:, 1] > low) & (blanks[:, 0] < high)].tolist()
        left, right = max(near, key=lambda b: b[1] - b[0], default=(otherwise, otherwise))
        return left, right

    words = [Word(letters[0], widest(margin - 2, places[0] - height * 0.1, margin)[1], 0)]
    for at in range(1, len(letters)):
        left, right = widest(places[at - 1], places[at], (places[at - 1] + places[at]) / 2)
        is_own = places[at - 1] < (left + right) / 2 < places[at]
        if at in spaces or (is_own and right - left > height * _WIDEST_GAP_IN_A_WORD):
            words[-1].right = left
            words.append(Word("", right, 0))
        words[-1].text += letters[at]
    words[-1].right = widest(places[-1], math.inf, width + margin)[0]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        # A dash may be too faint to count as ink, and its place is then no gap between columns.
        if word.text in ("—", "–", "-") and after.text[0].isalpha():
            word.left = min(word.left, max(before.right + height * 0.15, word.left - height))
            word.right = max(word.right, min(after.left - height * 0.15, word.right + height))
    for word in words:
        if figure := _ENDS_IN_DIGITS.search(word.text):
            _restore_raised(word, figure, ink)
        if word.text[0].isdigit():
            _restore_minus(word, ink)
        word.left, word.right = word.left - margin, max(word.left, word.right) - margin
    return words


def _ink(
    grey: "Image", corners: list[list[float]], back: np.ndarray, size: tuple[int, int]
) -> Flags:
    """The box set level, without the rules and neighbouring lines that reach into it."""
    from PIL import Image

    start, end, far, foot = np.array(corners)
    quad = np.concatenate([start - back, foot - back, far, end]).tolist()
    level = grey.transform(
        size, Image.Transform.QUAD, quad, Image.Resampling.BILINEAR, fillcolor=255
    )
    shades = np.asarray(level, np.int16)
    contrast = np.abs(shades - np.median(shades))
    ink: Flags = contrast > contrast.max() * 0.4
    ink[:, ink.mean(axis=0) > 0.95] = False
    for row in ink:
        for left, right in _runs(row):
            if right - left > size[1] * 1.3:
                row[left:right] = False
    return ink[size[1] // 6 : size[1] - size[1] // 6]


def _runs(flags: Flags) -> Indexes:
    """The start and end of each stretch that is true."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _marks(ink: Flags) -> list[list[int]]:
    """The left and right edge of each stretch of columns that has ink."""
    edges: list[list[int]] = _runs(np.asarray(ink.any(axis=0))).tolist()
    return edges


def _restore_raised(word: Word, figure: re.Match[str], ink: Flags) -> None:
    """Where a word's last digits stand well above its foot: OCR makes 106 of 10⁶."""
    own = ink[:, max(round(word.left), 0) : round(word.right)]
    rows = [np.flatnonzero(own[:, left:right].any(axis=1)) for left, right in _marks(own)]
    del rows[len(rows) - len(figure[2]) :]
    if len(rows) < 2:
        return
    foot, height = np.median([each[-1] for each in rows[: len(rows) // 2]]), max(map(np.ptp, rows))
    lifted = list(takewhile(lambda each: foot - each[-1] > height * 0.28, reversed(rows)))
    # A speck is no digit.
    if 0 < len(lifted) <= len(figure[1]) and np.ptp(lifted[0]) > height * 0.35:
        start, end = figure.end(1) - len(lifted), figure.end(1)
        word.text = word.text[:start] + raised(word.text[start:end]) + word.text[end:]


def _restore_minus(word: Word, ink: Flags) -> None:
    """Where a figure begins with a level stroke that OCR passed over."""
    height, marks = len(ink), _marks(ink)
    first = next((at for at, (_, right) in enumerate(marks) if right > word.left + 1), 0)
    for at in range(max(first - 1, 0), min(first + 1, len(marks) - 1)):
        left, right = marks[at]
        rows = np.flatnonzero(ink[:, left:right].any(axis=1))
        if (
            max(np.ptp(rows) * 2.5, height * 0.25) < right - left < height
            and height * 0.3 < rows.mean() < height * 0.75
            and marks[at + 1][0] - right < height * 0.25
            and left - (marks[at - 1][1] if at else 0) > height * 0.25
        ):
            word.text, word.left = f"-{word.text}", left
            return


def rules_in(grey: "Image", skew: float) -> list[Rule]:
    """The thin level lines, in pixels from the top left corner."""
    level = grey.rotate(math.degrees(math.atan(skew)), center=(0, 0), fillcolor=255)
    dark = np.asarray(level) < 150
    # A line that is not quite level steps from one row of pixels to the next.
    dark = dark[1:] | dark[:-1]
    rules: list[Rule] = []
    for y in range(4, len(dark) - 4, 2):
        runs = _runs(dark[y])
        for left, right in runs[runs[:, 1] - runs[:, 0] >= _SHORTEST_RULE].tolist():
            if max(dark[y - 4, left:right].mean(), dark[y + 4, left:right].mean()) < 0.15:
                rules.append(Rule(left, right, y))
    return rules
