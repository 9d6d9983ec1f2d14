"""Cuts a document into passages along its headings, pages, paragraphs and sentences."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from core.documents.document import CELL_BREAK, Block, Document
from core.documents.sentences import sentence_spans
from core.errors import BadInput

if TYPE_CHECKING:
    from core.types import Passage

# What a cut costs by what it parts, where one more passage costs 1.
_BETWEEN_BLOCKS = 0.0
_AFTER_LEAD_IN = 0.3
_INSIDE_BLOCK = 0.3
_INSIDE_SENTENCE = 0.6
_AFTER_HEADING = 5.0


class _Unit(NamedTuple):
    """A stretch of a section's text that is never cut."""

    start: int
    end: int
    cut_cost: float
    is_sentence: bool


def split_passages(document: Document, size: int, overlap: int) -> list["Passage"]:
    """Passages of at most `size` characters, none of which crosses a heading or a page.

    Each opens with as many whole sentences of the one before as fit in `overlap` characters.
    """
    # Reader processes import this package, and would start twice as slowly with pydantic.
    from core.types import Passage

    if size < 1 or not 0 <= overlap < size:
        raise BadInput("The passage size must be positive, and larger than the overlap.")
    passages = []
    for section in _sections(document.blocks):
        text = "\n".join(block.text for block in section)
        heading = " > ".join(section[-1].heading)
        spans = (
            [(0, len(text))] if len(text) <= size else _cut(_units(section, size), size, overlap)
        )
        passages += [
            Passage(text=text[start:end], page=section[-1].page, heading=heading)
            for start, end in spans
        ]
    return passages


def _sections(blocks: list[Block]) -> Iterator[list[Block]]:
    """Runs of blocks under one heading on one page. Headings go with the text that follows."""
    section: list[Block] = []
    for block in blocks:
        if not block.text.strip():
            continue
        if section and _opens_section(block, section[-1]):
            yield section
            section = []
        section.append(block)
    if section:
        yield section


def _opens_section(block: Block, previous: Block) -> bool:
    if previous.kind == "heading":
        return block.kind == "heading" and block.page != previous.page
    return block.kind == "heading" or (block.page, block.heading) != (
        previous.page,
        previous.heading,
    )


def _units(section: list[Block], size: int) -> list[_Unit]:
    units = []
    offset = 0
    for block in section:
        for start, end in _spans(block, size):
            if end - start <= size:
                is_sentence = block.kind == "prose"
                units.append(_Unit(offset + start, offset + end, _INSIDE_BLOCK, is_sentence))
            else:
                units += [
                    _Unit(offset + first, offset + last, _INSIDE_SENTENCE, False)
                    for first, last in _pieces(block.text, start, end, size)
                ]
        cost = _AFTER_LEAD_IN if block.text.endswith(":") else _BETWEEN_BLOCKS
        units[-1] = units[-1]._replace(cut_cost=_AFTER_HEADING if block.kind == "heading" else cost)
        offset += len(block.text) + 1
    return units


def _spans(block: Block, size: int) -> list[tuple[int, int]]:
    if block.kind == "code":
        return [line.span() for line in re.finditer(r".+", block.text) if line[0].strip()]
    if block.kind != "prose" and len(block.text) <= size:
        return [(0, len(block.text))]
    if block.kind == "row":
        return list(_cell_spans(block.text, size))
    return sentence_spans(block.text)


def _cell_spans(row: str, size: int) -> Iterator[tuple[int, int]]:
    """A row too long for a passage is cut between cells, so that a value keeps its name."""
    offset = 0
    for cell in row.split(CELL_BREAK):
        spans = [(0, len(cell))] if 0 < len(cell) <= size else sentence_spans(cell)
        yield from ((offset + start, offset + end) for start, end in spans)
        offset += len(cell) + len(CELL_BREAK)


def _pieces(text: str, start: int, end: int, size: int) -> list[tuple[int, int]]:
    """A sentence too long for a passage, as runs of words; only a longer word is cut."""
    run = size // 8
    pattern = re.compile(
        rf"\S(?:.{{0,{run}}}\S)?(?!\S)|\S{{1,{size}}}+(?!\S)|\S{{1,{max(run, 1)}}}"
        if run
        else rf"\S{{1,{size}}}"
    )
    return [piece.span() for piece in pattern.finditer(text, start, end)]


def _cut(units: list[_Unit], size: int, overlap: int) -> list[tuple[int, int]]:
    """The cheapest cuts. Unused room costs its square, which evens out the passages' lengths."""
    openings = [_opening(units, index, overlap) for index in range(len(units))]
    # For each count of units: the least cost, and the first new unit and start of the last passage.
    best = [(0.0, 0, 0)]
    for last, unit in enumerate(units):
        choice = (math.inf, 0, 0)
        for first in range(last, -1, -1):
            fresh = unit.end - units[first].start
            if fresh > size:
                break
            start, cost = openings[first], best[first][0] + 1 + 2 * (1 - fresh / size) ** 2
            if unit.end - start > size:
                # Going without the overlap is a last resort, for a sentence that needs the room.
                start, cost = units[first].start, cost + _AFTER_HEADING
            if cost < choice[0]:
                choice = (cost, first, start)
        cut_cost = unit.cut_cost if last + 1 < len(units) else 0
        best.append((choice[0] + cut_cost, choice[1], choice[2]))
    spans = []
    count = len(units)
    while count:
        _, first, start = best[count]
        spans.append((start, units[count - 1].end))
        count = first
    return spans[::-1]


def _opening(units: list[_Unit], first: int, overlap: int) -> int:
    """Where a passage starts if `units[first]` is the first thing new in it."""
    index = first
    while (
        index > 1
        and units[index - 1].is_sentence
        and units[first - 1].end - units[index - 1].start <= overlap
    ):
        index -= 1
    return units[index].start
