"""Reads statements such as "In millions, except per share data", and applies one to a cell."""

import re
from functools import lru_cache
from typing import cast
from unicodedata import normalize

from core.tables import Scale, Table, TableRow, Unit
from core.text.sentences import sentence_spans

_CODES = "USD EUR GBP CHF JPY CNY RMB CAD AUD NZD SEK NOK DKK INR ZAR PLN BRL HKD SGD Rs"
_SIGN = rf"(?:\b[A-Z]{{1,3}})?[$€£¥₹₩]|\b(?:{'|'.join(_CODES.split())})(?![A-Za-z]{{3}})\.?"
_NAMED = {"dollar": "$", "euro": "€", "pound": "£", "yen": "¥", "rupee": "₹"}
_MONEY = (
    r"(?i:\b(?:(?:U\.? ?S\.?|Canadian|Australian|Hong Kong|Swiss|Swedish|Japanese) )?"
    r"(?:dollars|euros?|pounds(?: sterling)?|francs|yen|yuan|rupees|kron[eo]r)\b)"
)
CURRENCY = re.compile(rf"{_SIGN}|{_MONEY}")
# A unit's words, the short forms that count only beside a currency, and forms that need neither.
_UNITS: dict[Unit, tuple[str, str, str]] = {
    "thousands": (
        "thousands?|tausend|tsd|milliers|miles de|migliaia|['’‘]?000['’]?s|['’‘]000",
        "k|000",
        r"\bT(?:EUR|CHF|USD)\b|\b[Tk][€$£]|[:：] ?(?:人民币)?千[元円]",
    ),
    "lakhs": ("lakhs?", "lacs?", "(?!)"),
    "millions": (
        "millions?|millionen|mio|millones|milioni",
        "m|mm|mn|mill?",
        r"\bM(?:SEK|EUR|NOK|DKK|USD)\b|\bM€|[:：] ?(?:人民币)?百万[元円]",
    ),
    "crores": ("crores?", "cr", "(?!)"),
    "billions": ("billions?|milliarden|mrd|milliards", "b|bn|bln", "(?!)"),
    "trillions": ("trillions?", "tn", "(?!)"),
}
_BEFORE_UNIT = rf"(?i:\b(?:in|en)) (?:(?:{_SIGN}) ?)?|(?:{_SIGN}) ?|(?:^|(?<=[(\[]))"
_UNIT = re.compile(
    "|".join(
        rf"(?P<{unit}>(?:{_BEFORE_UNIT})(?i:{word})\b"
        rf"|(?:{_SIGN}) ?(?i:{short})\b(?![.,]?\d)|{alone})"
        for unit, (word, short, alone) in _UNITS.items()
    )
)
# Far quicker than `_UNIT`, which is tried only where this finds something. For lower-case text.
_MAY_STATE = re.compile(
    r"illi(?<!\d .illi)|thousand|000(?<![\d,.]000)|lakh|lac|crore|tausend|tsd|mio|mrd|millones"
    r"|miles de|migliaia|milioni|[千万]|[$€£¥₹₩] ?(?:[a-z]|$|\))|eur|usd|gbp|chf|[snd]ek|nok|dkk"
)
# "In thousands of stores" counts things, and so does a sentence that opens "Millions watched".
_NO_SCALE = re.compile(rf" of (?!{_SIGN}|{_MONEY}|(?i:shares|units|ton)|[A-Z]{{3}}\b)")
_AFTER_BARE_UNIT = re.compile(rf"$|[)\],;.]| (?:of|except|{_SIGN})", re.I)
_ONLY_CURRENCY = re.compile(rf"\b[Ii][Nn] (?:{_SIGN}|{_MONEY})(?=\W*$|,? (?:except|unless))")
_BRACKETED = re.compile(r"[(\[（](?:[^()\[\]（）]|\([^()]{0,40}\)){2,200}[)\]）]")
_FIGURES = "amounts?|figures|tabular|tables?|dollars|numbers|values|statements|angaben|beträge"
_ABOUT_FIGURES = re.compile(
    rf"(?i)\b(?:{_FIGURES})\b.{{0,120}}\b(?:are|is|stated|expressed|presented|reported|shown|given)"
    r"(?: [\w.]+){0,3},? $"
)
_LINE_OPENING = re.compile(
    rf"(?:(?i:{_FIGURES}|all|alle|are|and|shares?|units?|data|unaudited|u\.s\.|单位|単位)"
    rf"|{_SIGN}|[ ,:])*"
)
_EXCEPT = re.compile(r"(?i)\b(?:except|excluding|other than|außer|sauf)\b")
_SHARES = re.compile(r"(?i)(?<!per )(?<!per-)(?<!per common )\bshares?\b")
_COUNTS_SHARES = re.compile(r"(?i)\bshares\b(?<!treasury shares)")
_NO_AMOUNT = re.compile(
    r"(?i)(?<![\d.])(?<!\d )%|(?<!\d )(?<!value )\bper[ -](?:[\w-]{1,30} ){0,3}(?:share|unit|ads)\b"
    r"|\b(?:(?<!and )eps|percent(?:age)?|ratio|cents|basis points|headcount"
    r"|(?:tax|interest|discount) rate$"
    r"|(?:exercise|share|stock|average|closing|market) price|grant[- ]date fair value"
    r"|number of (?!(?:\w+ )?shares))|(?:\bin |\()(?:years|days|months)\)?$"
)
_AMOUNT = re.compile(
    rf"[-−–+( ]*+(?:{_SIGN})?[-−–+( ]*+[\d.][\d.,'’ ]*+(?:\^\S++|[^\w%]|[⁰¹²³⁴-⁹])*+"
)
_NOTE_MARK = re.compile(r"\(\w\)")
_LONGEST_LINE = 160


def units_in(text: str) -> list[tuple[Unit, int]]:
    """Each unit that is stated as a scale, and where. The one in "$5 million" is not."""
    found: list[tuple[Unit, int]] = []
    end = 0
    for hint in _MAY_STATE.finditer(text.replace("İ", "I").lower()):
        match = _UNIT.search(text, max(end, hint.start() - 14), hint.start() + 24)
        if not match or match.start() > hint.end():
            continue
        start, end = match.span()
        is_bare = match[0].isalpha() and match[0][1:].islower()
        if (not is_bare or _AFTER_BARE_UNIT.match(text, end)) and not _NO_SCALE.match(text, end):
            found.append((cast(Unit, match.lastgroup), start))
    return found


def is_scale_line(text: str) -> bool:
    """Whether a cell or line says how figures are stated, and little else."""
    if len(text) > _LONGEST_LINE:
        return False
    places = [at for _, at in units_in(text)] or [m.start() for m in _ONLY_CURRENCY.finditer(text)]
    if not places:
        return False
    is_bracketed = text[0] in "([（" and ")" not in text[: places[0]]
    is_bracketed &= text.rstrip(" :.")[-1] in ")]）" or ")" not in text
    return is_bracketed or bool(_LINE_OPENING.fullmatch(text[: places[0]]))


def statement_in(text: str) -> str | None:
    """The last words of a text that state a scale: a line, a bracket or a sentence."""
    if is_scale_line(text):
        return text
    units = units_in(text)
    if not units:
        return None
    found = [m for m in _BRACKETED.finditer(text) if is_scale_line(m[0])]
    if found:
        return found[-1][0]
    for start, end in reversed(sentence_spans(text)):
        for _, at in units:
            lead = text[max(start, at - 200) : at]
            is_short = end - start <= _LONGEST_LINE and re.search(r"[,:–—-] ?$", lead)
            if start <= at < end and (_ABOUT_FIGURES.search(lead) or is_short):
                return text[start:end] if end - start < 400 else None
    return None


def scale_of(statement: str, page: int | None = None, heading: str = "") -> Scale:
    money, shares = _clauses(statement)
    currency = CURRENCY.search(re.sub(r"\b[TM](?=[A-Z]{3}\b)", "", statement))
    name = currency[0].rstrip(".") if currency else ""
    name = _NAMED.get(name.lower().rstrip("s"), name)
    is_whole = _BRACKETED.fullmatch(statement)
    return Scale(statement[1:-1] if is_whole else statement, money or shares, name, page, heading)


@lru_cache(maxsize=512)
def _clauses(statement: str) -> tuple[Unit | None, Unit | None]:
    """The unit of amounts and that of share counts, which is often another or none."""
    money: Unit | None = None
    shares: Unit | None = None
    begin = 0
    for unit, at in units_in(statement):
        clause = re.split(_EXCEPT, statement[begin:at])[-1]
        is_of_shares = bool(_SHARES.search(clause))
        names_money = CURRENCY.search(clause) or CURRENCY.match(statement, at)
        if is_of_shares:
            shares = shares or unit
        if (not is_of_shares or (names_money and not begin)) and not money:
            money = unit
            exceptions = _EXCEPT.split(statement[at:], maxsplit=1)[1:]
            is_excepted = any(_SHARES.search(part.split(". ")[0]) for part in exceptions)
            if not is_excepted and not CURRENCY.search(statement) and len(units_in(statement)) == 1:
                shares = unit
        begin = at + 4
    return money, shares


def _stated_in_notes(text: str, table: Table) -> str:
    """What a note says of scale, if the text carries its mark."""
    marks = _NOTE_MARK.findall(normalize("NFKC", text)) if table.notes else []
    for note in table.notes:
        mark, _, words = normalize("NFKC", note).lstrip("^").partition(" ")
        if mark in marks and (statement := statement_in(words.split(". ")[0])):
            return statement
    return ""


def unit_of(scale: Scale | None, table: Table, row: TableRow, column: int) -> Unit | None:
    """The unit of one cell. None for a percentage, an amount per share or a stated exception."""
    cell = row.cells[column] if column < len(row.cells) else ""
    if row.is_section or not _AMOUNT.fullmatch(cell) or re.fullmatch(r"(?:19|20)\d\d", cell):
        return None
    name = table.columns[column] if column < len(table.columns) else ""
    label = row.cells[0] if column else ""
    is_money = CURRENCY.search(cell)
    counts_shares = False
    for text in (name, label, row.section.rpartition(" > ")[2]):
        # "Shares used in earnings per share" are shares.
        count, other = _COUNTS_SHARES.search(text), _NO_AMOUNT.search(text)
        if other and not (count and count.start() < other.start()) and not counts_shares:
            is_excepted = _EXCEPT.search(text[: other.start()])
            if not is_excepted:
                return None
        counts_shares |= bool(count) and not is_money and not re.search(r"\d", text)
    for text in (label, name, row.section):
        if own := units_in(text) or units_in(_stated_in_notes(text, table)):
            return own[0][0]
    if not scale:
        return None
    money, shares = _clauses(scale.statement)
    return shares if counts_shares else money or (None if is_money else shares)
