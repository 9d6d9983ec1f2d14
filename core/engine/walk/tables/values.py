"""Reads a column's cells as amounts or dates. The column as a whole settles how each is meant."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from core.text.numbers import Mark, read_number
from core.text.superscripts import levelled

CURRENCIES = frozenset("$€£¥₹")

_NO_VALUE = {"", "-", "–", "—", "n/a", "na", "null", "nan"}
_UNIT = r"[$€£¥₹%]?"
_AMOUNT = re.compile(
    rf"([-−+]?)({_UNIT})\s?([-−]?)([0-9.][0-9.,'’\s]*?)\s?({_UNIT}|[A-Za-z]{{1,3}})"
)
_BRACKETED = re.compile(rf"({_UNIT}) ?\(([^()]+)\) ?({_UNIT})")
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


def digits_in(cells: Iterable[str]) -> list[str]:
    """The numbers of the cells that are amounts, as they are written."""
    return [match[4] for match in map(as_amount, cells) if match]


def amounts_in(cells: Iterable[str], mark: Mark) -> dict[str, Amount]:
    """Those of the cells that are amounts, if one decimal mark, at best `mark`, fits them all."""
    found = {cell: match for cell in cells if (match := as_amount(cell))}
    marks: list[Mark] = [mark, ".", ","]
    for each in dict.fromkeys(marks):
        numbers = {cell: read_number(match[4], each) for cell, match in found.items()}
        read = {cell: _amount(found[cell], n) for cell, n in numbers.items() if n is not None}
        if len(read) == len(found):
            return read
    return {}


def _amount(match: re.Match[str], number: Decimal) -> Amount:
    is_negative = bool(match[1].strip("+") or match[3])
    return Amount(number.copy_negate() if is_negative else number, match[2] + match[5])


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
