"""A true sentence with one figure changed, in each of the ways that a writer gets figures wrong.

The changes use none of the checker's own parsing, which would hide whatever that misses.
"""

import calendar
import random
import re
from collections.abc import Callable
from itertools import pairwise

_MONTHS = list(calendar.month_name[1:])
_MONTH = re.compile(rf"(?<=[\w,] )(?:{'|'.join(_MONTHS)})\b")
_YEAR = re.compile(r"(?<![\d,.$£€])\b(?:1[5-9]|20)\d\d\b(?![,.]\d)")
_NUMBER = re.compile(r"(?<![\w.,:-])\d+(?:[,.]\d+)*(?![\d:]|st|nd|rd|th|s\b)")
_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve"]
_WORD = re.compile(rf"(?<!-)\b(?:{'|'.join(_WORDS)})\b")
_UNITS = {
    "week": "month", "month": "year", "year": "month", "day": "week", "hour": "day",
    "minute": "hour", "kilometre": "mile", "metre": "kilometre", "mile": "kilometre", "km": "m",
    "kg": "g", "mg": "g", "tonne": "kilogram", "hectare": "acre", "litre": "gallon",
}  # fmt: skip
_UNIT = re.compile(rf"(?<=\d )(?:{'|'.join(_UNITS)})(?=s?\b)|[$£€](?=\d)")
_OTHERS = _UNITS | {"$": "€", "€": "£", "£": "$"}
_SCALES = {"thousand": "million", "million": "billion", "billion": "million"}
_BOUNDS = {"more than": "less than", "less than": "more than", "at least": "at most"}


def changed_figures(sentence: str, source: str, chance: random.Random) -> dict[str, str]:
    """One changed sentence for each kind of change that `sentence` allows."""

    def each(pattern: re.Pattern[str] | str, change: Callable[[str], str]) -> list[str]:
        found = re.finditer(pattern, sentence)
        return [sentence[: m.start()] + change(m[0]) + sentence[m.end() :] for m in found]

    def another(old: str, choices: list[str]) -> str:
        return chance.choice([choice for choice in choices if choice != old] or [old])

    def numbers(change: Callable[[str], str]) -> list[str]:
        return each(_NUMBER, lambda old: old if _YEAR.fullmatch(old) else change(old))

    def from_source(old: str) -> str:
        alike = (n for n in _NUMBER.findall(source) if _is_year(n) == _is_year(old))
        return another(old, [n for n in alike if n not in _NUMBER.findall(sentence)])

    edits = {
        "first digit": numbers(lambda old: another(old[0], list("123456789")) + old[1:]),
        "last digit": numbers(lambda old: old[:-1] + another(old[-1], list("123456789"))),
        "transposed": numbers(lambda old: re.sub(r"(\d)([1-9])", r"\2\1", old, count=1)),
        "tenfold": numbers(lambda old: old.replace(".", "") if "." in old else _tenfold(old)),
        "scale": each(rf"\b(?:{'|'.join(_SCALES)})\b", _SCALES.__getitem__),
        "unit": each(_UNIT, _OTHERS.__getitem__),
        "bound": each(rf"\b(?:{'|'.join(_BOUNDS)})(?= [$£€]?\d)", _BOUNDS.__getitem__),
        "year": each(_YEAR, lambda old: str(int(old) + chance.choice([-10, -3, -1, 1, 2, 5]))),
        "month": each(_MONTH, lambda old: another(old, _MONTHS)),
        "in words": each(_WORD, lambda old: another(old, _WORDS)),
        "from the source": each(_NUMBER, from_source),
        "exchanged": _exchanged(sentence),
    }
    real = {kind: [text for text in texts if text != sentence] for kind, texts in edits.items()}
    return {kind: chance.choice(texts) for kind, texts in real.items() if texts}


def _is_year(number: str) -> bool:
    return bool(_YEAR.fullmatch(number))


def _tenfold(number: str) -> str:
    return f"{int(number.replace(',', '')) * 10:,}"


def _exchanged(sentence: str) -> list[str]:
    """Two neighbouring figures of the sentence in each other's place."""
    found = list(_NUMBER.finditer(sentence))
    return [
        sentence[: a.start()] + b[0] + sentence[a.end() : b.start()] + a[0] + sentence[b.end() :]
        for a, b in pairwise(found)
        if _is_year(a[0]) == _is_year(b[0])
    ]
