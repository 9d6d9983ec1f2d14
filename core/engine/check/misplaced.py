"""Finds a figure that a table has, but in another row or year than the claim gives it.

The entailment model hardly tells one cell from the next. These checks speak only when they are
sure, since a claim may call a row by any of its synonyms.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from core.engine.check.cells import Cell, Row
from core.engine.check.selection import Selection, Sentence, Source
from core.engine.check.wording import stems
from core.text.figures import Figure, rounds, same

_YEAR = re.compile(r"(?<![\d,.$€£])(?:19|20)\d\d(?!\d|[,.]\d|[-–/]\d\d\b)")
_ITS_YEAR = re.compile(
    rf" (?:in|for|at|as of) (?:fiscal (?:year )?|FY ?|[A-Z]\w+ \d\d?, )?({_YEAR.pattern})"
)
# With one of these, a figure may belong to a year that the claim does not name.
_POINTS_ELSEWHERE = re.compile(
    r"\b(?:from|than|versus|vs|against|compared|before|after|prior|previous|preceding|earlier|ago"
    r"|last|next|following|later|since|start|started|began|beginning|opening|opened)\b"
)
_EARLY_MONTH = re.compile(r"\b(?:Jan|Feb|Mar)(?=\b|uary|ruary|ch\b)")
_ASIDE = re.compile(r"\([^()]*\)|\^\S+")
_IDLE = frozenset(stems("total reported amounted came stood fiscal year ended company about"))


class _Place(NamedTuple):
    sentence: Sentence
    row: Row
    cell: Cell

    @property
    def printed(self) -> str:
        return self.sentence.text[self.cell.start : self.cell.end]


def misplaced(
    claim: str,
    figure: Figure,
    claimed: Sequence[Figure],
    selection: Selection,
    sources: Sequence[Source],
) -> str | None:
    """What to tell the reader, if every place that has the figure is a cell of something else."""
    if figure.moment or figure.kind == "year":
        return None
    notes = []
    for index, sentence in selection.chosen:
        for given in (each for each in sentence.figures if _agrees(figure, each)):
            cells = sentence.row.cells() if sentence.row else []
            cell = next((each for each in cells if each.start <= given.start < each.end), None)
            if not (sentence.row and cell):
                return None
            place = _Place(sentence, sentence.row, cell)
            notes.append(
                _other_row(claim, figure, claimed, place, sources, sources[index].title.text)
                or _other_year(claim, figure, claimed, place)
            )
    return notes[0] if notes and all(notes) else None


def _agrees(claimed: Figure, given: Figure) -> bool:
    return same(claimed, given) or rounds(claimed, given)


def _other_year(claim: str, figure: Figure, claimed: Sequence[Figure], place: _Place) -> str | None:
    stated = _ITS_YEAR.match(claim, figure.end)
    years, own = {stated[1]} if stated else set(_YEAR.findall(claim)), place.cell.column
    if len(years) != 1 or not _YEAR.search(own):
        return None
    year = years.pop()
    meant = [cell for cell in place.row.cells() if year in _YEAR.findall(cell.column)]
    # A fiscal year that ends in January 2023 is often called 2022.
    is_early = _EARLY_MONTH.search(own) and not _EARLY_MONTH.search(claim)
    if not meant or year in own or (is_early and str(int(year) + 1) in own):
        return None
    if not stated:
        words = claim.lower().replace(place.row.row.cells[0].lower(), "")
        # In "5 in 2024, up on 4", the year's own figure is there too.
        theirs = (f for f in place.sentence.figures for c in meant if c.start <= f.start < c.end)
        if _POINTS_ELSEWHERE.search(words) or any(_agrees(a, b) for b in theirs for a in claimed):
            return None
    return f"The source gives {place.printed} under “{own}”, not for {year}."


def _other_row(
    claim: str,
    figure: Figure,
    claimed: Sequence[Figure],
    place: _Place,
    sources: Sequence[Source],
    title: str,
) -> str | None:
    """The words that lead up to the figure name another row of its table, and nothing more."""
    amounts = (each for each in claimed if not each.moment and each.kind != "year")
    start = max((each.end for each in amounts if each.end <= figure.start), default=0)
    leading, table = _words(claim[start : figure.hedge_start]), place.row.table
    label, section = place.row.row.cells[0], place.row.row.section
    own = _words(_ASIDE.sub("", label))
    if not own or own <= _words(claim):
        return None
    known = _words(" ".join([title, table.caption, *table.columns]))
    for other in (sentence.row for source in sources for sentence in source.sentences):
        if not other or (other.table.number, other.table.columns) != (table.number, table.columns):
            continue
        name = other.row.cells[0]
        theirs = _words(_ASIDE.sub("", name))
        if (
            theirs <= leading <= known | _words(f"{other.row.section} {name}")
            and not theirs <= _words(f"{section} {label}")
            and any(cell.column == place.cell.column for cell in other.cells())
            and not any(_agrees(figure, each) for each in other.figures())
        ):
            return f"The source gives {place.printed} for “{label}”, not for “{name}”."
    return None


def _words(text: str) -> set[str]:
    return {stem for stem in stems(text) if stem.isalpha()} - _IDLE
