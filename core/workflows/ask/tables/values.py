"""Reads a column's cells as amounts or dates. The column as a whole settles how each is meant."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from core.text.superscripts import levelled

CURRENCIES = frozenset("$€£¥₹")

_NO_VALUE = {"", "-", "–", "—", "n/a", "na", "null", "nan"}
_UNIT = r"[$€£¥₹%]?"
_AMOUNT = re.compile(rf"([-−+]?)({_UNIT}) ?([-−]?)([0-9.][0-9., ']*?) ?({_UNIT}|[A-Za-z]{{1,3}})")
_BRACKETED = re.compile(rf"({_UNIT}) ?\(([^()]+)\) ?({_UNIT})")
_WITH_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d+)(?:\.\d+)?|\.\d+")
_WITH_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d+)(?:,\d+)?")
_TIME = re.compile(r"[T ]\d\d?:\d\d.*")
_DATE_FORMS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)


class Amount(NamedTuple):
    value: Decimal
    unit: str


def is_blank(cell: str) -> bool:
    return cell.strip("$€£¥₹ ").lower() in _NO_VALUE


def as_amount(cell: str) -> re.Match[str] | None:
    """Brackets are a minus sign, and a footnote mark is no digit."""
    cell = levelled(cell).strip()
    if "(" in cell and (bracketed := _BRACKETED.fullmatch(cell)):
        cell = "-" + "".join(bracketed.groups())
    return _AMOUNT.fullmatch(cell)


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """What a table's other numbers say of "1,250" and "1.250", which read either way."""
    amounts = filter(None, (as_amount(cell) for cell in cells if "," in cell))
    return any(_WITH_COMMA.fullmatch(m[4]) and not _WITH_POINT.fullmatch(m[4]) for m in amounts)


def amounts_in(cells: Iterable[str], decimal_commas: bool) -> dict[str, Amount]:
    """Those of the cells that are amounts, if one way of writing numbers fits them all."""
    found = {cell: match for cell in cells if (match := as_amount(cell))}
    styles = [(_WITH_POINT, "."), (_WITH_COMMA, ",")]
    for style, point in styles[::-1] if decimal_commas else styles:
        if all(style.fullmatch(match[4]) for match in found.values()):
            return {cell: _amount(match, point) for cell, match in found.items()}
    return {}


def _amount(match: re.Match[str], point: str) -> Amount:
    digits = re.sub(rf"[^\d{point}]", "", match[4]).replace(",", ".")
    is_negative = bool(match[1].strip("+") or match[3])
    return Amount(Decimal("-" * is_negative + digits), match[2] + match[5])


def shared_unit(amounts: Iterable[Amount]) -> str | None:
    """None if they differ. Accounts print the currency beside their first and last rows only."""
    units = {amount.unit for amount in amounts}
    if not units.isdisjoint(CURRENCIES):
        units.discard("")
    return units.pop() if len(units) == 1 else None


def dates_in(cells: Collection[str]) -> dict[str, str]:
    """Each cell as YYYY-MM-DD, if all are dates. Just YYYY, if day and month read either way."""
    readings = []
    for form in _DATE_FORMS:
        with suppress(ValueError):
            days = {cell: datetime.strptime(_TIME.sub("", cell), form) for cell in cells}
            readings.append({cell: day.date().isoformat() for cell, day in days.items()})
    if not readings or all(reading == readings[0] for reading in readings):
        return readings[0] if readings else {}
    return {cell: day[:4] for cell, day in readings[0].items()}
