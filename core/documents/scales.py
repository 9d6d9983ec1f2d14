"""Finds statements such as "In millions, except per share data", and what each one governs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import cast

from core.documents.document import Block
from core.documents.sentences import sentence_spans
from core.tables import Scale, Table, TableRow, Unit

_SIGN = r"(?:\b[A-Z]{1,3})?[$€£¥₹₩]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|SEK|NOK|DKK|INR|ZAR|PLN|BRL|HKD|SGD|Rs)\b\.?"
_MONEY = r"(?i:(?:(?:U\.? ?S\.?|Canadian|Australian|Hong Kong|Swiss|Swedish|Japanese) )?(?:dollars|euros?|pounds(?: sterling)?|francs|yen|yuan|rupees|kron[eo]r)\b)"
_CURRENCY = re.compile(rf"{_SIGN}|{_MONEY}")
# A unit's full word counts after "in" or beside a currency; its short forms only beside a currency.
_UNITS: dict[Unit, tuple[str, str]] = {
    "thousands": (
        r"thousands?|tausend|tsd|milliers|miles de|migliaia|['’‘]?000['’]?s|['’‘]000",
        "k|000",
    ),
    "lakhs": (r"lakhs?", "lacs?"),
    "millions": (r"millions?|millionen|mio|millones|milioni", "m|mm|mn|mill?"),
    "crores": (r"crores?", "cr"),
    "billions": (r"billions?|milliarden|mrd|milliards", "b|bn|bln"),
    "trillions": (r"trillions?", "tn"),
}
_OTHER_FORMS: dict[Unit, str] = {
    "thousands": r"\bT(?:EUR|CHF|USD|€)|\bk(?:€|\$|£|EUR)|单位[:：] ?(?:人民币)?千元|単位[:：] ?千円",
    "millions": r"\bM(?:SEK|EUR|NOK|DKK|USD|€)|单位[:：] ?(?:人民币)?百万元|単位[:：] ?百万円",
}
_UNIT = re.compile(
    "|".join(
        rf"(?P<{unit}>(?:(?i:\b(?:in|en)) (?:(?:{_SIGN}) ?)?|(?:{_SIGN}) ?|(?:^|\()(?=\S+(?:$|\)|,| of| (?:{_SIGN}))))"
        rf"(?i:{word})\b|(?:{_SIGN}) ?(?i:{short})\b(?![.,]\d)|{_OTHER_FORMS.get(unit, '(?!)')})"
        for unit, (word, short) in _UNITS.items()
    )
)
_HINT = re.compile(
    r"(?i)illi|thousand|000|lakh|crore|tausend|tsd|mio|mrd|miles|migl|[$€£¥₹単单]|\bin [A-Z]{3}\b|(?-i:[A-Z]{3})|dollars|euro|pounds"
)
# "In thousands of stores" counts things. "In thousands of dollars" is a scale.
_COUNTS_THINGS = re.compile(rf" of (?!{_SIGN}|{_MONEY}|(?i:shares|units|ton|[A-Z]{{3}}\b))")
_ONLY_CURRENCY = re.compile(rf"(?i:\bin) (?:{_SIGN}|{_MONEY})(?! ?\d)")
_BRACKETED = re.compile(r"[(\[（](?:[^()\[\]（）]|\([^()]{0,40}\)){2,200}[)\]）]")
_ABOUT_FIGURES = re.compile(
    r"(?i)\b(?:amounts?|figures|tabular|tables?|dollars|numbers|values|statements|stated|expressed|presented|reported)\b"
)
_STANDING = re.compile(r"(?i)\b(?:tabular|tables|all|unless|except (?:as|where)|statements)\b")
_EXCEPT = re.compile(r"(?i)\b(?:except|excluding|other than|außer|sauf)\b")
_NOT_AN_AMOUNT = re.compile(
    r"(?i)%|\b(?:per(?: \w+){0,3} (?:share|unit|ads)|per-share|eps|percent(?:age)?s?|ratio|cents"
    r"|(?:exercise|share|stock|average|closing|market) price|grant[- ]date fair value|basis points"
    r"|(?:in|\()\s?(?:years|days|months)|number of (?!(?:\w+ )?shares)|headcount|employees$)"
)
_SHARES = re.compile(r"(?i)\bshares\b")
_LONGEST_LINE = 160
# Blocks of other text that may stand between a statement and its table.
_REACH = 6
_FIGURE = re.compile(r"[^\w%]{0,4}(?:[A-Z]{1,3}\W{0,3})?\d[\d.,'’ ]*[^%a-zA-Z]{0,8}(?:\^\S+)?")


def _units(text: str) -> list[tuple[Unit, re.Match[str]]]:
    return [
        (cast(Unit, match.lastgroup), match)
        for match in _UNIT.finditer(text)
        if not _COUNTS_THINGS.match(text, match.end())
        and not text[: match.start()].rstrip()[-1:].isdigit()
        or match[0][:2].lower() in ("in", "(i", "(m", "(t")
    ]


def is_scale_line(text: str) -> bool:
    """Whether a cell or line says how figures are stated, and little else."""
    if len(text) > _LONGEST_LINE or not (units := _units(text)):
        return False
    lead = text[: units[0][1].start()]
    return lead.lstrip()[:1] in "([" or all(
        _ABOUT_FIGURES.match(word)
        or _CURRENCY.match(word)
        or word.lower() in ("all", "are", "u.s.", "unaudited,")
        for word in lead.split()
    )
