"""Tells when a question points at a page or a clause by its number."""

import re
from dataclasses import dataclass

from core.text.figures import BELOW_TWENTY, ORDINAL

_PAGE = re.compile(
    r"\b(?:pages?|slides?|pp?\.|pg\.?|seiten?|p[áa]ginas?) ?(?:number |no\.? |#)?"
    rf"(?P<first>\d{{1,5}}|{'|'.join(BELOW_TWENTY)})\b(?![.,]\d)"
    r"(?: ?(?:[-–]|to|and) ?(?P<last>\d{1,5})\b)?"
    rf"|\b(?<!ty-)(?P<ordinal>{'|'.join(ORDINAL)}|last|final|\d{{1,4}}(?:st|nd|rd|th))"
    r" (?:page|slide)\b",
    re.IGNORECASE,
)
# People use these for one another, and a document often prints the number alone.
DIVISIONS = "clause section subsection article paragraph para rule regulation § artikel abschnitt"
# These are told apart by their word.
LABELLED = "schedule appendix annex exhibit table figure"
KIND = "|".join(f"{DIVISIONS} {LABELLED} chapter part item note step".split())
NUMBER = r"\d{1,4}[A-Za-z]?(?:\.\d{1,3})*|(?-i:[IVX]{1,6}|[A-H](?:\.\d{1,2})*)"
_CLAUSE = re.compile(
    rf"(?:(?<!\w)(?P<kind>{KIND})\.? ?(?:number |no\.? )?(?<![a-z])"
    r"|(?<![\w.])(?=[\d.]+\([a-z]\)|\d+\.[\d.]+ says?\b))"
    r"(?!(?-i:I) (?!of |in |say))"
    rf"(?P<number>{NUMBER})(?!\w|[.,-]\d)(?P<parts>(?: ?\(\w{{1,4}}\))*)",
    re.IGNORECASE,
)
LAST = -1


@dataclass(frozen=True)
class Pages:
    """`rest` is the question without them. `first` may be `LAST`."""

    first: int
    last: int
    rest: str
    is_numbered: bool


@dataclass(frozen=True)
class Clause:
    """In "section 4(b)", `parts` is ("b",). `rest` is the question without `text`."""

    text: str
    kind: str
    number: str
    parts: tuple[str, ...]
    rest: str


def _without(match: re.Match[str]) -> str:
    return " ".join(f"{match.string[: match.start()]} {match.string[match.end() :]}".split())


def pages_in(query: str) -> Pages | None:
    if not (match := _PAGE.search(query)):
        return None
    word = (match["first"] or match["ordinal"]).lower()
    words = BELOW_TWENTY | ORDINAL
    first = int(word.rstrip("stndrh")) if word[0].isdigit() else words.get(word, LAST)
    last = max(first, int(match["last"] or first))
    return Pages(first, last, _without(match), bool(match["first"]))


def clause_in(query: str) -> Clause | None:
    if not (match := _CLAUSE.search(query)):
        return None
    kind, parts = (match["kind"] or "clause").lower(), re.findall(r"\w+", match["parts"])
    return Clause(match[0], kind, match["number"].upper(), tuple(parts), _without(match))
