"""Raised digits as powers or footnote marks. Unicode's own folding would make 106 of 10⁶."""

import re
import unicodedata

_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LEVELLED = str.maketrans(f"{_DIGITS}⁺⁻", "0123456789+-")
_RAISED = re.compile(f"[{_DIGITS}⁺⁻⁽⁾]++(?:,[{_DIGITS}]++)*+")
_EXPONENT = re.compile(f"[⁺⁻]?[{_DIGITS}]{{1,3}}")
_TEN_OR_TWO = re.compile(r"(?<!\d)(?<!\d[.,])(?:10|2)$")
_SYMBOL = re.compile(r"(?<![^\W\d])[^\W\d]{1,2}$")
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")


def _role(raised: re.Match[str]) -> str:
    """A power (10⁶), part of a symbol (m², s⁻¹), or else a mark (412¹, Revenue²)."""
    before = raised.string[max(0, raised.start() - 5) : raised.start()]
    if not _EXPONENT.fullmatch(raised[0]):
        return "mark"
    if base := _TEN_OR_TWO.search(before):
        is_power = raised[0] != "¹" if base[0] == "10" else len(raised[0]) > 1
        return "power" if is_power else "mark"
    return "symbol" if _SYMBOL.search(before) else "mark"


def without_marks(text: str) -> str:
    """Footnote marks give way to spaces, so offsets hold."""
    return _RAISED.sub(lambda m: " " * len(m[0]) if _role(m) == "mark" else m[0], text)


def levelled(text: str) -> str:
    """For what cannot read raised digits: 10⁶ becomes 10^6, m² m2, and 412¹ 412."""

    def written(raised: re.Match[str]) -> str:
        role, digits = _role(raised), raised[0].translate(_LEVELLED)
        if role == "mark":
            return " " * text[raised.end() : raised.end() + 1].isalnum()
        return "^" * (role == "power") + digits

    return text if text.isascii() else _FRACTION.sub(" ", _RAISED.sub(written, text))


def normalised(text: str) -> str:
    """NFKC that changes no number."""
    return unicodedata.normalize("NFKC", levelled(text))
