"""A judge cannot pass a figure that its evidence lacks, unless its sum for it comes out."""

import ast
import math
import operator
from collections.abc import Callable, Sequence

from core.text.figures import Figure, find_figures

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_SIGNS = str.maketrans({"−": "-", "–": "-", "×": "*", "÷": "/", "^": "**", ",": "", "$": ""})
# Counts of years or items, and what turns one unit into another.
_CONSTANTS = {*range(13), 24, 52, 60, 100, 360, 365, 1e3, 1e6, 1e9}
# The judge answers for the scale. Code only asks that the digits are there.
_SCALES = (1, 1e2, 1e-2, 1e3, 1e-3, 1e6, 1e-6, 1e9, 1e-9)
_LONGEST_SUM = 300
_WORDED = ("date", "year", "decade", "ordinal")


def working_for(claim: str, quoted: str, around: str, sums: Sequence[str]) -> list[str] | None:
    """The sums that give the claim's unprinted figures. None if one is left unexplained.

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
        if not (figure.value in _CONSTANTS and claim[: figure.start].rstrip()[-1:] in [*"÷×/*"])
    ]
    working = []
    for written in sums:
        written = written.partition("=")[0].strip()
        if (value := _value(written, known)) is not None:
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


def _value(written: str, known: Sequence[float]) -> float | None:
    """None unless it is plain arithmetic on figures of the evidence, or on earlier results."""

    operands: list[bool] = []

    def of(node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int(number) | float(number)):
                is_known = any(
                    math.isclose(number, value * scale, rel_tol=2e-3)
                    for value in known
                    for scale in _SCALES
                )
                operands.append(is_known)
                if is_known or number in _CONSTANTS:
                    return float(number)
            case ast.UnaryOp(op=ast.USub()):
                return -of(node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](of(node.left), of(node.right))
        raise ValueError

    try:
        tree = ast.parse(written[:_LONGEST_SUM].translate(_SIGNS).replace("%", ""), mode="eval")
        value = of(tree.body)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError):
        return None
    return value if len(operands) > 1 and any(operands) else None
