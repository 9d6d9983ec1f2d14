"""Looks at a spot on a page, to settle what the file's own account of it leaves open."""

import math
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents.readers.pdf import native
from core.documents.readers.pdf.native import Box, Flags
from core.documents.readers.pdf.page import Rule

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_SIDE = 3000
_LARGEST_SCALE = 40


class View:
    """The page, turned so that its text is upright. `scale` is in pixels a point."""

    def __init__(self, text_page: pdfium.PdfTextPage, turn: int) -> None:
        self._text_page, self._page, self._turn = text_page, text_page.page, turn

    def box_of(self, index: int) -> Box:
        box: Box = native.upright(self._text_page.get_charbox(index), self._turn)
        return box

    def picture(self, box: Box, scale: float) -> "Image":
        scale = min(scale, _LARGEST_SCALE)
        left, bottom, right, top = native.upright(self._page.get_bbox(), self._turn)
        x, y = round((left - box[0]) * scale), round((box[3] - top) * scale)
        whole = round((right - left) * scale), round((top - bottom) * scale)
        sides = (math.ceil(side * scale) for side in (box[2] - box[0], box[3] - box[1]))
        width, height = (min(max(side, 1), _LONGEST_SIDE) for side in sides)
        rotation = (self._turn - self._page.get_rotation() // 90) % 4
        kind = pdfium_c.FPDFBitmap_BGR
        with closing(pdfium.PdfBitmap.new_native(width, height, kind)) as bitmap:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            pdfium_c.FPDF_RenderPageBitmap(bitmap, self._page, x, y, *whole, rotation, 0)
            picture: Image = bitmap.to_pil().convert("RGB")
            return picture

    def ink(self, box: Box, scale: float) -> Flags:
        """The pixels that differ from the paper, which is the colour along the top and bottom."""
        left, bottom, right, top = box
        margin = 3 / scale
        picture = self.picture((left, bottom - margin, right, top + margin), scale)
        shades = np.asarray(picture.convert("L"), np.int16)
        return np.asarray(np.abs(shades - np.median(shades[[0, -1]])) > 50)[3:-3]

    def shows_strike(self, rule: Rule) -> bool:
        """Whether the line is seen, with text under it. Either may be hidden by a shaded box."""
        ink = self.ink((rule.left + 0.5, rule.height - 6, rule.right - 0.5, rule.height + 6), 4)
        through, under = ink[21:27], ink[28:34]
        return bool(under.any() and through.mean(axis=1).max() > 0.9)
