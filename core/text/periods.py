"""Names of reporting periods, and whether two of them name the same one."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from core.text.dates import Moment, find_moments

Relation = Literal["same", "different", "unknown"]

_YEAR = r"(?:19|20)\d\d"
YEAR = rf"(?<!\d){_YEAR}(?!\d)"
_SHORT_YEAR = re.compile(r"\bFY ?['’]?(\d\d)(?!\d)", re.IGNORECASE)
_NAMED_YEAR = re.compile(
    rf"""(?<![\d$€£.])(?<!\d,)
    (?: (?P<fiscal>(?<![a-z])FY\s?['’]?|\b(?:fiscal|financial)(?:[ -]years?)?\s
                  |\b(?:Geschäftsjahr|GJ|exercice|ejercicio)\s)
      | (?P<whole>\b(?:(?:full|calendar)[ -]year\s|CY\s?)) | (?<![a-z]) )
    (?P<year>{_YEAR}|(?:(?<=FY)|(?<=FY[ '’])|(?<=CY))\d\d)
    (?:[/–-](?P<second>{_YEAR}|\d\d)(?![/-]\d))? (?!\d|[.,]\d|\s?%|s\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_NTH = {
    "first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4,
    "erste": 1, "zweite": 2, "dritte": 3, "vierte": 4,
}  # fmt: skip
_COUNTS = {"three": 3, "six": 6, "nine": 9, "twelve": 12}
_PART = re.compile(
    rf"""(?<![a-z])(?:
      (?-i:(?P<code>[QH])(?P<after>[1-4])|(?<!\d)(?P<before>[1-4])(?P<code2>[QH]))
        (?:(?:\s?['’]|(?(before)|(?!)))(?P<short>\d\d))? (?={_YEAR}|FY|(?!\w))
    | (?P<nth>{"|".join(_NTH)})[ns]?[ -](?:fiscal\s)?(?P<word>quarter|quartal|half|halbjahr)s?\b
    | (?<!\d)(?P<count>{"|".join(_COUNTS)}|\d\d?)[ -](?P<unit>month|week)s?(?:\speriods?)?
        \s(?:end(?:ed|ing)|to)\b
    | (?P<quarter>quarters?\send(?:ed|ing))\b
    | (?P<annual>(?:fiscal\s)?years?\send(?:ed|ing)|full[ -]year)\b
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_JOINS = re.compile(r"[\s,>:/|(-]*(?:(?:of|in|on|for|des|end(?:ed|ing))\s)?(?:the\s)?", re.I)
_THROUGHOUT = re.compile(r"\b(?:in|for|during) $", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    """0 stands for whatever the name leaves out. A bare "2023" or a date has no length."""

    start: int
    end: int
    # Of 2022/23, the later.
    year: int = 0
    months: int = 0
    # Which quarter or half.
    number: int = 0
    # The month and day on which it ends. `year` is then that day's.
    month: int = 0
    day: int = 0
    fiscal: bool = False
    split: bool = False


def find_periods(text: str) -> list[Period]:
    """In order. "Q4" and "fiscal 2023" side by side are one period."""
    dates = [_dated(each) for each in find_moments(text) if len(each.readings[0]) == 3]
    years = [period for match in _NAMED_YEAR.finditer(text) for period in _years(match)]
    parts = [_part(match) for match in _PART.finditer(text)]
    found: list[Period] = []
    reach = 0
    for each in sorted([*dates, *years, *parts], key=lambda one: (one.start, -one.end)):
        if each.end <= reach:
            continue
        joins = found and (each.start < reach or _JOINS.fullmatch(text, reach, each.start))
        if joins and (both := _joined(found[-1], each)):
            found[-1] = both
        else:
            found.append(each)
        reach = each.end
    return found


def with_years_apart(text: str) -> str:
    """Documents write "2023" where a question has "FY2023" or "FY23"."""
    return re.sub(rf"(?i)\bFY ?({YEAR})(Q?)", r"\1 \2", _SHORT_YEAR.sub(r"20\1", text))


def years_in(text: str) -> list[int]:
    """Also those in a file's name, such as "report2023q1", where no period would be found."""
    return sorted({int(year) for year in re.findall(YEAR, with_years_apart(text))})


def _dated(moment: Moment) -> Period:
    year, month, day = moment.readings[0]
    if len(set(moment.readings)) > 1:
        month = day = 0
    return Period(moment.start, moment.end, year, month=month, day=day)


def _years(match: re.Match[str]) -> list[Period]:
    (start, end), year, fiscal = match.span(), _in_full(match["year"]), bool(match["fiscal"])
    is_whole = (
        fiscal or match["whole"] or _THROUGHOUT.search(match.string, max(0, start - 8), start)
    )
    first = Period(start, end, year, 12 if is_whole else 0, fiscal=fiscal)
    if not match["second"]:
        return [first]
    second = int(match["second"])
    second += year // 100 * 100 + 100 * (year % 100 == 99) if second < 100 else 0
    # "2022-2023" is as often two years.
    if second == year + 1 and (fiscal or "/" in match[0] or len(match["second"]) == 2):
        return [replace(first, year=second, months=12, fiscal=True, split=True)]
    later = [replace(first, start=match.start("second"), year=second)] * (second > year)
    return [replace(first, end=match.end("year")), *later]


def _in_full(year: str) -> int:
    return int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)


def _part(match: re.Match[str]) -> Period:
    number, months = 0, 3 if match["quarter"] else 12
    if name := match["code"] or match["code2"] or match["word"]:
        months = 3 if name[0] in "Qq" else 6
        number = int(match["after"] or match["before"] or _NTH.get(match["nth"].lower(), 0))
    elif count := match["count"]:
        months = int(count) if count.isdecimal() else _COUNTS.get(count.lower(), 0)
        if match["unit"][0] in "Ww":
            # A retailer's quarter has 12, 13, 14 or 16 weeks.
            months = 3 * round(months / 13) or 1
    year = _in_full(match["short"]) if match["short"] else 0
    return Period(*match.span(), year, months, number, fiscal="fiscal" in match[0].lower())


def _joined(left: Period, right: Period) -> Period | None:
    if (left.year and right.year) or (left.month and right.month):
        return None
    dated, other = (left, right) if left.year or not (right.year or right.month) else (right, left)
    if not (dated.year or dated.month) or dated.months not in (0, 12) or dated.number:
        return None
    return replace(
        dated,
        start=left.start,
        end=right.end,
        months=other.months or dated.months,
        number=other.number,
        month=dated.month or other.month,
        day=dated.day or other.day,
        fiscal=left.fiscal or right.fiscal,
    )


def compare_periods(a: Period, b: Period) -> Relation:
    """Unknown if that depends on a company's calendar, or on what a name leaves out."""
    relations = {_by_length(a, b), _by_time(a, b)}
    return "different" if "different" in relations else max(relations, key="unknown".__eq__)


def _by_length(a: Period, b: Period) -> Relation:
    if a.months and b.months:
        differ = a.months != b.months or (a.number and b.number and a.number != b.number)
        return "different" if differ else "same"
    # A column headed "2023" may be a quarter's.
    return "same" if {a.months, b.months} <= {0, 12} else "unknown"


def _by_time(a: Period, b: Period) -> Relation:
    if a.month and b.month:
        if a.month != b.month or (a.day and b.day and a.day != b.day):
            return "different"
        return _by_year(a, b)
    if a.year and b.year and (a.month or b.month):
        return _by_last_day(a, b) if b.month else _by_last_day(b, a)
    relation = _by_year(a, b)
    return "unknown" if relation == "same" and a.number != b.number else relation


def _by_year(a: Period, b: Period) -> Relation:
    if not (a.year and b.year):
        return "unknown"
    if a.split == b.split:
        return "same" if a.year == b.year else "different"
    split, other = (a, b) if a.split else (b, a)
    if other.year == split.year and other.fiscal:
        return "same"
    return "unknown" if split.year - other.year in (0, 1) else "different"


def year_end(named: Period, dated: Period) -> tuple[int, int]:
    """The year and month in which the fiscal year ends, if the named period ends on that day."""
    # A year of 52 weeks ends within a week of a month's end.
    last = dated.year * 12 + dated.month - 1 - (0 < dated.day <= 7)
    if named.number:
        last += 12 - named.number * named.months
    return last // 12, last % 12 + 1


def _by_last_day(named: Period, dated: Period) -> Relation:
    year, month = year_end(named, dated)
    # One that ends early in 2023 is called 2022 by some and 2023 by others.
    names = {year, year - 1} if month <= 3 and not named.split else {year}
    if named.year in names:
        is_sure = month == 12 or (len(names) == 1 and not named.number)
        return "same" if is_sure else "unknown"
    if named.number:
        return "different"
    # A day that is not said to end a year may lie within the next fiscal year.
    may_be_within = named.fiscal and dated.months != 12 and month != 12 and named.year == year + 1
    return "unknown" if may_be_within or named.year == dated.year else "different"
