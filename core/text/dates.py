"""Calendar dates and clock times."""

import re
from dataclasses import dataclass

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_ELSEWHERE = (
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_NUMBERS = {
    name: number
    for names in (MONTHS, [month[:3] for month in MONTHS], *map(str.split, _ELSEWHERE))
    for number, name in enumerate(names, 1)
}
_NAMES = "|".join(name for name in sorted(_NUMBERS, key=len, reverse=True) if len(name) > 3)
_MONTH = rf"(?P<month>{_NAMES}|[Mm]ai|mei|(?:{'|'.join(m[:3] for m in MONTHS)}|Sept)\b\.?)"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_DATES = [
    re.compile(rf"(?<![\w.,/]){pattern}(?!\w|[.,:]\d)")
    for pattern in (
        rf"{_YEAR}[-/](?P<month>1[0-2]|0?[1-9])[-/]{_DAY}(?:T[\d:.+Z]+)?",
        rf"(?P<either>3[01]|[12]\d|0?[1-9])[/.]{_DAY}[/.]{_YEAR}",
        rf"{_DAY}(?: of| de|er|\.(?= \w+ \d{{4}}| (?!{'|'.join(MONTHS)})))? {_MONTH}"
        rf"(?:(?: ?,?| de) {_YEAR})?",
        rf"{_MONTH} (?:the )?{_DAY}(?: ?,? {_YEAR})?",
        rf"{_MONTH}(?:,| of| de)? {_YEAR}",
    )
]
_DATES.append(
    re.compile(rf"(?<!\d)(?:{_YEAR} ?年 ?)?(?P<month>1[0-2]|0?[1-9]) ?月(?: ?{_DAY} ?[日号])?")
)
_TIME = re.compile(
    r"(?<![\w.:])(?P<hour>2[0-3]|[01]?\d)(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m\b"
    r"|(?<![\w.:])(?P<hour24>2[0-3]|[01]?\d):(?P<minute24>[0-5]\d)(?![\w:])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Moment:
    """`readings` holds (year, month, day) with 0 for a part left out, or (minutes,) for a time.

    3/4/2020 has two readings, and so has 6:30.
    """

    start: int
    end: int
    readings: tuple[tuple[int, ...], ...]

    def within(self, other: "Moment") -> bool:
        """Whether `other` has every part that this one has."""
        return any(
            len(mine) == len(theirs) and all(a in (0, b) for a, b in zip(mine, theirs, strict=True))
            for mine in self.readings
            for theirs in other.readings
        )


def find_moments(text: str) -> list[Moment]:
    found = [_date(match) for pattern in _DATES for match in pattern.finditer(text)]
    found += [_time(match) for match in _TIME.finditer(text)]
    kept: list[Moment] = []
    for moment in sorted(found, key=lambda each: (each.start, -each.end)):
        if moment.readings and (not kept or moment.start >= kept[-1].end):
            kept.append(moment)
    return kept


def _date(match: re.Match[str]) -> Moment:
    parts = match.groupdict()
    year, day = int(parts["year"] or 0), int(parts.get("day") or 0)
    if either := int(parts.get("either") or 0):
        orders = ((either, day), (day, either))
        return Moment(*match.span(), tuple((year, m, d) for m, d in orders if m <= 12))
    name = parts["month"]
    month = int(name) if name.isdigit() else _NUMBERS.get(name) or _NUMBERS[name[:3]]
    return Moment(*match.span(), ((year, month, day),))


def _time(match: re.Match[str]) -> Moment:
    hour = int(match["hour"] or match["hour24"])
    hours = [hour, hour + 12] if 0 < hour < 12 else [hour]
    if match["half"]:
        hours = [hour % 12 + (12 if match["half"].lower() == "p" else 0)]
    minute = int(match["minute"] or match["minute24"] or 0)
    # Counted from 1, since 0 stands for a part left out.
    return Moment(*match.span(), tuple((each * 60 + minute + 1,) for each in hours))
