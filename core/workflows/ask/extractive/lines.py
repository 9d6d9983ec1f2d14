"""What choosing quotations can come to, and a passage's lines as quotations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.engine.walk.quoting import Quote, sentences_of
from core.types import Hit

LONGEST_RUN = 1500
_SHORTEST_OVERLAP = 12
_MOST_PASSAGES = 12


@dataclass
class Quoted:
    """`more` are passages to list beside the quoted ones."""

    quotes: list[Quote]
    more: list[Hit] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass
class Unanswered:
    """`closest` has a sentence of each of the `nearest` passages, if they are on the subject.

    Documents are named in `notices`, not in the `reason`, which a shared link shows.
    """

    nearest: list[Hit] = field(default_factory=list)
    closest: list[Quote] = field(default_factory=list)
    reason: str = ""
    notices: list[str] = field(default_factory=list)


def lines_of(hits: Sequence[Hit]) -> list[Quote]:
    """The paragraphs and rows of consecutive passages, without what each repeats of the last."""
    lines = []
    for before, hit in zip([None, *hits], hits, strict=False):
        fresh = _overlap(before, hit) if before else 0
        for start, end, table, row in hit.stretches():
            found = re.compile(r"\S(?:.*\S)?").finditer(hit.text, max(start, fresh), end)
            lines += [Quote(hit, *line.span(), table=table, row=row) for line in found]
    return lines


def _overlap(before: Hit, hit: Hit) -> int:
    at = before.text.find(hit.text[:_SHORTEST_OVERLAP], 1)
    while at > 0 and not hit.text.startswith(before.text[at:]):
        at = before.text.find(hit.text[:_SHORTEST_OVERLAP], at + 1)
    return len(before.text) - at if at > 0 and before.heading == hit.heading else 0


def is_heading(line: Quote) -> bool:
    return line.text in line.hit.heading.split(" > ")


def length(lines: Sequence[Quote]) -> int:
    return sum(len(line.text) + 1 for line in lines)


def joined(lines: Sequence[Quote]) -> list[Quote]:
    """Neighbours become one quotation. Rows stay apart from prose, to be drawn as a table."""
    runs: list[Quote] = []
    for line in lines:
        last = runs[-1] if runs else None
        follows = last and last.hit is line.hit and 0 <= line.start - last.end <= 2
        if last and follows and last.table is line.table:
            runs[-1] = replace(last, end=line.end, row=None)
        else:
            runs.append(line)
    return runs


def whole(lines: Sequence[Quote], what: str, room: int = LONGEST_RUN) -> Quoted:
    """All of the lines, or their opening with a notice that says so."""
    hits = list({id(line.hit): line.hit for line in lines}.values())[:_MOST_PASSAGES]
    kept: list[Quote] = []
    for line in lines:
        if length([*kept, line]) > room:
            for sentence in sentences_of(line.hit):
                is_within = line.start <= sentence.start and sentence.end <= line.end
                if is_within and length(kept) < room / 2:
                    kept.append(sentence)
            notice = f"Only the opening of {what} is quoted. Open the source to read on."
            return Quoted(joined(kept), hits, [notice])
        kept.append(line)
    return Quoted(joined(kept), hits)
