"""A page as rows of pieces: all that stands on one baseline, parted at the gaps."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from core.documents.readers.pdf.page import MARKER, Line, Rule, Word

_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥₹₩]|CHF|EUR|USD|GBP)"
_NOTES = r"(?: ?(?:[⁰¹²³⁴-⁹⁽⁾⁻*†‡]|,[¹²³⁴-⁹]|\^\S++|\([a-z]\)))*+"
_SUFFIX = r"(?:[%€£¢x×]|pts?\.?|bps?|pp|[kKmM]|bn|mm)"
_NUMBER = r"(?:\d+(?:[.,'’]\d+| \d{3})*|[.,]\d+)"
_AMOUNT = rf"[-−–+(<>~≤≥± ]*+{_CURRENCY}?[-−–+( ]*{_NUMBER} ?{_SUFFIX}?\)?{_SUFFIX}?-?"
_BLANK = rf"{_CURRENCY}?\(?(?:[-−–—―]+|(?i:n[/.]?[am]\.?)|\*++)\)?%?"
_FIGURE = re.compile(rf"(?:{_AMOUNT}(?: ?± ?{_NUMBER}%?)?|{_BLANK}){_NOTES}")
_YEAR = re.compile(
    rf"(?:19|20)\d\d(?: ?\(\d\)| ?[%€£]m?)?{_NOTES}|\(?{_CURRENCY} ?000\)?"
    r"|\d\d?\.\d\d?\.(?:\d\d){1,2}"
)
DATE = re.compile(r"(?:\d{0,2}\s?[A-Za-z.]+\s\d{0,2},?\s?)?(?:19|20)\d\d")
_OPENS_FIGURE = re.compile(rf"\(?{_CURRENCY}\(?|\(")
_ONE_CELL = re.compile(r"(?<![\d,.])\d{1,3} \d{3}(?![\d]|,\d{3})|^[-–] |[\d%] [-–]$")
_CLOSES_FIGURE = re.compile(r"\)?(?:%|pts?\.?|bps?)\)?|\)")
_CLAUSE = re.compile(
    r"\(?(?:\d{1,2}(?:\.\d{1,2})+[.)]?|[A-Za-z][.)]|[ivxIVX]{1,5}[.)])|\^\S+|\W{1,3}|[⁽⁾⁰¹²³⁴-⁹]+|o"
)
_LEADER = re.compile(r"(?: ?[.·…]){4,}")
# In ems. Between words a wide gap always parts two cells, and a narrow one may.
_WIDE_GAP = 0.9
NARROW_GAP = 0.45


def is_figure(text: str) -> bool:
    """An amount, or the dash that stands for one. A year names a column more often than not."""
    return len(text) < 40 and bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


@dataclass(eq=False)
class Piece:
    """Words with no gap between them. `line` is the place of their line in the drawing order."""

    words: list[Word]
    bold: bool
    line: int

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @cached_property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])

    @cached_property
    def is_figure(self) -> bool:
        return is_figure(self.text)

    def split(self, gap: float) -> list["Piece"]:
        parts = [Piece(self.words[:1], self.bold, self.line)]
        for before, word in pairwise(self.words):
            if word.left - before.right > gap:
                parts.append(Piece([], self.bold, self.line))
            parts[-1].words.append(word)
        return parts


@dataclass(eq=False)
class Row:
    """`drawn` holds the places of its lines in the order that the file draws them."""

    pieces: list[Piece]
    bottom: float
    size: float
    drawn: list[int]

    @property
    def left(self) -> float:
        return self.pieces[0].left

    @property
    def right(self) -> float:
        return self.pieces[-1].right

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def bold(self) -> bool:
        return all(piece.bold for piece in self.pieces)

    @cached_property
    def is_split(self) -> bool:
        """Whether it has several cells. A bullet or clause number before a text is none."""
        if len(self.pieces) != 2 or self.pieces[1].is_figure:
            return len(self.pieces) > 1
        first = self.pieces[0].text
        return not (MARKER.fullmatch(first) or _CLAUSE.fullmatch(first))

    @property
    def whole(self) -> Piece:
        words = [word for piece in self.pieces for word in piece.words]
        return Piece(words, self.bold, self.pieces[0].line)

    def is_drawn_within(self, rows: Iterable["Row"]) -> bool:
        """Whether it is drawn before the last line of `rows` above it.

        Files draw a cell whole before the next, so they go back up only within one table row.
        """
        return any(min(self.drawn) < max(row.drawn) for row in rows)

    def drop_to(self, below: "Row") -> float:
        """The distance between the baselines, in ems."""
        return (self.bottom - below.bottom) / max(self.size, below.size, 1)


def rows_of(lines: list[tuple[int, Line]]) -> list[Row]:
    """From the top down, whatever the order of drawing."""
    justified = {
        index
        for (a, upper), (b, lower) in pairwise(lines)
        if abs(upper.right - lower.right) < 1
        and abs(upper.left - lower.left) < upper.size * 2
        and min(len(upper.words), len(lower.words)) > 2
        and max(_gaps(upper.words) + _gaps(lower.words)) < upper.size * 2.5
        for index in (a, b)
    }
    groups: list[list[tuple[int, Line]]] = []
    for entry in sorted(lines, key=lambda entry: -entry[1].bottom):
        top = groups[-1][0][1] if groups else None
        if top and top.bottom - entry[1].bottom < 0.4 * min(top.size, entry[1].size):
            groups[-1].append(entry)
        else:
            groups.append([entry])
    spaces = [
        (line.words[1].left - line.words[0].right) / max(line.size, 1)
        for group in groups
        for _, line in group
        if len(line.words) > 3
    ]
    # A typewriter's space is as wide as other types' narrow gap.
    is_typed = median([space for space in spaces if space < 0.7] or [0]) > 0.55
    rows = [_row(group, 0.8 if is_typed else NARROW_GAP, justified) for group in groups]
    return [row for row in rows if row.pieces]


def _row(group: list[tuple[int, Line]], narrow: float, justified: set[int]) -> Row:
    main = max((line for _, line in group), key=lambda line: len(line.words))
    size = main.size
    parts = sorted(
        (part for entry in group for part in _parts(*entry, narrow, entry[0] in justified)),
        key=lambda part: part.left,
    )
    pieces: list[Piece] = []
    for part in parts:
        # Files draw the words of one cell apart, too.
        is_next = pieces and abs(part.line - pieces[-1].line) <= 1
        if is_next and part.left - pieces[-1].right < size * narrow * 0.8:
            pieces[-1].words += part.words
            pieces[-1].bold &= part.bold
            pieces[-1].line = part.line
        else:
            pieces.append(part)
    if len(pieces) > 1 or (pieces and is_figure(pieces[0].words[-1].text)):
        pieces = _with_figures_whole(pieces, size * narrow)
    return Row(pieces, main.bottom, size, [index for index, _ in group])


def _parts(index: int, line: Line, narrow: float, is_flush: bool) -> list[Piece]:
    words = line.words
    if ".." in line.text or ". ." in line.text or "…" in line.text:
        words = list(_without_leaders(words))
    gaps = _gaps(words)
    wide = line.size * max(_WIDE_GAP, narrow * 1.25)
    if not words or max(gaps, default=0) <= wide:
        return [Piece(list(words), line.bold, index)] if words else []
    # Justified text stretches all of its spaces alike.
    if is_flush and len(gaps) > 1 and max(gaps) < min(gaps) * 1.25:
        is_text = sum(word.text[0].islower() for word in words) * 2 >= len(words)
        wide = max(gaps) if is_text else wide
    return Piece(words, line.bold, index).split(wide)


def _gaps(words: list[Word]) -> list[float]:
    return [word.left - before.right for before, word in pairwise(words)]


def _without_leaders(words: list[Word]) -> Iterable[Word]:
    """The dots that lead the eye to a figure are a gap."""
    dots = [not word.text.strip(".·…") for word in words]
    for index, word in enumerate(words):
        if dots[index]:
            if sum(dots[max(0, index - 4) : index + 5]) < 5 and not _LEADER.match(word.text):
                yield word
        elif leader := _LEADER.search(word.text):
            before, after = word.text[: leader.start()], word.text[leader.end() :]
            letter = min((word.right - word.left) / len(word.text) * 2, 6)
            yield from [Word(before, word.left, word.left + letter * len(before))] * bool(before)
            yield from [Word(after, word.right - letter * len(after), word.right)] * bool(after)
        else:
            yield word


def _with_figures_whole(pieces: list[Piece], narrow: float) -> list[Piece]:
    """Join a figure to the signs that are set apart from it, and part it from its neighbours."""
    words = _with_signs_joined(
        [(part, piece) for piece in pieces for word in piece.words for part in _unglued(word)],
        narrow,
    )
    figures = [is_figure(word.text) for word, _ in words] + [False]
    result: list[Piece] = []
    for at, (word, piece) in enumerate(words):
        follows = at > 0 and words[at - 1][1] is piece
        if follows and figures[at]:
            before = words[at - 1][0]
            if word.left - before.right > narrow:
                follows = not (figures[at - 1] or figures[at + 1])
            elif figures[at - 1] and piece is not pieces[0]:
                # Only the groups of "1 250" and the ends of "15 - 44" stand this close in a cell.
                follows = bool(_ONE_CELL.search(f"{before.text} {word.text}"))
        if follows:
            result[-1].words.append(word)
        else:
            result.append(Piece([word], piece.bold, piece.line))
    return result


def _unglued(word: Word) -> list[Word]:
    """The next column's dollar sign can touch a figure."""
    if len(word.text) < 2 or word.text[-1] != "$" or not is_figure(word.text[:-1]):
        return [word]
    cut = word.right - (word.right - word.left) / len(word.text)
    return [Word(word.text[:-1], word.left, cut), Word("$", word.right, word.right)]


def _with_signs_joined(words: list[tuple[Word, Piece]], narrow: float) -> list[tuple[Word, Piece]]:
    joined: list[tuple[Word, Piece]] = []
    for word, piece in words:
        last, home = joined[-1] if joined else (Word("", 0, 0), piece)
        gap = word.left - last.right
        closes = (gap < narrow * 6 and _CLOSES_FIGURE.fullmatch(word.text)) or (
            gap < narrow and word.text in ("€", "£")
        )
        if _OPENS_FIGURE.fullmatch(last.text) and (
            word.text == "(" or _FIGURE.fullmatch(word.text)
        ):
            # A sign belongs to its figure's cell, however close it is to the cell before.
            text = last.text + " " * last.text[-1].isalpha() + word.text
            joined[-1] = Word(text, last.left, word.right), piece
        elif closes and _FIGURE.fullmatch(last.text):
            text = last.text + " " * word.text[0].isalpha() + word.text
            joined[-1] = Word(text, last.left, word.right), home
        else:
            joined.append((word, piece))
    return joined


class Rules:
    """A page's level lines, with those that touch made one."""

    def __init__(self, rules: list[Rule]) -> None:
        self._drawn = rules

    @cached_property
    def _whole(self) -> list[Rule]:
        whole: list[Rule] = []
        for rule in sorted(self._drawn, key=lambda rule: (round(rule.height), rule.left)):
            last = whole[-1] if whole else None
            if (
                last
                and abs(last.height - rule.height) < 1
                and last.left <= rule.left < last.right + 1
            ):
                whole[-1] = last._replace(right=max(last.right, rule.right))
            else:
                whole.append(rule)
        return sorted(whole, key=lambda rule: rule.height)

    def between(self, top: float, bottom: float, across: float) -> list[Rule]:
        """Those between two heights that pass the place `across`."""
        first = bisect_left(self._whole, bottom, key=lambda rule: rule.height)
        last = bisect_right(self._whole, top, key=lambda rule: rule.height)
        return [rule for rule in self._whole[first:last] if rule.left <= across <= rule.right]

    def under(self, piece: Piece, row: Row, below: Row) -> Rule | None:
        """The border below a piece. An underline is no longer than its words, and is none."""
        found = self.between(
            row.bottom + row.size * 0.35, below.bottom + below.size * 0.6, piece.middle
        )
        widest = max(found, key=lambda rule: rule.right - rule.left, default=None)
        is_border = widest and widest.right - widest.left > piece.right - piece.left + 2
        return widest if is_border else None
