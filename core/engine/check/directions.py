"""Words that say which way a figure moved, and which side of zero it is on."""

import re

from core.engine.check.naming import words_of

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
_BURDENS = words_of("cost loss debt liability deficit borrowings ratio rate days")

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
