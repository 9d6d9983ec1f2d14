"""Sums that a sentence or a judge spells out, such as "(689 + 1,875) ÷ 4,476 = 0.57"."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from core.engine.check.figures.mentions import Mention
from core.engine.check.figures.rounding import is_near, multiplier
from core.engine.check.figures.vocabulary import blanked
from core.engine.check.sources import figures_in
from core.text.figures import Figure, find_figures
from core.text.sentences import split_sentences

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_SIGNS = str.maketrans({**dict(zip("−–×x÷[]", "--**/()", strict=True)), "^": "**"})
# Counts of periods, and the factors that turn one unit into another.
CONSTANTS = frozenset((*range(13), 52, 100, 360, 365, 1000))
_JUDGES_CONSTANTS = CONSTANTS | {24, 60, 1e6, 1e9}
# The judge answers for the scale. Code only asks that the digits are there.
_SCALES = (1, 1e2, 1e-2, 1e3, 1e-3, 1e6, 1e-6, 1e9, 1e-9)
_LONGEST_SUM = 300
_WORDED = ("date", "year", "decade", "ordinal")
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
    """`formula` has "{}" in place of each of its `operands`."""

    start: int
    end: int
    formula: str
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
        found = (_evaluated(self.formula.format(*numbers), []) for numbers in readings)
        return [value for value in found if value is not None]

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
        if len(within) < 2 or len(within) != len(re.findall("#+", mask[start:end])):
            continue
        if all(each.kind == "year" for each in within):
            continue
        if equals := _EQUALS.match(mask, end):
            result = starts.get(equals.end())
        else:
            earlier = [e for e in figures if e.end <= start and e.kind not in ("year", "ordinal")]
            is_aside = mask[start] + mask[end - 1] == "()" or mask[:start].endswith(("= ", "≈ "))
            is_range = len(within) == 2 and re.search(r"# ?[-–/] ?#", mask[start:end])
            result = earlier[-1] if earlier and is_aside and not is_range else None
        if result:
            formula = re.sub("#+", "{}", mask[start:end])
            operands = tuple(Mention(each, text[each.start : each.end]) for each in within)
            yield WrittenSum(start, end, formula, operands, result)


def _evaluated(expression: str, operands: list[float]) -> float | None:
    """None unless it is plain arithmetic. Its numbers are added to `operands`."""

    def of(node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int(number) | float(number)):
                operands.append(float(number))
                return operands[-1]
            case ast.UnaryOp(op=ast.USub()):
                return -of(node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](of(node.left), of(node.right))
        raise ValueError

    try:
        return of(ast.parse(expression.translate(_SIGNS), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError):
        return None


def working_for(claim: str, quoted: str, around: str, sums: Sequence[str]) -> list[str] | None:
    """Those of a judge's sums that give the claim's unprinted figures. None if one is left over.

    A rounding must be of a `quoted` figure: of all those `around` it, some would fit by chance.
    """
    known = _values(around)
    lacking = [
        figure
        for figure in find_figures(claim)
        if figure.kind not in _WORDED and not figure.loose
        if any(map(str.isdigit, claim[figure.start : figure.end]))
        if not _is_printed(figure, known)
        # The 3 of "÷ 3", in a sum that the claim spells out.
        if not (
            figure.value in _JUDGES_CONSTANTS and claim[: figure.start].rstrip()[-1:] in [*"÷×/*"]
        )
    ]
    working = []
    for written in sums:
        written = written.partition("=")[0].strip()
        if (value := _judged_value(written, known)) is not None:
            known.append(abs(value))
            given = [figure for figure in lacking if _gives(figure, abs(value))]
            for figure in given[:1]:
                result = claim[figure.start : figure.end].lstrip("-−")
                working.append(f"{written} = {'−' * (value < 0)}{result}")
            lacking = [figure for figure in lacking if figure not in given]
    rounded = _values(quoted)
    is_explained = all(any(_gives(figure, value) for value in rounded) for figure in lacking)
    return working if is_explained else None


def _values(text: str) -> list[float]:
    return [abs(each.value / each.unit) for each in find_figures(text) if each.kind != "date"]


def _is_printed(figure: Figure, known: Sequence[float]) -> bool:
    claimed = abs(figure.value / figure.unit)
    scales = (1, 1e3, 1e6, 1e9) if claimed >= 1000 else (1,)
    return any(math.isclose(claimed, value * scale) for value in known for scale in scales)


def _gives(figure: Figure, value: float) -> bool:
    claimed = abs(figure.value / figure.unit)
    slack = figure.step / figure.unit * 0.5001
    slack = max(slack, claimed * 0.1) if figure.hedge else min(slack, max(claimed * 0.1, 0.05))
    return any(abs(claimed - value * scale) <= slack for scale in _SCALES)


def _judged_value(written: str, known: Sequence[float]) -> float | None:
    """None unless it works on figures of the evidence, or on earlier results."""
    operands: list[float] = []
    value = _evaluated(re.sub("[,$%]", "", written[:_LONGEST_SUM]), operands)
    scaled = [each * scale for each in known for scale in _SCALES]
    others = [n for n in operands if not any(math.isclose(n, e, rel_tol=2e-3) for e in scaled)]
    is_sound = len(operands) > max(1, len(others)) and _JUDGES_CONSTANTS.issuperset(others)
    return value if is_sound else None
