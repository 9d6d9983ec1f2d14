"""The time that a document says it reports on."""

import re
from typing import NamedTuple

from core.documents.cover import Cover

_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"""
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d\b"
_YEARS = rf"{_YEAR}(?:[/–-](?:20)?\d\d\b(?![/–-]))?"
_IN_A_YEAR = rf"(?:{_DAY}\ )?{_MONTH}(?:\ {_DAY}\b)?"
DATE = rf"""(?:{_IN_A_YEAR}\ ?,?\ ?{_YEAR}|\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]{_YEAR})"""
_RANGE = rf"(?:{DATE}|{_IN_A_YEAR}|{_DAY})\ ?(?:to|through|until|[–—-])\ ?{DATE}"
_COUNT = r"(?:\d\d?|three|six|nine|twelve|thirteen|twenty-six|thirty-nine|fifty-(?:two|three))"
_SPAN = rf"""(?:(?:fiscal|financial|quarterly|first|second|third|fourth|half|reporting)[ -])?
    (?:(?:{_COUNT}\ and\ )?{_COUNT}[ -](?:month|week)s?(?:\ period)?|year|quarter|period|month)"""
_PART = r"""(?:(?:first|second|third|fourth|1st|2nd|3rd|4th)[ -](?:quarter|half)
    |(?:full|half|fiscal|financial)[ -]year|year[ -]end|fiscal|[qh][1-4]|[1-4]q|fy)"""
_PARTS = rf"{_PART}(?:(?:\ |,\ |\ and\ |\ &\ |\ of\ ){_PART}){{0,3}}"
_REPORT = r"""(?:report|accounts|review|results|statements?|budget|(?:jahres|geschäfts)bericht
    |rapport\ annuel|jaarverslag|informe\ anual)"""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


_ENDED = rf"(?P<period>{_SPAN}\ (?:ended|ending|to)(?:\ on)?:?\ (?P<short>{DATE}))"
# A form's fields, which the reader may have run together with their neighbours.
_ANYWHERE = [
    _pattern(rf"(?-i:\bF(?:or|OR))\ the\ {_ENDED}(?!,?\ (?-i:(?!or\b)[a-z]))"),
    _pattern(rf"\bdate\ of\ report\b[^:]{{0,50}}[:)]\ (?P<period>{DATE})"),
    _pattern(
        rf"\bperiod(?:\ covered)?:\ (?:from\ )?(?P<period>{_RANGE}|{DATE}|{_PARTS}\ {_YEARS})"
    ),
    _pattern(rf"\b(?:statement|reporting|billing|accounting)\ period\ (?P<period>{_RANGE})"),
]
_IN_A_TITLE = [
    _pattern(rf"\b{_ENDED}"),
    _pattern(rf"\b(?P<period>(?:{_YEAR}\ )?{_PARTS}(?:\ of)?\ ?{_YEARS})"),
    _pattern(rf"\b(?P<period>{_YEAR}\ {_PARTS}\b|(?:[qh][1-4]\ )?fy\ ?\d\d\b)"),
    _pattern(rf"\b(?:period|{_REPORT})(?:\ for|\ from)?[:,]?\ (?P<period>{_RANGE})"),
    _pattern(rf"\b{_REPORT}(?:\ for(?:\ the\ year)?|\ as\ (?:of|at))?[:,]?\ (?P<period>{DATE})"),
    _pattern(rf"\b{_REPORT}(?:\ for(?:\ the\ year)?)?[:,]?\ (?P<period>{_YEARS})(?![/–-])"),
    _pattern(rf"\b(?P<period>{_YEARS})\ (?:\w+\ )?{_REPORT}\b"),
    _pattern(rf"^as\ (?:of|at)\ (?P<period>{DATE})$"),
]
_A_MONTH = _pattern(_MONTH)
_ORDINALS = ("first", "second", "third", "fourth")
_QUARTER = _pattern(rf"({'|'.join(_ORDINALS)})[ -]quarter(?:\ and\ \D+(?=\ ))?")
_TITLE_LINES = 8


class Period(NamedTuple):
    """`short` is for a title, where there is little room."""

    words: str = ""
    short: str = ""


def period_of(cover: Cover, title: str) -> Period:
    """A sentence's dates may be about anything, so only titles and a form's fields count."""
    lines = [line.text for line in cover.lines]
    # A field's label and its value may be lines, or cells, of their own.
    searches = [(pattern, " ".join(lines)) for pattern in _ANYWHERE]
    titles = [title, *(line.text for line in cover.lines[:_TITLE_LINES] if line.is_display)]
    searches += [(pattern, text) for text in titles for pattern in _IN_A_TITLE]
    for pattern, text in searches:
        if found := pattern.search(text):
            short = found.groupdict().get("short") or found["period"]
            return Period(_tidy(found["period"]), _shortened(_tidy(short)))
    return Period()


def _shortened(words: str) -> str:
    words = _QUARTER.sub(lambda found: f"Q{_ORDINALS.index(found[1].lower()) + 1}", words)
    return _A_MONTH.sub(lambda month: month[0][:3], words)


def _tidy(words: str) -> str:
    words = re.sub(r"[A-Za-z]{3,}|\b(?:TO|OF|ON)\b", lambda word: word[0].lower(), words)
    words = _A_MONTH.sub(lambda month: month[0].capitalize(), words).replace(" ,", ",")
    return words[:1].upper() + words[1:]
