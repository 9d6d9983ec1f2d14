"""Finds a figure that a claim takes from the right row, but from another year's column."""

import re
from collections.abc import Sequence

from core.engine.check.figures import Figure, rounds, same
from core.engine.check.selection import Sentence

_YEAR = re.compile(r"(?<![\d,.$€£])(?:19|20)\d\d(?!\d|[,.]\d|[-–/]\d\d\b)")
_ITS_YEAR = re.compile(
    rf" (?:in|for|at|as of) (?:fiscal (?:year )?|FY ?|[A-Z]\w+ \d\d?, )?({_YEAR.pattern})"
)
# With one of these, a figure may belong to a year that the claim does not name.
_POINTS_ELSEWHERE = re.compile(
    r"\b(?:from|than|versus|vs|against|compared|before|after|prior|previous|preceding|earlier|ago"
    r"|last|next|following|later|since|start|started|began|beginning|opening|opened)\b",
    re.IGNORECASE,
)
_EARLY_MONTH = re.compile(r"\b(?:Jan|Feb|Mar)(?=\b|uary|ruary|ch\b)")


def other_year(
    claim: str, figure: Figure, claimed: Sequence[Figure], evidence: Sequence[Sentence]
) -> str | None:
    """What to tell the reader, if every place that has the figure is such a column."""
    stated = _ITS_YEAR.match(claim, figure.end)
    years = {stated[1]} if stated else set(_YEAR.findall(claim))
    if len(years) != 1 or figure.moment or (not stated and _POINTS_ELSEWHERE.search(claim)):
        return None
    year, notes = years.pop(), []
    for sentence in evidence:
        cells = sentence.row.cells() if sentence.row else []
        for given in (each for each in sentence.figures if _agrees(figure, each)):
            own = next((cell for cell in cells if cell.start <= given.start < cell.end), None)
            meant = [cell for cell in cells if year in _YEAR.findall(cell.column)]
            if not (own and meant and _is_another(year, own.column, claim)):
                return None
            # In "5 in 2024, up on 4", the year's own figure is there too.
            others = (f for f in sentence.figures for c in meant if c.start <= f.start < c.end)
            if not stated and any(_agrees(mine, each) for each in others for mine in claimed):
                return None
            printed = sentence.text[own.start : own.end]
            notes.append(f"The source gives {printed} under “{own.column}”, not for {year}.")
    return notes[0] if notes else None


def _agrees(claimed: Figure, given: Figure) -> bool:
    return same(claimed, given) or rounds(claimed, given)


def _is_another(year: str, column: str, claim: str) -> bool:
    """A fiscal year that ends in January 2023 is often called 2022."""
    years = _YEAR.findall(column)
    is_named_early = _EARLY_MONTH.search(column) and not _EARLY_MONTH.search(claim)
    return (
        bool(years) and year not in years and not (is_named_early and str(int(year) + 1) in years)
    )
