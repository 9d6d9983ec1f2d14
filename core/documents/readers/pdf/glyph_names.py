"""What an embedded font calls its glyphs. PDFium knows Adobe's names, but not those of TeX."""

import io
import re

_TYPE_1_ENTRY = re.compile(rb"dup (\d{1,3}) ?/(\w{1,40}) put")
_SIZED = re.compile(r"(\w+?)(?:[bB]igg?|text|display|wide(?:r|st)?)")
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


def letters_by_code(font: bytes) -> dict[int, str]:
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
