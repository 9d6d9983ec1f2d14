"""A claim's evidence: marked in its passage, and as a sum whose operands open those marks."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from core.types import Claim, Source
from core.ui.shell.markup import button, join, tag

_CONTEXT = 300
_NUMBER = re.compile(r"(\d+(?:[.,]\d+)*)")


class Highlight(NamedTuple):
    start: int
    end: int
    claim: int
    # Such as "2.0", for the first operand in the working of the third claim.
    operand: str = ""


def highlights_in(source: Source, index: int, claims: Sequence[Claim]) -> list[Highlight]:
    found = []
    for position, claim in enumerate(claims):
        spans = [span for span in claim.spans if (span.n, span.index) == (source.n, index)]
        found += [Highlight(span.start, span.end, position) for span in spans]
        found += [
            Highlight(span.start, span.end, position, f"{position}.{place}")
            for place, span in enumerate(claim.operands)
            if (span.n, span.index) == (source.n, index)
        ]
        if not claim.spans and source.n in claim.citations:
            quote = claim.evidence or claim.text
            if quote and (at := source.passages[index].text.find(quote)) >= 0:
                found.append(Highlight(at, at + len(quote), position))
    return found


def highlighted(text: str, highlights: Sequence[Highlight], *, shorten: bool = False) -> Markup:
    """Evidence may overlap, so each piece names the claims that it serves.

    `shorten` leaves out what is far from any evidence.
    """
    edges = sorted({0, len(text), *(edge for each in highlights for edge in each[:2])})
    pieces: list[str] = []
    for start, end in pairwise(edges):
        piece = text[start:end]
        if here := [each for each in highlights if each.start <= start < each.end]:
            claims = " ".join(dict.fromkeys(str(each.claim) for each in here))
            operands = " ".join(each.operand for each in here if each.operand)
            piece = tag("mark", "", piece, data_for=claims, data_operands=operands or None)
        elif shorten and len(piece) > 3 * _CONTEXT:
            head = piece[:_CONTEXT].rsplit(" ", 1)[0] if start or not highlights else ""
            tail = piece[-_CONTEXT:].split(" ", 1)[-1] if end < len(text) else ""
            piece = f"{head} […] {tail}"
        pieces.append(piece)
    return join(pieces)


def render_working(
    claim: Claim, index: int, sources: Sequence[Source], answer_id: str | None = None
) -> Markup:
    """`answer_id` is needed outside the sources panel, where a click must open that first."""
    if not claim.working:
        return Markup()
    passages = {(s.n, at): passage for s in sources for at, passage in enumerate(s.passages)}
    # Two operands may have the same digits, and are then taken in turn.
    places: dict[str, list[int]] = {}
    for place, span in enumerate(claim.operands):
        passage = passages.get((span.n, span.index))
        if passage and (number := _NUMBER.search(passage.text, span.start, span.end)):
            places.setdefault(number[0], []).append(place)
    pieces = []
    for piece in _NUMBER.split(claim.working):
        if turns := places.get(piece):
            piece = button(
                "sb-operand",
                piece,
                data_operand=f"{index}.{turns[0]}",
                data_answer=answer_id,
                data_claim=index if answer_id else None,
                title="Show it in the source",
            )
            turns.append(turns.pop(0))
        pieces.append(piece)
    return tag("p", "sb-sum", tag("b", "", "Working"), " ", tag("span", "", pieces, dir="ltr"))
