"""Where a PPT file's text boxes stand, and which make a table. The library gives only their text.

The layout of the records is that of Microsoft's specifications [MS-PPT] and [MS-ODRAW].
"""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from olefile import OleFileIO

from core.documents.readers.flow import Cell, Grid, Part
from core.documents.readers.slide_order import Box, Placed, as_seen

_DOCUMENT, _SLIDE, _OBJECTS, _TEXT_BOX = 1000, 1006, 1033, 0xF00D
_DRAWING, _DRAWN, _GROUP, _SHAPE = 1036, 0xF002, 0xF003, 0xF004
_INNER_ANCHOR, _ANCHOR, _MORE_OPTIONS = 0xF00F, 0xF010, 0xF122
_EMBEDDED = 4044
_TEXTS = {4000: "utf-16-le", 4008: "latin-1"}
_IS_TABLE = 0x39F


class _Shape(NamedTuple):
    """`key` is its text without white space. A group has none, and `members` instead."""

    box: Box | None
    key: str
    members: list["_Shape"]
    is_table: bool


# The parts that each shape holds, by its `id`.
_Owned = dict[int, list[Part]]


class Layout:
    def __init__(self, data: bytes) -> None:
        self._slides: dict[str, list[list[_Shape]]] = defaultdict(list)
        self.has_objects = False
        with suppress(OSError, struct.error), OleFileIO(io.BytesIO(data)) as container:
            stream = memoryview(container.openstream("PowerPoint Document").read())
            for document in _found(stream, _DOCUMENT):
                self.has_objects = any(_found(document, _OBJECTS, _EMBEDDED))
            for slide in _found(stream, _SLIDE):
                shapes = [s for g in _found(slide, _DRAWING, _DRAWN, _GROUP) for s in _members(g)]
                for key in {shape.key for shape in _with_text(shapes)}:
                    # A file may still hold earlier saves of a slide, before the last.
                    self._slides[key].insert(0, shapes)

    def as_seen(self, pieces: list[tuple[str, list[Part]]]) -> list[Part] | None:
        """A slide's parts, given with their stored text. None if the place of some is unknown."""
        keys = [_key(text) for text, _ in pieces]
        for first in accumulate(keys):
            for shapes in self._slides.get(first, ()):
                if (owned := _shared_out(keys, [parts for _, parts in pieces], shapes)) is not None:
                    return _in_order(shapes, owned)
        return None


def _key(text: str) -> str:
    return "".join(text.split())


def _with_text(shapes: list[_Shape]) -> Iterator[_Shape]:
    for shape in shapes:
        yield from [shape] if shape.key else _with_text(shape.members)


def _shared_out(keys: list[str], pieces: list[list[Part]], shapes: list[_Shape]) -> _Owned | None:
    """Pieces and shapes come in the same order, but a footer's shape has no piece."""
    owned: _Owned = {}
    start = 0
    for shape in _with_text(shapes):
        text, end = "", start
        while end < len(keys) and shape.key.startswith(text + keys[end]):
            text, end = text + keys[end], end + 1
        if text == shape.key and shape.box:
            owned[id(shape)] = [part for piece in pieces[start:end] for part in piece]
            start = end
    return owned if start == len(keys) else None


def _in_order(shapes: list[_Shape], owned: _Owned) -> list[Part]:
    placed = []
    for shape in shapes:
        parts = owned.get(id(shape)) or _in_order(shape.members, owned)
        if shape.is_table and parts and not any(isinstance(part, Grid) for part in parts):
            parts = [_grid(shape.members, owned)]
        if parts:
            placed.append(Placed(parts, shape.box or Box(0, 0, 0, 0), len(shape.key)))
    return [part for parts in as_seen(placed) for part in parts]


def _grid(members: list[_Shape], owned: _Owned) -> Grid:
    """A table is a group of boxes. Its borders are members too, with no width or no height."""
    boxes = [(s.box, owned.get(id(s), [])) for s in members if s.box and s.box.width * s.box.height]
    lefts = sorted({box.left for box, _ in boxes})
    rows = []
    for top in sorted({box.top for box, _ in boxes}):
        cells = {
            box.left: Cell(
                parts if box.top == top else [],
                sum(box.left <= left < box.left + box.width - 1 for left in lefts),
                continues=box.top < top,
            )
            for box, parts in boxes
            if box.top <= top < box.top + box.height - 1
        }
        rows.append([cells[left] for left in sorted(cells)])
    return Grid(rows)


def _records(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    while len(data) >= 8:
        kind, length = struct.unpack_from("<2xHI", data)
        yield kind, data[8 : 8 + length]
        data = data[8 + length :]


def _found(data: memoryview, kind: int, *below: int) -> Iterator[memoryview]:
    """The records down a path of kinds."""
    for own, body in _records(data):
        if own == kind:
            yield from _found(body, *below) if below else [body]


def _members(group: memoryview) -> list[_Shape]:
    """The first shape in a group describes the group itself."""
    return [
        _shape(body)
        if kind == _SHAPE
        else _shape(next(_found(body, _SHAPE), body[:0]))._replace(members=_members(body))
        for kind, body in list(_records(group))[1:]
        if kind in (_SHAPE, _GROUP)
    ]


def _shape(data: memoryview) -> _Shape:
    records, box = dict(_records(data)), None
    if anchor := records.get(_INNER_ANCHOR):
        left, top, right, bottom = struct.unpack_from("<4i", anchor)
    elif anchor := records.get(_ANCHOR):
        top, left, right, bottom = struct.unpack_from("<4h" if len(anchor) < 16 else "<4i", anchor)
    if anchor:
        box = Box(left, top, right - left, bottom - top)
    texts = (
        bytes(body).decode(_TEXTS[kind], "replace")
        for kind, body in _records(records.get(_TEXT_BOX, data[:0]))
        if kind in _TEXTS
    )
    options = records.get(_MORE_OPTIONS, data[:0])
    is_table = (_IS_TABLE, 1) in (
        (name, value & 1)
        for name, value in struct.iter_unpack("<HI", options[: len(options) // 6 * 6])
    )
    return _Shape(box, _key("".join(texts)), [], is_table)
