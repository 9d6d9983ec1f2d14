"""Sums that a sentence spells out, such as "(689 + 1,875) ÷ 4,476 = 0.57"."""

import operator
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.engine.check.figures.mentions import Mention
from core.engine.check.figures.rounding import is_near, multiplier
from core.engine.check.figures.vocabulary import blanked
from core.engine.check.sources import figures_in
from core.text.figures import Figure
from core.text.sentences import split_sentences

_OPERATIONS = {
    **dict.fromkeys("+", operator.add),
    **dict.fromkeys("-−–", operator.sub),
    **dict.fromkeys("×*x", operator.mul),
    **dict.fromkeys("÷/", operator.truediv),
}
_TERM = r"[(\[]{0,4}[-−]?(?<!#)#++[)\]]{0,4}"
_EXPRESSION = re.compile(rf"{_TERM}(?:(?: ?[+×÷*/] ?| [-−–x] ){_TERM}){{1,24}}")
_EQUALS = re.compile(
    r"\s*(?:=|≈|equals|gives|is)\s*(?:about |roughly |approximately |~)?[-−]?(?=#)"
)
_SPELLED_OUT = re.compile(r"[\d%)a-z] ?[+×÷] ?[($€£\d]|\d[^=≈]{0,20} [-−–/*x] [^=≈]{0,200}[=≈)]")
_NUMBER = re.compile(r"(?<![\d\[])\d+(?:[.,]\d+)*")
_MOST_SUMS = 24
_REACH = 2500


class WrittenSum(NamedTuple):
    """`tokens` are its operators and brackets, with each operand's place in `operands`."""

    start: int
    end: int
    tokens: tuple[str | int, ...]
    operands: tuple[Mention, ...]
    result: Figure

    def values(self) -> list[float]:
        """With the operands' scales, and without. A percentage may be meant as a fraction."""
        figures = [each.figure for each in self.operands]
        readings = (
            [each.value for each in figures],
            [each.figure.value / multiplier(each) for each in self.operands],
            [each.value / (100 if each.kind == "share" else 1) for each in figures],
        )
        found = []
        for numbers in readings:
            tokens = [numbers[each] if isinstance(each, int) else each for each in self.tokens]
            try:
                found.append(_evaluated(tokens[::-1]))
            except (ZeroDivisionError, IndexError, ValueError):
                continue
        return found

    def readings(self, result: Mention) -> list[float]:
        """What it may come to, in the result's unit. The likeliest is first."""
        factors = [1.0, multiplier(result)]
        if result.figure.kind == "share":
            is_fraction = not any(
                e.figure.kind == "share" or e.figure.value == 100 for e in self.operands
            )
            factors = [100, 1] if is_fraction else [1, 100]
        elif all(multiplier(each) == 1 for each in self.operands):
            factors.reverse()
        elif multiplier(result) != 1:
            factors = [1]
        return [value * factor for value in self.values() for factor in factors]

    def comes_to(self, result: Mention) -> bool:
        is_signed = not (result.figure.either_sign or result.role == "change")
        return any(
            is_near(result, value) and not (is_signed and value * result.figure.value < 0)
            for value in self.readings(result)
        )


def sums_around(text: str, start: int, end: int) -> tuple[str, ...]:
    """The sentences near a claim that spell out a sum, or state one of its operands."""
    near = text[max(0, start - _REACH) : end + _REACH]
    if not (_NUMBER.search(text, start, end) and _SPELLED_OUT.search(near)):
        return ()
    sentences = [each for line in near.split("\n") for each in split_sentences(line)]
    sums = [each for each in sentences if _SPELLED_OUT.search(each)]
    numbers = {number for each in sums for number in _NUMBER.findall(each)}
    linked = [each for each in sentences if numbers.intersection(_NUMBER.findall(each))]
    is_linked = not numbers.isdisjoint(_NUMBER.findall(text, start, end))
    return tuple(linked if is_linked else sums)[:_MOST_SUMS]


def written_sums(text: str) -> Iterator[WrittenSum]:
    """Each has its result after an equals sign, or stands in brackets behind it."""
    figures = [each for each in figures_in(text) if not each.moment]
    mask = blanked(text, [(each.start, each.end) for each in figures], "#")
    starts = {each.start: each for each in figures}
    for match in _EXPRESSION.finditer(mask):
        start, end = match.span()
        while match.string.count(")", start, end) > match.string.count("(", start, end):
            end -= 1 if mask[end - 1] == ")" else end - start
        while mask.count("(", start, end) > mask.count(")", start, end) and mask[start] == "(":
            start += 1
        within = [each for each in figures if start <= each.start < end]
        if len(within) < 2 or all(each.kind == "year" for each in within):
            continue
        if equals := _EQUALS.match(mask, end):
            result = starts.get(equals.end())
        else:
            earlier = [e for e in figures if e.end <= start and e.kind not in ("year", "ordinal")]
            is_aside = mask[start] + mask[end - 1] == "()" or mask[:start].endswith(("= ", "≈ "))
            is_range = len(within) == 2 and re.search(r"# ?[-–/] ?#", mask[start:end])
            result = earlier[-1] if earlier and is_aside and not is_range else None
        if result:
            tokens = _tokens(mask, start, end, [each.start for each in within])
            operands = tuple(Mention(each, text[each.start : each.end]) for each in within)
            yield WrittenSum(start, end, tokens, operands, result)


def _tokens(mask: str, start: int, end: int, operands: list[int]) -> tuple[str | int, ...]:
    marks = {"[": "(", "]": ")"}
    return tuple(
        operands.index(at) if at in operands else marks.get(mask[at], mask[at])
        for at in range(start, end)
        if at in operands or mask[at] not in " #"
    )


def _evaluated(stack: list[float | str], levels: Sequence[str] = ("+-−–", "×*x÷/")) -> float:
    """Takes one expression off the end of `stack`. `levels` are the operators, loosest first."""
    if levels:
        value = _evaluated(stack, levels[1:])
        while stack and isinstance(sign := stack[-1], str) and sign in levels[0]:
            stack.pop()
            value = _OPERATIONS[sign](value, _evaluated(stack, levels[1:]))
        return value
    token = stack.pop()
    if token == "(":
        value = _evaluated(stack)
        stack.pop()
        return value
    return -_evaluated(stack, ()) if token in ("-", "−") else float(token)
