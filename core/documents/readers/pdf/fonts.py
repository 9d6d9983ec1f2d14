"""The font, size and direction of a page's characters."""

import ctypes
import io
import math
import re
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium_c

_BOLD = re.compile(r"bold|black|-medi|cmbx", re.I)
# As "Microsoft Print to PDF" and other printer drivers name every font.
_NUMBERED = re.compile(r"(\w+\+)?(F\d+|TT\w+)")
_TYPE_1_ENTRY = re.compile(rb"dup (\d{1,3}) ?/(\w{1,40}) put")
_SIZED = re.compile(r"(\w+?)(?:[bB]igg?|text|display|wide(?:r|st)?)")
# PDFium knows Adobe's names of glyphs, but not those of TeX.
_NAMES = {
    "prime": "′",
    "negationslash": "\u0338",
    "circlecopyrt": "◯",
    "mapsto": "↦",
    "lscript": "ℓ",
    "epsilon1": "ϵ",
    "rho1": "ϱ",
    "pi1": "ϖ",
    "bardbl": "‖",
    "vextendsingle": "|",
    "vextenddouble": "‖",
    "lessmuch": "≪",
    "greatermuch": "≫",
    "lessorequalslant": "⩽",
    "greaterorequalslant": "⩾",
    "lessorsimilar": "≲",
    "greaterorsimilar": "≳",
    "similarequal": "≃",
    "circledot": "⊙",
    "angbracketleft": "⟨",
    "angbracketright": "⟩",
    "floorleft": "⌊",
    "floorright": "⌋",
    "ceilingleft": "⌈",
    "ceilingright": "⌉",
    "latticetop": "⊤",
    "turnstileleft": "⊢",
    "square": "□",
    "squaresolid": "■",
    "check": "✓",
    "star": "⋆",
    "hat": "ˆ",
}


class Style(NamedTuple):
    font: str
    size: float
    angle: float  # in quarter turns anticlockwise


class Fonts:
    def __init__(self, text_page: Any) -> None:
        self._text_page = text_page
        self._names: dict[bytes, str] = {}
        self._letters: dict[str, dict[int, str]] = {}
        self._name = ctypes.create_string_buffer(128)
        self._matrix = pdfium_c.FS_MATRIX()

    def name(self, index: int) -> str:
        self._name.value = b""
        pdfium_c.FPDFText_GetFontInfo(self._text_page, index, self._name, len(self._name), None)
        given = self._name.value
        if given not in self._names:
            name = given.decode("latin-1")
            self._names[given] = (_NUMBERED.fullmatch(name) and self._own_name(index)) or name
        return self._names[given]

    def is_bold(self, index: int) -> bool:
        return bool(_BOLD.search(self.name(index)))

    def style(self, index: int) -> Style:
        pdfium_c.FPDFText_GetMatrix(self._text_page, index, self._matrix)
        a, b, c, d = self._matrix.a, self._matrix.b, self._matrix.c, self._matrix.d
        nominal = pdfium_c.FPDFText_GetFontSize(self._text_page, index)
        # The height across the baseline, which slanting does not change.
        size = abs(nominal * (a * d - b * c)) / (math.hypot(a, b) or 1)
        angle = math.atan2(b * nominal, a * nominal) / (math.pi / 2)
        is_sound = math.isfinite(size + angle)
        return Style(self.name(index), *((round(size, 1), angle) if is_sound else (0, 0)))

    def letter_named(self, index: int, code: int) -> str:
        """What the font's own name for the glyph says that it is, if anything."""
        name = self.name(index)
        if name not in self._letters:
            self._letters[name] = _letters_by_code(self._embedded(index))
        return self._letters[name].get(code, "")

    def _own_name(self, index: int) -> str:
        from PIL import ImageFont

        try:
            font = ImageFont.truetype(io.BytesIO(self._embedded(index)))
        except OSError:
            return ""
        return "-".join(filter(None, font.getname()))

    def _embedded(self, index: int) -> bytes:
        drawn = pdfium_c.FPDFText_GetTextObject(self._text_page, index)
        font, length = pdfium_c.FPDFTextObj_GetFont(drawn), ctypes.c_size_t()
        if pdfium_c.FPDFFont_GetIsEmbedded(font) != 1:
            return b""
        pdfium_c.FPDFFont_GetFontData(font, None, 0, length)
        data = (ctypes.c_uint8 * length.value)()
        pdfium_c.FPDFFont_GetFontData(font, data, len(data), length)
        return bytes(data)


def _letters_by_code(font: bytes) -> dict[int, str]:
    """For the codes in a Type 1 or CFF font's own encoding that have such a name."""
    from fontTools import agl

    letters = {}
    for code, name in _encoding(font).items():
        stem = sized[1] if (sized := _SIZED.fullmatch(name)) else ""
        if letter := _NAMES.get(stem or name) or agl.toUnicode(stem):
            letters[code] = letter
    return letters


def _encoding(font: bytes) -> dict[int, str]:
    from fontTools.cffLib import CFFFontSet

    if not font.startswith(b"\x01\x00"):
        return {int(code): name.decode() for code, name in _TYPE_1_ENTRY.findall(font)}
    try:
        fonts = CFFFontSet()
        fonts.decompile(io.BytesIO(font), None)
        encoding = fonts[0].Encoding
    except Exception:  # A damaged font names nothing, and its glyphs are left to OCR.
        return {}
    return dict(enumerate(encoding)) if isinstance(encoding, list) else {}
