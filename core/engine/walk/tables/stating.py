"""A computed result as an answer, each part of it pointing at the rows that went into it."""

from collections.abc import Sequence

from pydantic import BaseModel

from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import without_live_markers
from core.engine.walk.outcome import shown
from core.engine.walk.tables.compute import Statement
from core.engine.walk.tables.table import Row
from core.engine.walk.tools import Tools
from core.types import (
    Answer,
    Claim,
    EvidenceSpan,
    Hit,
    Noticed,
    PassageRef,
    Search,
    Token,
)

_COMPUTED = "Computed from the table's rows, so no sentence of the source states it."
_PASSAGES_CITED = 20

_Place = tuple[int, int, int]


class Part(BaseModel):
    """Each of `rows` is an index into the result's hits, then a start and an end in that one."""

    text: str
    rows: list[_Place]


class Computed(Noticed, BaseModel):
    """The result with its working, and passages that hold rows which went into it."""

    text: str
    hits: list[Hit]
    parts: list[Part] = []
    planned_by: str | None = None


def with_rows(statements: Sequence[Statement], stored: Sequence[Hit]) -> Computed:
    """`stored` are all the document's passages. Each statement gets one before any gets more."""
    places = _places(stored)
    own = [
        [place for row in each.rows for place in places.get(_key(row), [])] for each in statements
    ]
    chosen = {rows[0][0] for rows in own if rows} or {
        next((at for at, hit in enumerate(stored) if hit.tables), 0)
    }
    for index, _, _ in (place for rows in reversed(own) for place in rows):
        if len(chosen) >= _PASSAGES_CITED:
            break
        chosen.add(index)
    order = {index: at for at, index in enumerate(sorted(chosen))}
    parts = [
        Part(text=each.text, rows=sorted({(order[i], a, b) for i, a, b in rows if i in order}))
        for each, rows in zip(statements, own, strict=True)
    ]
    if any(index not in order for rows in own for index, _, _ in rows):
        parts[0].text += " The citation shows only some of the rows."
    text = "\n".join(part.text for part in parts)
    return Computed(text=text, hits=[stored[index] for index in order], parts=parts)


def _key(row: Row) -> tuple[int, int] | str:
    """Older readers numbered no tables, so their rows are known by their text."""
    number = row.block.table.number if row.block.table else 0
    return (number, row.number) if number else row.line


def _places(stored: Sequence[Hit]) -> dict[tuple[int, int] | str, list[_Place]]:
    places: dict[tuple[int, int] | str, list[_Place]] = {}
    for index, hit in enumerate(stored):
        for start, end, table, row in hit.stretches():
            if table and row:
                places.setdefault((table.number, row.number), []).append((index, start, end))
                continue
            for line in hit.text[start:end].split("\n"):
                places.setdefault(line, []).append((index, start, start + len(line)))
                start += len(line) + 1
    return places


def stated(result: Computed, searches: list[Search], tools: Tools) -> Answer:
    ledger = Ledger()
    refs = [ledger.add(hit) for hit in result.hits]
    answer = Answer(status="answered", mode="extractive", model=result.planned_by, computed=True)
    answer.notices, answer.claims = result.notices, []
    # A job that was resumed after an upgrade has a result without parts.
    for part in result.parts or [Part(text=result.text, rows=[])]:
        spans = [EvidenceSpan(**dict(refs[at]), start=a, end=b) for at, a, b in part.rows]
        cited = [PassageRef(n=1, index=index) for index in dict.fromkeys(s.index for s in spans)]
        answer.text += "\n\n" * bool(answer.text)
        start = len(answer.text)
        answer.text += without_live_markers(part.text) + " [1]"
        claim = Claim(text=part.text, citations=[1], passages=cited or refs, note=_COMPUTED)
        claim.spans, claim.start, claim.end = spans, start, len(answer.text)
        answer.claims.append(claim)
    answer.sources = shown(ledger, searches, tools)
    tools.emit(Token(text=answer.text))
    return answer
