"""The words by which a sentence names a row, a column or a period."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from core.engine.check.wording import stems
from core.text.periods import Period, compare_periods, find_periods

Words = frozenset[str]

# Each usual name of a line in the accounts, and the words that it is compared as.
_SYNONYMS = {
    r"\b(?:sales|turnover|top line)\b(?! and marketing)": "revenue",
    r"\b(?:profits?|earnings|earned)\b": "income",
    r"\b(?:expenses?|charges?|expenditures?)\b": "cost",
    r"\beps\b": "income per share",
    r"\b(?:a|per)[ -]((?:basic |diluted |common |ordinary ){0,2})share\b": r"\1 pershare",
    r"\bcapex\b|\bcapital (?:cost|spending)\b": "purchases property equipment",
    r"\bpp&e": "property plant equipment",
    r"\bsg&a\b": "selling general administrative",
    r"\bg&a\b": "general administrative",
    r"\br&d\b": "research development",
    r"\bd&a\b": "depreciation amortization",
    r"\bcogs\b": "cost goods sold",
    r"\boperations\b": "operating",
    r"\bshareholders?\b": "stockholders",
    r"\bbefore (?:income )?tax(?:es)?\b|\bpre-tax\b": "pretax tax",
    r"\bafter[ -](?:\w+ ){0,2}tax(?:es)?(?: benefits?)?\b": "net",
    r"\bu\.s\.|\bunited states\b": "usa",
    r"\brecord\b": "unmatched",
    r"\b(?:males?|man)\b": "men",
    r"\b(?:females?|woman)\b": "women",
    r"\b(?:within|under|less than) (?:a|the next) year\b|\bnext (?:12|twelve) months": "less 1",
    r"\bone\b": "1",
    r"\bthree\b": "3",
    r"\bfive\b": "5",
    # These share a stem with land, receivables, general, bookings and contributions.
    r"\b(?:landed|received|generated|booked|contributed)\b": "reported",
    r"\bnon[- ](?=\w)": "non",
    r"(?<=\w{3})is(?=ation|ed\b)": "iz",
}
_PATTERNS = [(re.compile(pattern), words) for pattern, words in _SYNONYMS.items()]
_NAMES_NOTHING = frozenset(stems("fiscal year years ended ending months weeks fy"))
SPAN_OF_YEARS = re.compile(r"\b(20\d\d) ?[-–] ?(20\d\d)\b")
_QUARTERS = ("first", "second", "third", "fourth")
# "The first and second quarters", or "from the third quarter to the fourth".
_BARE_QUARTER = re.compile(
    rf"\bthe ({'|'.join(_QUARTERS)})(?=[.,;]|$| (?:and|to) (?:the )?\w+[ -](?:fiscal )?quarter)"
)
_SHORT_YEAR = re.compile(r"\bF(\d\d)\b")


@lru_cache(8192)
def words_of(text: str) -> Words:
    text = text.lower()
    for pattern, words in _PATTERNS:
        text = pattern.sub(words, text)
    return frozenset(stem for stem in stems(text) if stem.isalnum()) - _NAMES_NOTHING


# A row is often named without these.
LIGHT = words_of("total net consolidated less amount common")
# How a figure is reported, which says nothing of what it measures.
REPORTING = words_of(
    """fewer larger smaller greater number
    company group firm business segment category overall reported recorded recognized posted
    booked came come comes stood stands stand amounted amount reached hit totaled totalled
    totaling generated delivered produced contributed carried carrying held holds brought brings
    made makes ran run runs represented representing accounted accounting showed shown shows
    listed lists gave gives given took taking closed finished landed registered achieved
    incurred spent paid received included worth valued value figure level balance position basis
    terms period end close quarter quarters date approximately about roughly around nearly
    almost just some only slightly well over under more less than much far sharply modestly
    barely versus vs against compared comparison relative while whereas which so also still
    already both each all out across between during within through per-cent percent percentage
    point points times respectively prior previous preceding earlier before later last ago same
    going went go moving moved stayed remained unchanged flat change changed difference combined
    together sum add adds adding added average averaged averaging mean share proportion ratio
    equal equals equivalent related tied them itself table statement sheet according line item
    usd dollars million billion thousand up down above below entire steady leaving count
    disclosed filing management saw puts put says after yoy annual full its had having
    left used provided spending when where"""
)


@lru_cache(4096)
def periods_in(text: str) -> tuple[Period, ...]:
    short = [
        Period(*match.span(), 2000 + int(match[1]), 12, fiscal=True)
        for match in _SHORT_YEAR.finditer(text)
    ]
    found = [*find_periods(text), *short]
    quarters = [each for each in found if each.months == 3 and each.number]
    for match in _BARE_QUARTER.finditer(text) if quarters else ():
        if not any(each.start <= match.start(1) < each.end for each in found):
            beside = min(quarters, key=lambda each: abs(each.start - match.start(1)))
            number = _QUARTERS.index(match[1]) + 1
            found.append(replace(beside, start=match.start(1), end=match.end(1), number=number))
    return tuple(sorted(found, key=lambda each: each.start))


def blanked(text: str, spans: Sequence[tuple[int, int]], mark: str = " ") -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = mark * (end - start)
    return "".join(letters)


@lru_cache(8192)
def words_and_period(name: str) -> tuple[Words, Period | None]:
    """A heading that names two years, such as "2019 vs 2018", is about the later."""
    periods = periods_in(name)
    words = words_of(blanked(name, [(each.start, each.end) for each in periods]))
    if not periods or SPAN_OF_YEARS.search(name):
        return words, None
    period = max(periods, key=order)
    if part := next((each for each in periods if not each.year and each.months), None):
        period = replace(period, months=part.months, number=part.number)
    return words, period


def order(period: Period) -> tuple[int, int, int, int]:
    return period.year, period.month, period.number, period.day


def fit(claimed: Period, given: Period | None) -> float | None:
    """From 0 to 1, how surely the two are one period. None if they cannot be."""
    if not given:
        return 0
    relation = compare_periods(claimed, given)
    if relation != "unknown":
        return 1 if relation == "same" else None
    if claimed.month and not claimed.year:
        return float(claimed.month == given.month)
    if claimed.number:
        return 1 if given.month or (given.number == claimed.number and not claimed.year) else 0
    if 0 < given.months < 12 and not claimed.month:
        return 0
    # A year that ends in January or February goes by either number.
    return 1 if claimed.year == given.year or 0 < given.month < 3 else 0
