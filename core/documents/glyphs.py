"""Characters whose meaning lies in how they are set, written so that plain text keeps it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

_RAISED = dict(zip("0123456789+-−–=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))

_UNKNOWN = "\ufffd"

_SYMBOL = dict(
    enumerate(
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
        "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        start=0x20,
    )
) | dict(
    enumerate(
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓"
        "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\ufffd⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
        start=0xA0,
    )
)


def _by_code(codes: str, characters: str) -> dict[int, str]:
    return dict(zip(bytes.fromhex(codes), characters, strict=True))


# Of the picture fonts, only what is used as a tick, box, bullet or arrow.
_SYMBOL_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _by_code("20 22 28 2a 46 4a 4b 4c 6c 6d 6e 6f 70 71 72", " ✂☎✉☞☺😐☹●○■☐☐☐☐")
    | _by_code("73 74 75 76 77 78 9e 9f a0 a1 a2 a3 a4 a7 a8 ab b2", "◆◆◆❖◆☒·•▪○○○◉▪☐★✧")
    | _by_code("d8 df e0 e1 e2 e7 e8 e9 ea ef f0 f1 f2 fb fc fd fe", "➢←→↑↓←→↑↓⇦⇨⇧⇩✗✓☒☑"),
    "wingdings2": _by_code("20 4f 50 51 52 53 54 97 98 99 a2 a3", " ✗✓☒☑☒☒•●○■☐"),
    "wingdings3": _by_code("20 70 71 72 73 74 75 7d", " ▲▼△▽◀▶▶"),
    "webdings": _by_code("20 33 34 35 36 61 63 67 6e 72", " ◀▶▲▼✓☐■●✗"),
}
# A PDF puts six letters before the name of a font that it holds in part.
_FONT_NAME = re.compile(
    r"(?:[a-z]{6}\+)?(?:standard|mt)?(symbol|wingdings[23]?|webdings)(?:mt|std|s?ps|sl|neu)?"
    r"(?:regular|bold|italic|identityh)*"
)
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_SIMPLE = re.compile(r"[−-]?(?:[\d.,]++|[^\W\d_]++)[⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀-₉]*|\([^()]*\)")
_LEAST_RISE = 4
_LONGEST_NUDGED = 6
_CODE = re.compile("[\x20-\xff\uf020-\uf0ff]")


def from_symbol_font(text: str, font: str) -> str:
    """What text set in `font` shows: in Symbol, "m" and U+F06D are both μ.

    A code with no known meaning becomes U+FFFD. In an ordinary font, only U+F0xx are such codes.
    """
    if not (characters := _characters(font)):
        return _PRIVATE.sub(_UNKNOWN, text)
    return _CODE.sub(lambda code: characters.get(ord(code[0]) & 0xFF, _UNKNOWN), text)


def is_symbol_font(font: str) -> bool:
    return bool(_characters(font))


@lru_cache(maxsize=256)
def _characters(font: str) -> dict[int, str]:
    # Linux sets Symbol in "Standard Symbols PS", whose older file is "StandardSymL".
    name = _FONT_NAME.fullmatch(re.sub("[ ,-]", "", font.lower()).replace("syml", "symbol"))
    return _SYMBOL_FONTS[name[1]] if name else {}


def raised(text: str) -> str:
    """A power or footnote mark: 10⁶ is not 106. Ordinals and marks such as ® stay as they are."""
    if text.strip() in ("st", "nd", "rd", "th") or not any(map(str.isalnum, text)):
        return text
    return _set_off(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _set_off(text, _LOWERED, "_") if any(map(str.isalnum, text)) else text


def struck(text: str) -> str:
    """Text with a line through it is still there to see, but no longer stands."""
    core = text.strip()
    return text.replace(core, f"[struck out: {core}]") if core else text


def grouped(text: str) -> str:
    """A part of a formula, in brackets unless it is one term."""
    text = text.strip()
    return text if len(text) < 2 or _SIMPLE.fullmatch(text) else f"({text})"


def fraction(above: str, below: str) -> str:
    return f"{grouped(above)}/{grouped(below)}"


def ticked(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def symbol_field(instruction: str) -> str:
    """What a Word field such as `SYMBOL 177 \\f "Symbol"` shows. Nothing for any other field."""
    if not (field := re.match(r"\s*SYMBOL +(\d{1,5})\b", instruction)):
        return ""
    font = re.search(r'\\f +"([^"]*)"', instruction)
    return from_symbol_font(chr(int(field[1])), font[1] if font else "")


class Look(NamedTuple):
    """How a run of text is set. `shift` is above zero when it is raised, below when lowered.

    `rise` is how far it was moved up by hand, in half points.
    """

    shift: int = 0
    is_struck: bool = False
    font: str = ""
    rise: int = 0


def as_set(runs: Iterable[tuple[str, Look]]) -> str:
    """A paragraph's text. Editors cut runs anywhere, so neighbours that look alike are joined."""
    parts = []
    for is_struck, stretch in groupby(_with_nudges(runs), lambda run: run[1].is_struck):
        pieces = []
        for shift, alike in groupby(stretch, lambda run: run[1].shift):
            text = "".join([from_symbol_font(text, look.font) for text, look in alike])
            pieces.append(raised(text) if shift > 0 else lowered(text) if shift else text)
        parts.append(struck("".join(pieces)) if is_struck else "".join(pieces))
    return "".join(parts)


def _with_nudges(runs: Iterable[tuple[str, Look]]) -> Iterator[tuple[str, Look]]:
    """A short run moved off the word that it touches is a mark. Other moves only align text."""
    level, before = 0, " "
    for text, look in runs:
        is_mark = len(text.strip()) <= _LONGEST_NUDGED and not before.isspace()
        if look.rise and is_mark and abs(look.rise - level) >= _LEAST_RISE and not look.shift:
            look = look._replace(shift=1 if look.rise > level else -1)
        elif text:
            level = look.rise
        if text:
            before = text[-1]
            yield text, look


def _set_off(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if all(char in forms or char in ", " for char in core):
        written = "".join(forms.get(char, char) for char in core)
    else:
        written = sign + (core if len(core) == 1 or core[0] + core[-1] == "()" else f"({core})")
    return text.replace(core, written)
