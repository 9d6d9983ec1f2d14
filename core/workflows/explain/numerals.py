"""The figure test that works in any language: numbers written in digits, by their value."""

import re
from collections.abc import Sequence

from core.text.figures import Figure, find_figures
from core.text.superscripts import normalised

_SCALES = {
    r"thousand|tausend|mille\b|mil\b|duizend|тыс|千|천": (1e3,),
    r"万|萬|만": (1e4,),
    r"mil millones|milliard|miliard|miljard|mrd|bilh|млрд|миллиард": (1e9,),
    r"mill?ion|mill[oó]n|milh|miljoen|mio\b|млн|миллион": (1e6,),
    r"亿|億|억": (1e8,),
    r"bill[ioó]|bn\b": (1e9, 1e12),
}
_NUMBER = re.compile(r"\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")


def not_in(claim: str, given: set[float]) -> list[str]:
    """The numbers of `claim` that are not among those given. 1.200,5 and 1,200.5 are the same."""
    return [written for written, values in _numbers(claim) if not values & given]


def values_in(source: str, scaled: Sequence[Figure] = ()) -> set[float]:
    """With those that English spells out, the numbers of its months, and its `scaled` figures."""
    given = {value for _, values in _numbers(source) for value in values}
    for figure in (*find_figures(source), *scaled):
        if figure.moment:
            given.update(part for reading in figure.moment.readings for part in reading)
        else:
            given.add(_rounded(abs(figure.value) / figure.unit))
    return given


def _numbers(text: str) -> list[tuple[str, set[float]]]:
    text = normalised(text)
    found = []
    for number in _NUMBER.finditer(text):
        after = text[number.end() : number.end() + 16].lstrip().lower()
        named = sorted(
            (-match.end(), scales)
            for words, scales in _SCALES.items()
            if (match := re.match(words, after))
        )
        scales = named[0][1] if named else (1,)
        values = {_rounded(value * scale) for value in _values(number[0]) for scale in scales}
        found.append((number[0], values))
    return found


def _values(written: str) -> list[float]:
    written = re.sub(r"[ '’]", "", written)
    *whole, last = re.split(r"[.,]", written)
    values = [float("".join([*whole, last]))] if not whole or _GROUPED.fullmatch(written) else []
    marks = re.findall(r"[.,]", written)
    if marks and marks.count(marks[-1]) == 1:
        values.append(float(f"{''.join(whole)}.{last}"))
    # Such as the date 3.4.2020, which is known by its last part.
    return values or [float(last)]


def _rounded(value: float) -> float:
    return float(f"{value:.12g}")
