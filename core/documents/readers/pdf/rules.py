"""The thin level lines that a page draws, which rule its tables or strike out its text."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.readers.pdf import native
from core.documents.readers.pdf.characters import Characters
from core.documents.readers.pdf.native import Box, Flags, Indexes
from core.documents.readers.pdf.page import Rule
from core.documents.readers.pdf.view import View

_THICKEST = 3.5
# A path with more is a chart or a picture.
_MOST_SEGMENTS = 1000
_DEEPEST_FORM = 15


def rules_of(page: pdfium.PdfPage, turn: int) -> list[Rule]:
    drawn = native.objects_of(page)
    return [
        Rule(left, right, (top + bottom) / 2)
        for left, bottom, right, top in (native.upright(box, turn) for box in _thin(drawn, 0))
        if right - left > top - bottom
    ]


def _thin(objects: list[Any], depth: int) -> Iterator[Box]:
    for drawn, kind in zip(objects, map(native.object_type, objects), strict=True):
        if kind == pdfium_c.FPDF_PAGEOBJ_TEXT:
            continue
        if kind != pdfium_c.FPDF_PAGEOBJ_FORM:
            if _is_thin(box := native.bounds(drawn)):
                yield box
            elif kind == pdfium_c.FPDF_PAGEOBJ_PATH:
                yield from _thin_parts(drawn)
        elif depth < _DEEPEST_FORM:
            count, matrix = pdfium_c.FPDFFormObj_CountObjects(drawn), _matrix(drawn)
            inside = list(map(native.form_object, repeat(drawn), range(count)))
            yield from filter(_is_thin, (matrix.on_rect(*box) for box in _thin(inside, depth + 1)))


def _is_thin(box: Box) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) < _THICKEST


def _matrix(drawn: Any) -> pdfium.PdfMatrix:
    matrix = pdfium_c.FS_MATRIX()
    pdfium_c.FPDFPageObj_GetMatrix(drawn, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _thin_parts(path: Any) -> Iterator[Box]:
    """A frame has two rules, and one path may hold a table's whole grid."""
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium_c.FPDFPath_GetDrawMode(path, fill, is_stroked)
    count = pdfium_c.FPDFPath_CountSegments(path)
    if count > _MOST_SEGMENTS or (count <= 5 and not is_stroked):
        return
    matrix, x, y = _matrix(path), ctypes.c_float(), ctypes.c_float()
    shapes: list[list[tuple[float, float]]] = [[]]
    for index in range(count):
        segment = pdfium_c.FPDFPath_GetPathSegment(path, index)
        kind = pdfium_c.FPDFPathSegment_GetType(segment)
        if kind == pdfium_c.FPDF_SEGMENT_BEZIERTO:
            return
        if kind == pdfium_c.FPDF_SEGMENT_MOVETO:
            shapes.append([])
        pdfium_c.FPDFPathSegment_GetPoint(segment, x, y)
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for shape in filter(None, shapes):
        for points in pairwise(shape) if is_stroked else [shape]:
            xs, ys = zip(*points, strict=True)
            narrow, wide = sorted((max(xs) - min(xs), max(ys) - min(ys)))
            if narrow < (0.5 if is_stroked else _THICKEST) and wide > _THICKEST * 2:
                yield min(xs), min(ys), max(xs), max(ys)


def struck_out(rules: list[Rule], strikes: list[Rule], view: View, found: Characters) -> Flags:
    """`rules` strike out only text that they fit; a reviewer's `strikes` all that they cross."""
    struck, lines = np.zeros(len(found), bool), rules + strikes
    if not lines:
        return struck
    waists = found.baseline + found.size * 0.3
    order, heights = np.argsort(waists), np.array([line.height for line in lines])
    reach = np.median(found.size) * 0.25
    lows, highs = (np.searchsorted(waists[order], heights + side) for side in (-reach, reach))
    for number in np.flatnonzero(highs > lows).tolist():
        line, near = lines[number], order[lows[number] : highs[number]]
        middle = (found.left[near] + found.right[near]) / 2
        rise = (line.height - found.baseline[near]) / found.size[near]
        near = near[(line.left < middle) & (middle < line.right) & (rise > 0.14) & (rise < 0.5)]
        if len(near) and (
            number >= len(rules) or (_fits(line, found, near) and view.shows_strike(line))
        ):
            struck[near] = True
    return struck & ~found.aslant


def _fits(rule: Rule, found: Characters, crossed: Indexes) -> bool:
    """A chart's grid line or a table's rule may cross text too, but does not end with it."""
    lefts, rights, size = found.left[crossed], found.right[crossed], found.size[crossed[0]]
    return bool(
        -size * 0.25 < lefts.min() - rule.left < size * 0.8
        and -size * 0.25 < rule.right - rights.max() < size * 0.8
        and (rights - lefts).sum() > (rule.right - rule.left) * 0.3
    )
