"""The thin level lines that a page draws, which rule its tables or strike out its text."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.readers.pdf import native
from core.documents.readers.pdf.native import Box
from core.documents.readers.pdf.page import Rule

_THICKEST = 3.5
# A path with more is a chart or a picture.
_MOST_SEGMENTS = 1000
_DEEPEST_FORM = 15


def rules_of(page: pdfium.PdfPage, turn: int) -> list[Rule]:
    count = pdfium_c.FPDFPage_CountObjects(page)
    drawn = list(map(native.page_object, repeat(page.raw), range(count)))
    return [
        Rule(left, right, (top + bottom) / 2)
        for left, bottom, right, top in (native.upright(box, turn) for box in _thin(drawn, 0))
        if right - left > top - bottom
    ]


def _thin(objects: list[Any], depth: int) -> Iterator[Box]:
    edges = [ctypes.c_float() for _ in range(4)]
    for drawn, kind in zip(objects, map(native.object_type, objects), strict=True):
        if kind == pdfium_c.FPDF_PAGEOBJ_TEXT:
            continue
        if kind != pdfium_c.FPDF_PAGEOBJ_FORM:
            pdfium_c.FPDFPageObj_GetBounds(drawn, *edges)
            box = edges[0].value, edges[1].value, edges[2].value, edges[3].value
            if _is_thin(box):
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
