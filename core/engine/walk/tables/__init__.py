"""Questions that need a whole table: computed over every row, or flagged as having seen few."""

import re
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from core.engine.walk.gather import Gathered
from core.engine.walk.tables import bearing, planning
from core.engine.walk.tables.compute import Statement, compute
from core.engine.walk.tables.loading import Loaded, load, most_likely
from core.engine.walk.tables.plan import Unclear
from core.engine.walk.tables.rules import plan_for
from core.engine.walk.tables.stating import Computed, stated, with_rows
from core.engine.walk.tables.table import Table
from core.engine.walk.tables.unseen import Extent, extent_of, partly_seen, warned
from core.engine.walk.tools import Tools
from core.types import Hit, Question, Status, coded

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
