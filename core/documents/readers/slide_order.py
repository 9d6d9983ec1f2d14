"""Puts a slide's shapes in the order that the eye takes them. A file has them as they were made."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

Shape = TypeVar("Shape")

# Boxes are drawn larger than their text, so neighbours often overlap a little.
_SLACK = 0.15
_LONGEST_LABEL = 60


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Placed(NamedTuple, Generic[Shape]):
    """`length` counts the characters of its text."""

    shape: Shape
    box: Box
    length: int


def as_seen(shapes: Sequence[Placed[Shape]]) -> list[Shape]:
    """Top to bottom, but down each column where the shapes stand in columns."""
    if len(shapes) < 2:
        return [each.shape for each in shapes]
    rows, columns = _cut(shapes, 1), _cut(shapes, 0)
    if len(columns) > 1 and (len(rows) == 1 or _reads_downwards(rows, columns)):
        parts = columns
    elif len(columns) > 1:
        parts = rows
    elif len(rows) > 1:
        parts = _blocks(rows)
    else:
        return [each.shape for each in sorted(shapes, key=lambda e: (e.box.top, e.box.left))]
    return [shape for part in parts for shape in as_seen(part)]


def _cut(shapes: Sequence[Placed[Shape]], axis: int) -> list[list[Placed[Shape]]]:
    """The groups that a clear line parts: columns along axis 0, rows along axis 1."""

    def extent(each: Placed[Shape]) -> tuple[float, float]:
        start, size = each.box[axis], each.box[axis + 2]
        return start + size * _SLACK, start + size * (1 - _SLACK)

    groups: list[list[Placed[Shape]]] = []
    reach = float("-inf")
    for each in sorted(shapes, key=extent):
        start, end = extent(each)
        if start > reach:
            groups.append([])
        groups[-1].append(each)
        reach = max(reach, end)
    return groups


def _reads_downwards(rows: list[list[Placed[Shape]]], columns: list[list[Placed[Shape]]]) -> bool:
    """Cards side by side read downwards, and a list of labels with their values across."""
    is_grid = all(len(row) == len(columns) for row in rows)
    has_long_labels = any(each.length > _LONGEST_LABEL for each in columns[0])
    if not is_grid or has_long_labels or len(columns) > len(rows):
        return True
    if len(columns) < len(rows):
        return False
    first, beside, below = rows[0][0].box, columns[1][0].box, rows[1][0].box
    return below.top - first.top - first.height < beside.left - columns[0][0].box.left - first.width


def _blocks(rows: list[list[Placed[Shape]]]) -> list[list[Placed[Shape]]]:
    """Rows that share their columns belong together, under a line that spans them all."""
    blocks = [rows[0]]
    for row in rows[1:]:
        count = len(_cut(row, 0))
        if 1 < count == len(_cut(blocks[-1], 0)) == len(_cut(blocks[-1] + row, 0)):
            blocks[-1] = blocks[-1] + row
        else:
            blocks.append(row)
    return blocks
