"""Reads pictures of pages with RapidOCR, into the same lines that a PDF's own text gives."""

import math
import os
import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise, repeat, takewhile
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from core.documents import limits
from core.documents.glyphs import raised
from core.documents.readers import File
from core.documents.readers.pdf.native import Flags, Indexes
from core.documents.readers.pdf.page import Line, Page, Rule, Word, listed

if TYPE_CHECKING:
    from PIL.Image import Image
LONGEST_SIDE = 1984
_MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
_NO_LETTER = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_LEAST_SCORE = 0.6
_SURE_SCORE = 0.88
# A found box is this much taller than the size of its type.
_BOX_HEIGHT = 1.35
# In heights of the found box. OCR may leave out the space between two close columns.
_WIDEST_GAP_IN_A_WORD = 0.36
_ENDS_IN_DIGITS = re.compile(r"(?<=\w)(-?\d{1,12}+)([.,;:]?)$")
_SHORTEST_RULE = 40  # pixels, and longer than any dash


class _Box(NamedTuple):
    """A run of text, in fractions of the page's height from its top left corner."""

    text: str
    score: float
    left: float
    right: float
    middle: float
    height: float
    words: list[Word]


class _Reading(NamedTuple):
    boxes: list[_Box]
    grey: "Image"
    skew: float = 0


def is_garbled(text: str) -> bool:
    """A font with no map to Unicode gives control codes and private characters."""
    return len(_NO_LETTER.findall(text)) * 3 > len(text)


def read_scans(pages: list[Page], picture_of: Callable[[int], "Image"], file: File) -> list[str]:
    """Fill in the lines of the scanned pages. The notices name every page that gave no text."""
    outcomes: dict[str, list[int]] = {}
    for page in pages:
        if page.is_scan and not file.ask_for_time(limits.SCAN_PAGE_SECONDS):
            outcome = "There was no time left to read {} with OCR."
        else:
            outcome = _read_scan(page, picture_of) if page.is_scan else ""
        if outcome or not page.lines:
            outcome = outcome or "No text was found on {}, even with OCR."
            outcomes.setdefault(outcome, []).append(page.number)
    return [outcome.replace("{}", listed(numbers)) for outcome, numbers in outcomes.items()]


def read_line(picture: "Image") -> tuple[str, float]:
    """The text in a picture of one line or less, and how sure it is, from 0 to 1."""
    from PIL import ImageOps

    try:
        paper: Any = picture.getpixel((0, 0))
        padded = ImageOps.expand(picture, (picture.height // 4, 0), paper)
        result = _engine()(padded, use_det=False, return_word_box=False)
        return result.txts[0], result.scores[0]
    except Exception:  # The caller then shows the text as unknown, and says so.
        return "", 0.0


def _read_scan(page: Page, picture_of: Callable[[int], "Image"]) -> str:
    own = "".join(line.text for line in page.lines)
    if is_garbled(own):
        own, page.lines = "", []
    try:
        boxes, grey, skew = _upright(picture_of(page.number))
    except Exception as error:  # One bad page must not cost the others.
        cause = str(error) if isinstance(error, ImportError) else type(error).__name__
        return f"OCR failed on {{}} ({cause})."
    sure = [box for box in boxes if box.score >= _LEAST_SCORE]
    # The page's own text is exact, so it stays unless the picture says more.
    if _length(sure) <= len(own) * 1.2:
        return ""
    page.lines = _lines(sure, page)
    scale = (page.top - page.bottom) / grey.height
    page.rules = [
        Rule(left * scale, right * scale, page.top - y * scale)
        for left, right, y in _rules_in(grey, skew)
    ]
    if _mean_score(boxes) < _SURE_SCORE or _length(sure) < _length(boxes) * 0.9:
        return "OCR could read only part of {}, and may have misread it."
    return "OCR was used for {}, so check figures against the original."


@cache
def _engine() -> Any:
    import rapidocr

    # Given the paths of the models that it ships with, RapidOCR never tries to download them.
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            **{f"{step}.model_path": str(models / name) for step, name in _MODELS.items()},
            "Global.use_cls": False,
            "Global.text_score": 0.0,
            "Global.log_level": "critical",
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": max(1, (os.cpu_count() or 1) // 2),
        }
    )


def _length(boxes: list[_Box]) -> int:
    return sum(len(box.text) for box in boxes)


def _mean_score(boxes: list[_Box]) -> float:
    return sum(box.score * len(box.text) for box in boxes) / max(_length(boxes), 1)


def _upright(picture: "Image") -> _Reading:
    """Pages get scanned sideways and upside down; the right way up reads best."""
    darkest, lightest = picture.convert("L").getextrema()
    if darkest == lightest:
        return _Reading([], picture)
    reading = _read(picture)
    tall = [box for box in reading.boxes if box.height > box.right - box.left]
    if _length(tall) * 2 > _length(reading.boxes):
        picture = picture.rotate(90, expand=True)
        reading = _read(picture)
    if reading.boxes and _mean_score(reading.boxes) < _SURE_SCORE:
        return max(reading, _read(picture.rotate(180)), key=lambda each: _mean_score(each.boxes))
    return reading


def _read(picture: "Image") -> _Reading:
    result = _engine()(picture, use_det=True, return_word_box=True, return_single_char_box=True)
    grey, unit = picture.convert("L"), picture.height
    if not getattr(result, "txts", None):
        return _Reading([], grey)
    corners = result.boxes.tolist()
    slopes = [(b[1] - a[1]) / (b[0] - a[0]) for a, b, _, _ in corners if b[0] - a[0] > unit * 0.15]
    skew = median(slopes or [0])
    placed = result.word_results if len(result.word_results) == len(corners) else repeat(())
    boxes = []
    for text, score, quad, letters in zip(
        result.txts, result.scores, corners, placed, strict=False
    ):
        a, b, c, d = ([x / unit, y / unit] for x, y in quad)
        x, y, width = (a[0] + c[0]) / 2, (a[1] + c[1]) / 2, math.dist(a, b)
        left = x + skew * y - width / 2
        centres = [
            [(p[0][0] + p[2][0]) / 2, (p[0][1] + p[2][1]) / 2] for *_, p in letters or () if p
        ]
        words = [
            Word(word.text, left + word.left / unit, left + word.right / unit)
            for word in _words_in(grey, quad, text.strip(), centres)
        ]
        box = _Box(text.strip(), score, left, left + width, y - skew * x, math.dist(a, d), words)
        boxes += [box] if box.text else []
    return _Reading(boxes, grey, skew)


def _lines(boxes: list[_Box], page: Page) -> list[Line]:
    scale = page.top - page.bottom
    usual = median(box.height for box in boxes)
    # A dollar sign that stands apart from its figure is often read as S.
    has_dollars = any(word.text == "$" for box in boxes for word in box.words)
    lines = []
    for column in _columns(sorted(boxes, key=lambda box: box.middle)):
        rows: list[list[_Box]] = []
        for box in column:
            if rows and box.middle - rows[-1][0].middle < min(box.height, usual) / 2:
                rows[-1].append(box)
            else:
                rows.append([box])
        for row in rows:
            words = [
                Word(word.text, word.left * scale, word.right * scale)
                for box in sorted(row, key=lambda box: box.left)
                for word in box.words
            ]
            words[-1].text = re.sub(r"(?<=\w)-$", "\ufffe", words[-1].text)
            for word, following in pairwise(words):
                if has_dollars and word.text == "S" and re.match(r"\(?\d", following.text):
                    word.text = "$"
            # Boxes vary with the letters in them, so only a much taller one is a heading.
            height = row[0].height if row[0].height > usual * 1.4 else usual
            size = round(height * scale / _BOX_HEIGHT)
            bottom = page.top - median(box.middle for box in row) * scale - size / 2
            lines.append(Line(words, bottom, max(size, 1), False))
    return lines


def _columns(boxes: list[_Box]) -> list[list[_Box]]:
    """Runs to read one after another: split where a gutter has running text on both sides."""
    wordy = [box for box in boxes if _wording(box) >= 4]
    for gutter in sorted(box.left + box.height / 2 for box in wordy):
        left = [box for box in boxes if box.right <= gutter]
        right = [box for box in boxes if box.right > gutter and box.left + box.height >= gutter]
        is_prose = all(
            len(side) >= 3
            and median(map(_wording, side)) >= 4
            and any(re.search(r"[^\W\d][.,!?](?: |$)", box.text) for box in side)
            for side in (left, right)
        )
        carried_on = sum(box.text[0].islower() for box in left + right)
        if is_prose and carried_on * 4 >= len(left + right) > len(boxes) / 2:
            runs: list[list[_Box]] = [[], []]
            for box in boxes:
                if box in left or box in right:
                    runs[-2 if box in left else -1].append(box)
                else:
                    runs += [[box], [], []]
            return [column for run in runs if run for column in _columns(run)]
    return [boxes]


def _wording(box: _Box) -> int:
    """How many words it has, figures apart."""
    return sum(any(map(str.isalpha, word.text)) for word in box.words)


def _words_in(
    grey: "Image", corners: list[list[float]], text: str, centres: list[list[float]]
) -> list[Word]:
    """The words of a found box, in pixels from its left edge. OCR places letters only roughly."""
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


def _rules_in(grey: "Image", skew: float) -> list[Rule]:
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
