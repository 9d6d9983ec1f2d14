"""Shows a model the tables, and carries out the plan that it writes. It gives no figure itself."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import Field

from core.engine.citations.delimiting import delimited
from core.engine.walk.tables.compute import Statement, compute
from core.engine.walk.tables.plan import Plan, Unclear
from core.engine.walk.tables.table import Row, Table
from core.engine.walk.tools import prompt
from core.errors import ModelFailed
from core.llm import Model
from core.retrieval.terms import terms
from core.types import Passage

_REPLY_TOKENS = 4096
_MOST_TOKENS = 8000
# How many rows and how many values of a column are shown: first if there is room, then if not.
_SIZES = ((70, 40), (6, 12))
_ENDS, _ODD_ROWS, _NAMES = 3, 20, 10
_LONGEST_CELL = 80


class TablePlan(Plan):
    tables: list[int] = Field(max_length=12)
    leave_out: list[int] = Field(default_factory=list)


class Planned(NamedTuple):
    """`tables` are those that the question needs whole, even if nothing could be computed."""

    tables: list[Table]
    statements: list[Statement]


def by_model(question: str, tables: Sequence[Table], model: Model) -> Planned | None:
    """None if the model gave no usable reply. It is asked once: the writer can still answer."""
    asked = f"Question: {question}"
    fixed = prompt("table_plan") + _json(TablePlan.model_json_schema()) + asked
    room = min(model.prompt_budget(_REPLY_TOKENS) - model.count(fixed) - 64, _MOST_TOKENS)
    shown, numbered, outlines = list[Table](), list[Row](), []
    for table in tables:
        for size in _SIZES:
            rows = _rows_shown(table, size[0])
            outline = _outline(len(shown) + 1, table, rows, len(numbered) + 1, question, size[1])
            if (cost := model.count(outline) + 2) <= room:
                shown, numbered, room = [*shown, table], numbered + rows, room - cost
                outlines.append(outline)
                break
    if not shown:
        return None
    messages = [
        {"role": "system", "content": prompt("table_plan")},
        {"role": "user", "content": "\n\n".join([*outlines, asked])},
    ]
    try:
        reply = model.structured(
            messages, TablePlan, purpose="table plan", max_output=_REPLY_TOKENS, second_try=False
        )
    except ModelFailed:
        return None
    if not all(0 < n <= len(shown) for n in reply.tables):
        return None
    chosen = [shown[n - 1] for n in sorted(set(reply.tables))]
    try:
        if not all(0 < n <= len(numbered) for n in reply.leave_out):
            raise Unclear
        table = _joined(chosen)
        left_out = {numbered[n - 1] for n in reply.leave_out}.intersection(table.rows)
        return Planned(chosen, compute(table, reply, left_out))
    except Unclear:
        return Planned(chosen, [])


def _joined(tables: list[Table]) -> Table:
    """Parts of one table, such as its pages or a sheet for each month."""
    if len({table.document.id for table in tables}) != 1 or not all(t.is_intact for t in tables):
        raise Unclear
    first, *rest = sorted(tables, key=lambda table: table.number)
    if not rest:
        return first
    return Table(
        first.document,
        "” and “".join(dict.fromkeys(table.heading for table in (first, *rest) if table.heading)),
        first.mark_of_document,
        rows=[row for table in (first, *rest) for row in table.rows],
        columns={name: None for name in first.columns if all(name in t.columns for t in rest)},
        totals=[row for table in tables for row in table.totals],
    )


def _rows_shown(table: Table, most: int) -> list[Row]:
    """Of a long table: its ends, and the rows that may be totals or remarks."""
    if len(table.rows) <= most:
        return table.rows
    usual = Counter(len(row.cells) for row in table.rows).most_common(1)[0][0]
    odd = [row for row in table.rows if 2 * len(row.cells) <= usual]
    chosen = {*table.rows[:_ENDS], *table.rows[-_ENDS:]}
    chosen.update([*table.doubtful, *odd][: min(most, _ODD_ROWS)])
    return sorted(chosen, key=lambda row: row.number)


def _outline(n: int, table: Table, rows: list[Row], first: int, question: str, most: int) -> str:
    document, block = table.document, table.rows[0].block
    about = {
        "Document": ", ".join(filter(None, [document.title, *document.beyond_title()])),
        "Under": " > ".join(block.heading),
        "Caption": block.table.caption if block.table else "",
        "Scale": block.scale and block.scale.statement,
        "Totals already left out": "; ".join(row.name for row in table.totals[:_ODD_ROWS]),
    }
    lines = [f"{name}: {text[:400]}" for name, text in about.items() if text]
    is_whole = len(rows) == len(table.rows)
    lines.append(f"Columns: {_json(list(table.columns))}")
    if not is_whole:
        lines += _profiles(table, set(terms(question)), most)
    lines.append(f"All {len(rows)} rows:" if is_whole else f"Some of its {len(table.rows):,} rows:")
    for number, row in enumerate(rows, first):
        lines.append(f"{number}. {_json([_short(row.cells.get(c, '')) for c in table.columns])}")
    return delimited(n, table.label, [Passage(text="\n".join(lines))])


def _profiles(table: Table, asked: set[str], most: int) -> Iterator[str]:
    for column in table.columns:
        counts = Counter(table.values(column))
        if dates := table.dates(column):
            holds = f"dates from {min(dates.values())} to {max(dates.values())}"
        elif numbers := table.numbers(column):
            holds = f"numbers from {min(numbers.values.values())} to {max(numbers.values.values())}"
        else:
            # The values that the question may mean come first, so that their spelling is known.
            values = [value for value, _ in counts.most_common()]
            if len(values) > most:
                starts = [word[:4] for word in asked if len(word) > 2]
                values.sort(key=lambda value: -sum(start in value.casefold() for start in starts))
            listed = values[: most if len(values) < len(table.rows) else _NAMES]
            some = f"{len(values):,} values, among them" if listed != values else "only"
            holds = f"{some} {_json([_short(value) for value in listed])}"
        empty = len(table.rows) - counts.total()
        yield f"{_json(column)} holds {holds}" + f"; {empty:,} empty" * bool(empty)


def _short(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]}…"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
