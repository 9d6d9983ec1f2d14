"""Questions that need a whole table: computed over every row, or flagged as having seen few."""

import re
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import without_live_markers
from core.engine.walk.gather import Gathered
from core.engine.walk.outcome import shown
from core.engine.walk.tables import bearing, planning
from core.engine.walk.tables.compute import Statement, compute
from core.engine.walk.tables.loading import (
    Extent,
    Loaded,
    extent_of,
    load,
    most_likely,
    partly_seen,
    warned,
)
from core.engine.walk.tables.plan import Unclear
from core.engine.walk.tables.rules import plan_for
from core.engine.walk.tables.table import Row, Table
from core.engine.walk.tools import Tools
from core.types import (
    Answer,
    Claim,
    EvidenceSpan,
    Hit,
    Noticed,
    PassageRef,
    Question,
    Search,
    Status,
    Token,
    coded,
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


__all__ = ["Computed", "Tabled", "look_at_tables", "partly_seen", "stated", "warned"]

# The writer can be left to read this many rows, if it has them all.
_FEW_ROWS = 12


class Tabled(BaseModel):
    """With no result, `tables` are those of which the answer should have seen every row."""

    result: Computed | None = None
    tables: list[Extent] = []


def look_at_tables(query: str, question: Question, found: Gathered, tools: Tools) -> Tabled:
    is_sure = found.needs_every_row
    may_need = bearing.may_need_every_row(query, question.text) if is_sure is None else is_sure
    if question.scope == "web" or not may_need:
        return Tabled()
    hits = found.hits + found.nearby
    loaded = load(query, found, tools)
    if not loaded.tables:
        return Tabled()
    tools.emit(Status(text="Reading whole tables"))
    plans = [(table, plan) for table in loaded.tables if (plan := plan_for(query, table))]
    if _counted_in_prose(query, found.hits, loaded.tables):
        return Tabled()
    # When the question fits two tables, there is no telling which one was meant.
    if len(plans) == 1 and plans[0][0].is_plain:
        with suppress(Unclear):
            return _computed(plans[0][0], compute(*plans[0]), loaded)
    if not (plans or is_sure) and bearing.looks_up_a_row(query, found.hits):
        return Tabled()
    needed = list(dict.fromkeys([*(table for table, _ in plans), *loaded.meant]))
    if tools.writer and (is_sure or any(_is_beyond_the_writer(t, found.hits) for t in needed)):
        tools.emit(Status(text="Planning the computation"))
        offered = most_likely(query, needed, loaded.tables, hits)
        needed = needed or offered[:1]
        if planned := planning.by_model(query, offered, tools.writer):
            if planned.statements:
                return _computed(planned.tables[0], planned.statements, loaded, tools.writer.name)
            needed = planned.tables
    return Tabled(tables=[extent_of(table, hits) for table in needed])


def _computed(
    table: Table, statements: list[Statement], loaded: Loaded, planned_by: str | None = None
) -> Tabled:
    result, document = with_rows(statements, loaded.stored[table.document.id]), table.document
    # One of them may say that rows or values were lost.
    result.notices = coded("document", (f"{document.name}: {text}" for text in document.notices))
    result.planned_by = planned_by
    return Tabled(result=result)


def _is_beyond_the_writer(table: Table, hits: Sequence[Hit]) -> bool:
    return len(table.rows) > _FEW_ROWS or bool(partly_seen([extent_of(table, hits)], hits))


def _counted_in_prose(query: str, hits: Sequence[Hit], tables: Sequence[Table]) -> bool:
    """A text that says "450 members" knows better than the length of a table of some of them."""
    asked = re.fullmatch(r"how many (\w+)(?: are there| (?:do|does) .* have)?\W*", query.lower())
    rows = {row.line for table in tables for row in table.rows} if asked else set()
    prose = (line.lower() for hit in hits for line in hit.text.split("\n") if line not in rows)
    return bool(asked) and any(re.search(rf"\d (?:\w+ )?{asked and asked[1]}\b", s) for s in prose)
