"""A passage's text with each claim's evidence marked."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from core.types import Claim, Source
from core.ui.shell.markup import join, tag

_CONTEXT = 300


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
