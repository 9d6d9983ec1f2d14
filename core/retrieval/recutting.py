"""Cuts a stored document into passages of another size, without reading its file again.

That file may be gone, need a password or take minutes of OCR. The stored text has a block on each
line, and the old passages say under which heading and on which page each part of it stands.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from core.documents import Block, Document, split_passages
from core.documents.document import Kind
from core.tables import CELL_BREAK
from core.types import Passage

# Headings with nothing under them join the section that follows.
_MOST_OPENING_HEADINGS = 8


def recut(text: str, passages: Sequence[Passage], size: int, overlap: int) -> list[Passage]:
    starts = _starts(text, passages)
    runs = groupby(zip(starts, passages, strict=True), lambda p: (p[1].page, p[1].heading))
    sections = [next(run) for _, run in runs]
    edges = [0, *(start for start, _ in sections[1:]), len(text)]
    blocks = [
        block
        for (_, first), (start, end) in zip(sections, pairwise(edges), strict=False)
        for block in _blocks(text[start:end].strip("\n"), first)
    ]
    return split_passages(Document(blocks=blocks), size, overlap)


def _starts(text: str, passages: Sequence[Passage]) -> list[int]:
    """A passage may overlap the one before only within a section, and always ends after it."""
    starts, start, end, section = [], 0, 0, None
    for passage in passages:
        earliest = end
        if section == (section := (passage.page, passage.heading)):
            earliest = max(start + 1, end - len(passage.text) + 1)
        found = text.find(passage.text, earliest)
        start, end = (end, end) if found < 0 else (found, found + len(passage.text))
        starts.append(start)
    return starts


def _blocks(text: str, place: Passage) -> Iterator[Block]:
    path, pieces = tuple(filter(None, place.heading.split(" > "))), _pieces(text)
    opening = pieces[:_MOST_OPENING_HEADINGS]
    headings = opening.index(path[-1]) + 1 if path and path[-1] in opening else 0
    for index, piece in enumerate(pieces):
        kind: Kind = "prose"
        if index < headings or path[-1:] == (piece,):
            kind = "heading"
        elif "\n" in piece or piece[:1].isspace():
            kind = "code"
        elif CELL_BREAK in piece:
            kind = "row"
        yield Block(piece, place.page, path, kind)


def _pieces(text: str) -> list[str]:
    """Lines, but only code has blank or indented ones, and those stay with their neighbours."""
    pieces: list[list[str]] = []
    for line in text.split("\n"):
        if pieces and not (line[:1].strip() and pieces[-1][-1][:1].strip()):
            pieces[-1].append(line)
        else:
            pieces.append([line])
    return ["\n".join(lines) for lines in pieces]
