"""A laid-out paper. It holds text and structure, never markup, so writers escape all of it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["", "muted", "accent", "success", "warning", "error"]

COLOURS: dict[Tone, str] = {
    "muted": "5f6764",
    "accent": "0f6b62",
    "success": "1c6e3d",
    "warning": "85520a",
    "error": "ab2a22",
}

_LINE_END = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def writable(text: str) -> str:
    """`text` without what XML and UTF-8 cannot hold, or a terminal would obey."""
    return _UNWRITABLE.sub("\ufffd", _LINE_END.sub("\n", text))


def one_line(text: str) -> str:
    return " ".join(writable(text).split())


@dataclass
class Span:
    """Text in one style. `url` is a web address; `target` is an anchor in the same paper."""

    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    highlit: bool = False
    tone: Tone = ""
    url: str = ""
    target: str = ""
    # Our own "[1]", which a source's text cannot forge.
    bracketed: bool = False

    def __post_init__(self) -> None:
        self.text = writable(self.text)


@dataclass
class Line:
    """A paragraph or a cell, or with `level` a heading. A newline in a span breaks the line.

    A cell lies `across` that many columns, and a figure is set to the end of its column.
    """

    spans: list[Span]
    level: int = 0
    anchor: str = ""
    small: bool = False
    keep_with_next: bool = False
    across: int = 1
    is_figure: bool = False
    rtl: bool = field(init=False)
    kind: str = field(default="line", init=False)

    def __post_init__(self) -> None:
        directions = map(unicodedata.bidirectional, self.text)
        self.rtl = next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass
class Listing:
    """Numbered from `start`, or bulleted."""

    items: list[list["Block"]]
    start: int | None = None
    kind: str = field(default="listing", init=False)


@dataclass
class Quote:
    blocks: list["Block"]
    kind: str = field(default="quote", init=False)


@dataclass
class Code:
    text: str
    language: str = ""
    kind: str = field(default="code", init=False)

    def __post_init__(self) -> None:
        self.text = writable(self.text)


@dataclass
class Table:
    """The first `head` rows are the head. `widths` are the columns' shares, for paged formats."""

    rows: list[list[Line]]
    head: int = 1
    rtl: bool = False
    widths: list[float] = field(init=False)
    kind: str = field(default="table", init=False)

    def __post_init__(self) -> None:
        longest = [
            max((len(cell.text) for cell in cells if cell.across == 1), default=0)
            for cells in zip(*map(by_column, self.rows), strict=True)
        ]
        # Long cells wrap, so they need far less than their share of the characters.
        needs = [min(length + 3, 9 + length**0.75, 45) for length in longest]
        self.widths = [need / sum(needs) for need in needs]


def by_column(row: list[Line]) -> list[Line]:
    """A cell once for each column that it lies across."""
    return [cell for cell in row for _ in range(cell.across)]


@dataclass
class Rule:
    kind: str = field(default="rule", init=False)


Block = Line | Listing | Quote | Code | Table | Rule


@dataclass
class Sheet:
    title: str
    blocks: list[Block]


def texts_in(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Line() | Code():
                yield block.text
            case Quote():
                yield from texts_in(block.blocks)
            case Listing():
                yield from texts_in(each for item in block.items for each in item)
            case Table():
                yield from texts_in(cell for row in block.rows for cell in row)
