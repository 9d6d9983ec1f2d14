"""What XLSX and XLS share: how a cell's value is written, and how merged cells fill a grid."""

import datetime as dt
import operator
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from core.documents.document import Outline
from core.documents.glyphs import Look, as_set, is_symbol_font
from core.documents.readers.tables import Bold, add_sheet

Rows = list[list[str | None]]
# Left, top, right and bottom, counted from 1.
Range = tuple[int, int, int, int]

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_PLAIN = Look()
_TOKEN = re.compile(r'"[^"]*"|\[[^\[\]]*\]|[\\_*].|(?i:general)|[eE][-+]|.', re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")


class CellStyle(NamedTuple):
    number_format: str = "General"
    is_bold: bool = False
    look: Look = _PLAIN


def look_of(shift: int, is_struck: bool, font: str) -> Look:
    """Most cells come out plain, and are then written with no more ado."""
    return Look(shift, is_struck, font if is_symbol_font(font) else "")


def shown(value: object, style: CellStyle) -> str:
    text = _written(value, style.number_format)
    if style.look != _PLAIN:
        text = as_set([(text, style.look)])
    return Bold(text) if style.is_bold and text else text


def add_worksheet(
    outline: Outline, name: str, rows: Rows, merges: Iterable[Range], remarks: list[str]
) -> None:
    for row in rows:
        while row and not row[-1]:
            row.pop()
    _merge(rows, merges)
    if remarks or any(map(any, rows)):
        outline.heading(name, 1)
        add_sheet(outline, rows)
        for remark in remarks:
            outline.prose(remark)


def _merge(rows: Rows, merges: Iterable[Range]) -> None:
    width = max(map(len, rows), default=0)
    for left, top, right, bottom in merges:
        if top > len(rows) or left > len(rows[top - 1]) or not rows[top - 1][left - 1]:
            continue
        value, right = rows[top - 1][left - 1], min(right, width)
        for row in rows[top - 1 : bottom]:
            if any(row):
                row += [""] * (right - len(row))
                row[left - 1 : right] = [value, *[None] * (right - left)]


def _written(value: object, number_format: str) -> str:
    """Dates in ISO form and numbers unrounded, with the unit that the cell's format gives them."""
    if isinstance(value, str):
        return _ESCAPED.sub(" ", value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return formatted(value, number_format)
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, dt.datetime):
        return value.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, dt.time):
        return value.isoformat("seconds").removesuffix(":00")
    return str(value)


class _Section(NamedTuple):
    """`power` is of the ten that scales it. `mask` has \\0 for each digit of a code like 000-00."""

    before: str = ""
    after: str = ""
    power: int = 0
    least_digits: int = 0
    mask: str = ""
    has_digits: bool = True
    condition: tuple[str, float] | None = None


def formatted(value: float, number_format: str) -> str:
    """As its cell's format prints it, but unrounded and with no thousands separators."""
    if number_format == "General":
        return _digits(value, 0)
    sections = _sections(number_format)
    section = _section_for(value, sections)
    if not section.has_digits:
        # A word such as "Yes" stands for the number. A dash or nothing only hides it.
        if any(map(str.isalpha, section.before)):
            return section.before.strip()
        section = sections[0] if sections[0].has_digits else _Section()
    text = _digits(abs(value), section.power)
    whole, point, fraction = text.partition(".")
    text = whole.zfill(section.least_digits) + point + fraction
    if section.mask and text.isdecimal():
        text = _masked(text, section.mask)
    # A loss that is only shown in red keeps its sign.
    is_signed = section is not sections[0] and re.search(r"[-−–(]", section.before)
    sign = "-" if value < 0 and not is_signed else ""
    after = section.after.removesuffix("-") if sign else section.after
    return f"{sign}{section.before}{text}{after}"


def _digits(value: float, power: int) -> str:
    if isinstance(value, int) and power >= 0:
        return str(value * 10**power)
    return f"{value * 10**power if power >= 0 else value / 10**-power:.15g}"


def _masked(digits: str, mask: str) -> str:
    left, written = list(digits), []
    for mark in reversed(mask):
        if left:
            written.append(left.pop() if mark == "\0" else mark)
    return "".join(left + written[::-1])


def _section_for(value: float, sections: tuple[_Section, ...]) -> _Section:
    if sections[0].condition:
        for section in sections:
            if not section.condition or _COMPARISONS[section.condition[0]](
                value, section.condition[1]
            ):
                return section
        return _Section()
    index = 1 if value < 0 else 2 if value == 0 else 0
    return sections[index if index < len(sections) else 0]


@lru_cache(maxsize=512)
def _sections(number_format: str) -> tuple[_Section, ...]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(_parsed, sections[:3]))


def _parsed(tokens: list[str]) -> _Section:
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (found[1], float(found[2])) if found else None
    places = [at for at, token in enumerate(tokens) if token.lower() in (*_DIGITS, "general", "@")]
    # Accountants show zero as a dash, padded by "??".
    if not places or (set(tokens[places[0] : places[-1] + 1]) == {"?"} and "-" in _literal(tokens)):
        return _Section(_literal(tokens).replace("?", ""), has_digits=False, condition=condition)
    lead, middle, tail = (
        tokens[: places[0]],
        tokens[places[0] : places[-1] + 1],
        tokens[places[-1] + 1 :],
    )
    # Each comma right after the digits shows the number in thousands.
    commas = next((at for at, token in enumerate(tail) if token not in ",."), len(tail))
    whole = middle[: middle.index(".")] if "." in middle else middle
    thousands = tail[:commas].count(",") + len("".join(whole)) - len("".join(whole).rstrip(","))
    before = _literal(lead[:-1] if lead[-1:] == ["."] else lead).lstrip()
    after = _literal(tail[commas:]).rstrip()
    if before[-1:].isalpha() and any(token.startswith("[$") for token in lead):
        before += " "
    if after[:1].isalpha() and not thousands:
        after = f" {after}"
    is_plain = any(token == "/" or token.lower() in ("e+", "e-") for token in middle)
    mask = "".join(
        "\0" if token in _DIGITS else _literal([token]) for token in whole if token != ","
    )
    is_code = not is_plain and whole == middle and bool(mask.strip("\0")) and len(places) > 1
    return _Section(
        before,
        after,
        2 * ("%" in tokens) - 3 * thousands,
        0 if is_plain else whole.count("0"),
        mask if is_code else "",
        condition=condition,
    )


def _literal(tokens: list[str]) -> str:
    pieces = []
    for token in tokens:
        if token.startswith("[$"):
            pieces.append(token[2:-1].partition("-")[0])
        elif len(token) == 1 or token[0] not in "[_*":
            pieces.append(token[1:] if token[0] == "\\" else token.strip('"'))
    return re.sub(r"\s+", " ", "".join(pieces))
