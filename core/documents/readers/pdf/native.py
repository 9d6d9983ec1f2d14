"""PDFium's functions that are called for every character or drawn object of a page.

Declaring argument types makes a ctypes call three times as slow, so these declare none: pass only
ints and pointers. Like all of PDFium, they and their buffer need `PDFIUM_LOCK`.
"""

import ctypes
from collections import deque
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium_c
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]

_SLOTS = 2048
_BUFFER = (ctypes.c_double * (2 * _SLOTS))()
_EDGES = [ctypes.c_float() for _ in range(4)]
_STARTS = [ctypes.byref(_BUFFER, 16 * slot) for slot in range(_SLOTS)]
_MIDDLES = [ctypes.byref(_BUFFER, 16 * slot + 8) for slot in range(_SLOTS)]


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def _bare(function: Any) -> Any:
    bare = ctypes.PYFUNCTYPE(function.restype)(address(function))
    bare.argtypes = None  # type: ignore[assignment]
    return bare


_loose_box = _bare(pdfium_c.FPDFText_GetLooseCharBox)
_origin = _bare(pdfium_c.FPDFText_GetCharOrigin)
has_map_error = _bare(pdfium_c.FPDFText_HasUnicodeMapError)
unicode_of = _bare(pdfium_c.FPDFText_GetUnicode)
_page_object = _bare(pdfium_c.FPDFPage_GetObject)
form_object = _bare(pdfium_c.FPDFFormObj_GetObject)
object_type = _bare(pdfium_c.FPDFPageObj_GetType)


def objects_of(page: Any) -> list[Any]:
    return list(map(_page_object, repeat(page.raw), range(pdfium_c.FPDFPage_CountObjects(page))))


def bounds(drawn: Any) -> Box:
    pdfium_c.FPDFPageObj_GetBounds(drawn, *_EDGES)
    return _EDGES[0].value, _EDGES[1].value, _EDGES[2].value, _EDGES[3].value


def boxes_and_origins(text_page: Any, indexes: list[int]) -> tuple[Floats, Floats]:
    """Rows of left, top, right and bottom, and rows of x and y."""
    handle = repeat(ctypes.byref(text_page.contents))
    boxes, origins = np.empty((len(indexes), 4)), np.empty((len(indexes), 2))
    for start in range(0, len(indexes), _SLOTS):
        some, rows = indexes[start : start + _SLOTS], slice(start, start + _SLOTS)
        deque(map(_loose_box, handle, some, _STARTS), 0)
        boxes[rows] = np.frombuffer(memoryview(_BUFFER), np.float32, 4 * len(some)).reshape(-1, 4)
        deque(map(_origin, handle, some, _STARTS, _MIDDLES), 0)
        origins[rows] = np.frombuffer(memoryview(_BUFFER), np.float64, 2 * len(some)).reshape(-1, 2)
    return np.nan_to_num(boxes, posinf=0, neginf=0), np.nan_to_num(origins, posinf=0, neginf=0)


def upright(box: Any, turn: int) -> Any:
    """Left, bottom, right and top, with the page turned so that its text runs to the right."""
    left, bottom, right, top = box
    for _ in range(turn % 4):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top
