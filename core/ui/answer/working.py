"""A computed figure's sum, in which each operand opens its cell."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from core.types import Claim, Source
from core.ui.shell.markup import button, tag

_NUMBER = re.compile(r"(\d+(?:[.,]\d+)*)")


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
