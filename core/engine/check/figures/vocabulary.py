"""The words by which a sentence names a row, a column, a period, a direction or a sign."""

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
_UP = (
    r"gr[eo]w(?:s|n|th|ing)?|r[io]s(?:e[sn]?|ing)|increas(?:e[sd]?|ing)|up|higher|climb\w*|jump\w*"
    r"|surg(?:e[sd]?|ing)|soar\w*|expand\w*|expansion|widen\w*|gain(?:ed|ing)|lift\w*|advanced"
    r"|rebound\w*|swell\w*|uptick|strengthen\w*|balloon(?:ed|ing)|boost(?:ed|ing)"
)
_DOWN = (
    r"f[ae]ll(?:s|en|ing)?|drop\w*|declin\w+|decreas\w+|down|lower|shr[aiu]nk\w*|slip\w*|slid\w*"
    r"|dip(?:s|ped|ping)?|reduc(?:ed|tion|ing)|narrow\w*|contract(?:ed|ion)|plung\w+|tumbl\w+"
    r"|plummet\w*|eased|sank|slump\w*|cut|shed|trimmed|retreated|eroded|dwindl\w+"
)
# Which way these go depends on whether more is better.
_BETTER, _WORSE = r"improv(?:ed|es|ing|ement)", r"worsen\w*|deteriorat\w+|weaken\w*"
MOVES = rf"{_UP}|{_DOWN}|{_BETTER}|{_WORSE}|chang(?:e[sd]?|ing)|edg(?:ed|ing)"
MOVEMENT = re.compile(
    rf"(?<![(-])\b(?:(?P<up>{_UP})|(?P<down>{_DOWN})|(?P<better>{_BETTER})|(?P<worse>{_WORSE})"
    r"|chang(?:e[sd]?|ing))\b(?!\))",
    re.IGNORECASE,
)
# Here "up" and "down" belong to the verb.
PARTICLE = re.compile(
    r"\b(?:ma[dk]\w+|add\w*|sum\w*|ate|eat\w*|took|tak\w+|us(?:ed|es)|set|end\w*|tied|soak\w*"
    r"|wr[io]t\w+|pa(?:id|y)|dr[ae]w|br(?:oke|eak)\w*) (up|down)\b"
)

_BELOW = r"loss(?:es)?|lost|deficits?|outflows?|negative|used"
_OWED = r"expenses?|liabilit(?:y|ies)|costs?|charges?|provision"
_ABOVE = r"gains?|income|profits?|earnings|earned|assets?|inflows?|provided|generated|benefits?"
_SIDE = re.compile(rf"\b(?:(?P<below>{_BELOW})|(?P<owed>{_OWED})|{_ABOVE})\b", re.IGNORECASE)
# Lines that a cash flow statement prints in brackets, and a writer without.
OUTLAY = re.compile(
    r"(?i)\b(?:acquisition|(?:re)?purchase|(?:re)?payment|dividend|paid|addition|expenditure|less"
    r"|depreciation|amorti[sz]ation|allowance|tax|treasury|distribution|impairment|write"
    r"|exercised|forfeit|cancel|vested|expired|lapse|disposal|released|settle|utili[sz])"
)
_BRACKETED = re.compile(rf"\((?:{_BELOW}|{_OWED}|{_ABOVE})(?: in| for| from)?\)", re.IGNORECASE)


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
    if 0 < given.month < 3:
        # A year that ends in January or February goes by that year's number or the one before.
        return None if given.year and claimed.year > given.year else 1
    return float(claimed.year == given.year)


_BURDENS = words_of("cost loss debt liability deficit borrowings ratio rate days")


def direction(text: str, subject: frozenset[str] = frozenset()) -> int:
    """1 for up and -1 for down, by the last word that says; 0 if none does."""
    for match in reversed(list(MOVEMENT.finditer(text))):
        if match["up"] or match["down"]:
            return 1 if match["up"] else -1
        if (match["better"] or match["worse"]) and not subject & _BURDENS:
            return 1 if match["better"] else -1
    return 0


def sides(text: str) -> list[str]:
    """In order: "below" for a word like loss, "owed" for expense, and "above" for gain."""
    return [match.lastgroup or "above" for match in _SIDE.finditer(text)]


def bracketed_side(label: str) -> str:
    """What a negative figure is under a label such as "Gain (loss)"."""
    return next((sides(match[0])[0] for match in _BRACKETED.finditer(label)), "")
