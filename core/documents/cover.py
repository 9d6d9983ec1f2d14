"""A document's opening, as lines: where it says what it is, and which period it reports on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from core.documents.document import Block

_PAGES = 3
_BLOCKS = 120
_COVER_LINES = 30
_LONGEST_LINE = 1500
_LONGEST_DISPLAY_LINE = 220
_RULE = re.compile(r"_{3,}|\n")
_ABBREVIATED = re.compile(r"(?i)\b(?:inc|ltd|corp|co|[a-z]\.[a-z])\.$")
_FORM_LINES = 12
_FORM = re.compile(
    r"(?:^|\d )((?i:form|schedule(?= \d+[a-z]))) "
    r"((?=\S*\d)[A-Z\d]{1,5}(?:[-–‑/][A-Z\d]{1,4}){0,2})$"
)
_ABSTRACT = re.compile(r"(?i:abstract)(?:$|[.:—]| [A-Z])")
_SALUTATION = re.compile(
    r"(?:Dear|Sehr geehrte[rs]?|Liebe[rs]?|Chère?s?|Cher|Estimad[oa]s?|Geachte|To whom it)\b"
)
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


@dataclass(frozen=True)
class Line:
    text: str
    is_heading: bool = False
    in_table: bool = False
    depth: int = 0

    @property
    def is_display(self) -> bool:
        """Set apart, as on a title page, and not a sentence or a table's cell."""
        if self.in_table or len(self.text) > _LONGEST_DISPLAY_LINE:
            return False
        return self.is_heading or self.text[-1] not in ".!?;,。" or is_abbreviated(self.text)


@dataclass(frozen=True)
class Cover:
    """`lines` are those at the top of the first page, and `text` is that of the first pages."""

    lines: list[Line]
    text: str

    @property
    def display(self) -> list[str]:
        return [line.text for line in self.lines if line.is_display]

    @property
    def form(self) -> str:
        """The name of the official form that it fills in, such as "10-K" or "Form 990"."""
        for text in self.display[:_FORM_LINES]:
            if found := _FORM.search(text):
                is_known_by_code = found[1].lower() == "form" and "-" in found[2]
                return found[2] if is_known_by_code else f"{found[1].title()} {found[2]}"
        return ""

    @property
    def is_paper(self) -> bool:
        return any(_ABSTRACT.match(line.text) for line in self.lines)

    @property
    def is_letter(self) -> bool:
        return any(_SALUTATION.match(line.text) for line in self.lines)


def is_abbreviated(text: str) -> bool:
    return bool(_ABBREVIATED.search(text[-8:]))


def cover_of(blocks: Sequence[Block]) -> Cover:
    first = blocks[0].page or 0
    opening = list(takewhile(lambda b: (b.page or 0) < first + _PAGES, blocks[:_BLOCKS]))
    on_first = [block for block in opening if (block.page or 0) == first]
    # A first page may hold no more than a logo's word or a stamp.
    is_blank = sum(len(block.text) for block in on_first) < 12
    lines = list(islice(_lines(opening if is_blank else on_first), _COVER_LINES))
    return Cover(lines, "\n".join(block.text[:_LONGEST_LINE] for block in opening))


def _lines(blocks: Sequence[Block]) -> Iterator[Line]:
    table = None
    for block in blocks:
        if block.kind == "code":
            continue
        pieces = block.cells or (block.text,)
        if block.table and block.table is not table:
            pieces = (*block.table.columns, *pieces)
        table = block.table
        # A form's layout is often a table, whose rows of one cell are just lines.
        in_table = sum(map(bool, pieces)) > 1 or bool(table and table.columns)
        for piece in pieces:
            for text in filter(None, map(str.strip, _RULE.split(piece[:_LONGEST_LINE]))):
                yield Line(text, block.kind == "heading", in_table, len(block.heading))


def verbose(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


_ENDED = rf"(?P<period>{_SPAN}\ (?:ended|ending|to)(?:\ on)?:?\ (?P<short>{DATE}))"
# A form's fields, which the reader may have run together with their neighbours.
_ANYWHERE = [
    verbose(rf"(?-i:\bF(?:or|OR))\ the\ {_ENDED}(?!,?\ (?-i:(?!or\b)[a-z]))"),
    verbose(rf"\bdate\ of\ report\b[^:]{{0,50}}[:)]\ (?P<period>{DATE})"),
    verbose(rf"\bperiod(?:\ covered)?:\ (?:from\ )?(?P<period>{_RANGE}|{DATE}|{_PARTS}\ {_YEARS})"),
    verbose(rf"\b(?:statement|reporting|billing|accounting)\ period\ (?P<period>{_RANGE})"),
]
_IN_A_TITLE = [
    verbose(rf"\b{_ENDED}"),
    verbose(rf"\b(?P<period>(?:{_YEAR}\ )?{_PARTS}(?:\ of)?\ ?{_YEARS})"),
    verbose(rf"\b(?P<period>{_YEAR}\ {_PARTS}\b|(?:[qh][1-4]\ )?fy\ ?\d\d\b)"),
    verbose(rf"\b(?:period|{_REPORT})(?:\ for|\ from)?[:,]?\ (?P<period>{_RANGE})"),
    verbose(rf"\b{_REPORT}(?:\ for(?:\ the\ year)?|\ as\ (?:of|at))?[:,]?\ (?P<period>{DATE})"),
    verbose(rf"\b{_REPORT}(?:\ for(?:\ the\ year)?)?[:,]?\ (?P<period>{_YEARS})(?![/–-])"),
    verbose(rf"\b(?P<period>{_YEARS})\ (?:\w+\ )?{_REPORT}\b"),
    verbose(rf"^as\ (?:of|at)\ (?P<period>{DATE})$"),
]
_A_MONTH = verbose(_MONTH)
_ORDINALS = ("first", "second", "third", "fourth")
_QUARTER = verbose(rf"({'|'.join(_ORDINALS)})[ -]quarter(?:\ and\ \D+(?=\ ))?")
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
