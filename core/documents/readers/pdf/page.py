"""What is printed on a page, and where. Places are in points, upwards from the bottom."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

MARKER = re.compile(r"[•◦▪●○■–*\-\uf0a7\uf0b7]|\(?(?:\d{1,3}|[a-z])[.)]")
_CELL_GAP = 1.2


@dataclass(slots=True)
class Word:
    """A word, or a run of words whose own places are unknown or that reads from right to left.

    A hyphen that ends a line is written U+FFFE, as PDFium does.
    """

    text: str
    left: float
    right: float


@dataclass
class Line:
    """Words on one baseline that the file draws one after another, from left to right."""

    words: list[Word]
    bottom: float
    size: float
    bold: bool

    @cached_property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])

    @cached_property
    def cells(self) -> list[Word]:
        """Its runs of words with no wide gap in them."""
        cells: list[Word] = []
        for word in self.words:
            if cells and (
                word.left - cells[-1].right <= self.size * _CELL_GAP
                or MARKER.fullmatch(cells[-1].text)
            ):
                cells[-1].text += f" {word.text}"
                cells[-1].right = max(cells[-1].right, word.right)
            else:
                cells.append(Word(word.text, word.left, word.right))
        return cells

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right


class Rule(NamedTuple):
    """A thin level line that is drawn on the page."""

    left: float
    right: float
    height: float


@dataclass
class Page:
    number: int
    bottom: float
    top: float
    lines: list[Line]
    is_scan: bool = False
    rules: list[Rule] = field(default_factory=list)
    # Text that has no place among the lines, such as a reviewer's comment. It follows the page.
    remarks: list[str] = field(default_factory=list)


def listed(numbers: list[int]) -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    ranges = ", ".join("–".join(map(str, run)) for run in runs)
    return f"page {ranges}" if len(numbers) == 1 else f"pages {ranges}"
