"""A document's opening, as lines: where it says what it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from core.documents.document import Block

_PAGES = 3
_BLOCKS = 120
_COVER_LINES = 30
_LONGEST_LINE = 1500
_LONGEST_DISPLAY_LINE = 220
_RULE = re.compile(r"_{3,}|\n")
_ABBREVIATED = re.compile(r"(?i)\b(?:inc|ltd|corp|co|[a-z]\.[a-z])\.$")
_FORM_LINES = 12
_FORM = re.compile(
    r"(?:^|\d )((?i:form|schedule(?= \d+[a-z]))) "
    r"((?=\S*\d)[A-Z\d]{1,5}(?:[-–‑/][A-Z\d]{1,4}){0,2})$"
)
_ABSTRACT = re.compile(r"(?i:abstract)(?:$|[.:—]| [A-Z])")
_SALUTATION = re.compile(
    r"(?:Dear|Sehr geehrte[rs]?|Liebe[rs]?|Chère?s?|Cher|Estimad[oa]s?|Geachte|To whom it)\b"
)


@dataclass(frozen=True)
class Line:
    text: str
    is_heading: bool = False
    in_table: bool = False
    depth: int = 0

    @property
    def is_display(self) -> bool:
        """Set apart, as on a title page, and not a sentence or a table's cell."""
        if self.in_table or len(self.text) > _LONGEST_DISPLAY_LINE:
            return False
        return self.is_heading or self.text[-1] not in ".!?;,。" or is_abbreviated(self.text)


@dataclass(frozen=True)
class Cover:
    """`lines` are those at the top of the first page, and `text` is that of the first pages."""

    lines: list[Line]
    text: str

    @property
    def display(self) -> list[str]:
        return [line.text for line in self.lines if line.is_display]

    @property
    def form(self) -> str:
        """The name of the official form that it fills in, such as "10-K" or "Form 990"."""
        for text in self.display[:_FORM_LINES]:
            if found := _FORM.search(text):
                is_known_by_code = found[1].lower() == "form" and "-" in found[2]
                return found[2] if is_known_by_code else f"{found[1].title()} {found[2]}"
        return ""

    @property
    def is_paper(self) -> bool:
        return any(_ABSTRACT.match(line.text) for line in self.lines)

    @property
    def is_letter(self) -> bool:
        return any(_SALUTATION.match(line.text) for line in self.lines)


def is_abbreviated(text: str) -> bool:
    return bool(_ABBREVIATED.search(text[-8:]))


def cover_of(blocks: Sequence[Block]) -> Cover:
    first = blocks[0].page or 0
    opening = list(takewhile(lambda b: (b.page or 0) < first + _PAGES, blocks[:_BLOCKS]))
    on_first = [block for block in opening if (block.page or 0) == first]
    # A first page may hold no more than a logo's word or a stamp.
    is_blank = sum(len(block.text) for block in on_first) < 12
    lines = list(islice(_lines(opening if is_blank else on_first), _COVER_LINES))
    return Cover(lines, "\n".join(block.text[:_LONGEST_LINE] for block in opening))


def _lines(blocks: Sequence[Block]) -> Iterator[Line]:
    table = None
    for block in blocks:
        if block.kind == "code":
            continue
        pieces = block.cells or (block.text,)
        if block.table and block.table is not table:
            pieces = (*block.table.columns, *pieces)
        table = block.table
        # A form's layout is often a table, whose rows of one cell are just lines.
        in_table = sum(map(bool, pieces)) > 1 or bool(table and table.columns)
        for piece in pieces:
            for text in filter(None, map(str.strip, _RULE.split(piece[:_LONGEST_LINE]))):
                yield Line(text, block.kind == "heading", in_table, len(block.heading))
