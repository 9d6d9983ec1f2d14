"""Periods as CVs write them: "Jan 2019 - Present", "03/2016 – 08/2021", "since 2020"."""

import re
from typing import NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR = r"(?:19[5-9]\d|20[0-6]\d)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|spring|summer|fall|autumn|winter)"
)
_DATE = (
    rf"(?:(?:\d\d? )?{_MONTH}\.?(?: \d\d?)?,? |(?:\d\d?[/.]){{1,2}})?{_YEAR}"
    r"(?:[-/](?:0\d|1[0-2])(?:[-/][0-3]\d)?(?!\d))?"
)
_NOW = r"present|now|today|current(?:ly)?|ongoing|date|heute"
PERIOD = re.compile(
    rf"(?<![\w/])(?:(?P<since>since )?(?P<start>{_DATE})"
    rf"(?: ?(?:[-–—‑]+|to|until) ?(?:(?P<end>{_DATE})|(?P<short>\d\d)|(?P<now>{_NOW})))?)(?![\w%])",
    re.IGNORECASE,
)
_STILL = 9999.0


class Period(NamedTuple):
    """In years, with the month as a fraction."""

    start: float
    end: float

    @property
    def is_current(self) -> bool:
        return self.end == _STILL


def period_in(text: str) -> Period | None:
    found = max(PERIOD.finditer(text), key=lambda each: len(each[0]), default=None)
    if found is None:
        return None
    start = _moment(found["start"])
    if found["now"] or (found["since"] and not found["end"]):
        return Period(start, _STILL)
    if found["short"]:
        return Period(start, max(start, start // 100 * 100 + int(found["short"])))
    return Period(start, _moment(found["end"] or found["start"]))


def _moment(date: str) -> float:
    """Months only put entries in order, so 01/08/2016 may be read either way."""
    year = re.findall(_YEAR, date)[0]
    named = [number for number, name in enumerate(_MONTHS, 1) if name in date.lower()]
    numbers = [int(each) for each in re.findall(r"\d+", date.replace(year, " ", 1))]
    month = next((each for each in (*named, *numbers) if 1 <= each <= 12), 1)
    return int(year) + (month - 1) / 12
