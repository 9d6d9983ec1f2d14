"""The visible characters of a PDF page, with their places as arrays."""

import ctypes
import re
from dataclasses import dataclass, fields
from itertools import pairwise, repeat
from statistics import mode

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from core.documents import glyphs
from core.documents.readers.pdf import native
from core.documents.readers.pdf.fonts import Fonts
from core.documents.readers.pdf.native import Flags, Floats, Indexes
from core.documents.readers.pdf.view import View

UNKNOWN = "\ufffd"
_SPACES = np.array([code for code in range(0x3001) if chr(code).isspace()])
_UNSEEN = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_NO_LETTER = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\uffff\U000f0000-\U0010ffff]")
_SURROGATES = re.compile("[\ud800-\udfff]{2}")


@dataclass
class Characters:
    """One entry for each, in PDFium's order. `letters` may hold several letters, or none."""

    letters: list[str]
    index: Indexes  # PDFium's
    left: Floats
    right: Floats
    bottom: Floats
    top: Floats
    baseline: Floats
    size: Floats
    spaced: Flags  # PDFium has a space before it
    aslant: Flags  # it does not run the way that the page's text does
    undecoded: Flags  # its letter is only the code that the font has it under

    def __len__(self) -> int:
        return len(self.letters)

    def taken(self, places: Indexes) -> "Characters":
        arrays = [getattr(self, field.name)[places] for field in fields(self)[1:]]
        return Characters([self.letters[place] for place in places.tolist()], *arrays)


def characters_of(text_page: pdfium.PdfTextPage, fonts: Fonts) -> tuple[Characters, int]:
    """With the quarter turns that set the page's text upright, which the places allow for."""
    text, unmapped = _text(text_page)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    index = np.flatnonzero(~np.isin(codes, _SPACES) | unmapped)
    indexes: list[int] = index.tolist()
    samples = indexes[:: len(indexes) // 9 + 1]
    turns = [round(fonts.style(sample).angle) % 4 for sample in samples]
    turn = mode(turns or [text_page.page.get_rotation() // 90])
    boxes, origins = native.boxes_and_origins(text_page.raw, indexes)
    left, bottom, right, top = native.upright(boxes[:, [0, 3, 2, 1]].T, turn)
    start, baseline, _, _ = native.upright([*origins.T, *origins.T], turn)

    # A box reaches as far above and below the baseline as its font does, so the font is asked
    # for only where that changes.
    changes = np.flatnonzero(_differs(top - baseline) | _differs(bottom - baseline))
    styles = [fonts.style(indexes[place]) for place in changes.tolist()]
    lengths = np.diff(changes, append=len(index))
    size = np.repeat([style.size for style in styles], lengths)
    aslant = np.repeat([abs((s.angle - turn + 2) % 4 - 2) > 0.1 for s in styles], lengths) > 0

    visible = codes[index].tobytes().decode("utf-32-le", "surrogatepass")
    undecoded = unmapped[index]
    undecoded[[match.start() for match in _NO_LETTER.finditer(visible)]] = True
    spaced = np.append(False, (codes == 32) | (codes == 0xA0))[index]
    found = Characters(
        list(visible),
        index,
        np.where(aslant, left, start),
        np.maximum(right, start),
        bottom,
        top,
        baseline,
        _believable(size, top - bottom),
        spaced,
        aslant,
        undecoded,
    )
    for style, first, length in zip(styles, changes.tolist(), lengths.tolist(), strict=True):
        if glyphs.is_symbol_font(style.font):
            _decode_symbols(found, range(first, first + length), fonts)
    _restore_double_fs(found, (codes[index] == ord("f")) & (start - left > size * 0.08), text_page)
    _shift_small_figures(found, codes[index], View(text_page, turn))
    if not visible.isascii():
        _tidy(found, visible)
    return _with_columns_turned(found, codes[index], turn)


def _text(text_page: pdfium.PdfTextPage) -> tuple[str, Flags]:
    """One character for each of PDFium's indexes, and which of them their font does not name."""
    count, handle = text_page.count_chars(), repeat(ctypes.byref(text_page.raw.contents))
    unmapped = np.fromiter(map(native.has_map_error, handle, range(count)), np.int8, count) == 1
    text: str = text_page.get_text_range(errors="surrogatepass") if count else ""
    if len(text) != count or unmapped.any():
        codes = map(native.unicode_of, handle, range(count))
        text = "".join(
            "\ufffe" if code == 2 and not is_unmapped else chr(min(code, 0x10FFFF))
            for code, is_unmapped in zip(codes, unmapped.tolist(), strict=True)
        )
    return text, unmapped


def _differs(values: Floats) -> Flags:
    return np.abs(np.diff(values, prepend=np.inf)) > 0.02


def _believable(size: Floats, height: Floats) -> Floats:
    """Fonts of bitmaps, as old TeX documents have, state a size that means nothing."""
    for stated in np.unique(size[(height > size * 3) | (height < size / 12)]).tolist():
        usual = np.percentile(height[size == stated], 80)
        if usual and not stated / 12 < usual < stated * 3:
            size[size == stated] = round(usual * 1.4)
    return np.maximum(size, 0.1)


def _decode_symbols(found: Characters, places: range, fonts: Fonts) -> None:
    for place in places:
        letter, font = found.letters[place], fonts.name(int(found.index[place]))
        # Symbol's signs beyond ASCII, such as ° and ×, are mostly mapped rightly already.
        is_mapped = "\x7f" < letter <= "\xff" and not found.undecoded[place]
        if not (is_mapped and "symbol" in font.lower()):
            shown = glyphs.from_symbol_font(letter, font)
            if shown != letter:
                found.letters[place], found.undecoded[place] = shown, shown == UNKNOWN


def _restore_double_fs(found: Characters, is_italic_f: Flags, text: pdfium.PdfTextPage) -> None:
    """Browsers draw each letter apart. PDFium drops one that overlaps its like, as a shadow."""
    if not is_italic_f.any():
        return
    drawn = native.objects_of(text.page)
    following = {native.address(each): after for each, after in pairwise(drawn)}
    for place in np.flatnonzero(is_italic_f).tolist():
        own, *shown = (
            pdfium_c.FPDFText_GetTextObject(text, at)
            for at in found.index[place : place + 2].tolist()
        )
        twin = following.get(native.address(own))
        if twin and native.address(twin) not in map(native.address, shown):
            shifts = np.subtract(native.bounds(twin), native.bounds(own)).reshape(2, 2)
            step = np.abs(shifts).max()
            if (
                np.allclose(shifts[0], shifts[1], atol=0.05)
                and 0.2 < step / found.size[place] < 0.45
            ):
                found.letters[place] = "ff"
                found.right[place] += step


def _shift_small_figures(found: Characters, codes: np.ndarray, view: View) -> None:
    """A font may have raised and lowered glyphs of its own, which a PDF calls plain digits."""
    is_narrow = (found.right - found.left < found.size * 0.43) & ~(found.aslant | found.undecoded)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    is_bracketed = np.roll(codes == ord("("), 1) & np.roll(codes == ord(")"), -1)
    for place in np.flatnonzero(is_narrow & (is_digit | is_bracketed)).tolist():
        baseline, size = found.baseline[place], found.size[place]
        _, bottom, _, top = view.box_of(int(found.index[place]))
        low, high = (bottom - baseline) / size, (top - baseline) / size
        if not (0.2 < low < high < 1 or (low < -0.04 and 0.1 < high < 0.38)):
            continue
        shifted = [place]
        for side in (-1, 1):
            at = place + side
            while 0 <= at < len(found) and found.letters[at] in "()+-−–," and low > 0:
                if view.box_of(int(found.index[at]))[1] < baseline + size * 0.12:
                    break
                shifted.append(at)
                at += side
        shifted = [at for at in shifted if found.size[at] == size]
        found.baseline[shifted] = baseline + size * (0.35 if low > 0 else -0.15)
        found.size[shifted] = round(size * 0.65, 1)


def _tidy(found: Characters, visible: str) -> None:
    for match in _UNSEEN.finditer(visible):
        found.letters[match.start()] = ""
    # In a document that runs from right to left, PDFium swaps the halves of a pair.
    for match in _SURROGATES.finditer(visible):
        whole = (
            "".join(sorted(match[0])).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )
        found.letters[match.start() : match.end()] = whole, ""
    # Many fonts map their hyphen to the soft one, which would be cleaned away with its minus.
    for match in re.finditer("\xad", visible):
        place = match.start()
        if found.letters[place] == "\xad" and found.right[place] > found.left[place]:
            found.letters[place] = "\ufffe"


def _with_columns_turned(found: Characters, codes: np.ndarray, turn: int) -> tuple[Characters, int]:
    """Chinese and Japanese may run downwards in upright characters."""
    is_wide = (codes >= 0x3000) & (codes < 0xA000)
    if is_wide.sum() < 3:
        return found, turn
    size, fall = found.size[1:], -np.diff(found.baseline)
    is_below = (np.abs(np.diff(found.left)) < size * 0.7) & (fall > 0) & (fall < size * 1.1)
    if (is_below & is_wide[1:]).sum() * 2 < len(found):
        return found, turn
    box = found.left, found.bottom, found.right, found.top
    _, middle, _, _ = native.upright(box, 3)
    found.left = -found.baseline - found.size * 0.88
    found.right = found.left + found.size
    ends = [0, *(np.flatnonzero(np.abs(np.diff(middle)) > size * 0.9) + 1).tolist(), len(found)]
    for first, end in pairwise(ends):
        found.baseline[first:end] = np.median(middle[first:end]) + found.size[first] * 0.12
    found.bottom, found.top = middle, middle + found.size
    found.aslant[:] = False
    return found, (turn + 3) % 4
