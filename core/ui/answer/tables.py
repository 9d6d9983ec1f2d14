"""Tables as HTML: those of a passage, with each claim's evidence marked, and a grid's cells."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from markupsafe import Markup

from core.app.prose import Grid, GridCell, GridRow, drawn, ranks
from core.types import Answer, Cell, Passage, Row, Scale, Source, Table
from core.ui.answer.evidence import Highlight, highlighted
from core.ui.answer.marks import verdict_mark
from core.ui.answer.prose import chip, render_prose
from core.ui.shell.markup import button, icon, join, tag

_ROWS_AROUND = 4
_FEW_ROWS = 25


def render_cells(answer_id: str, answer: Answer) -> Markup:
    """A grid, under what its text says beside the rows. claims.js sorts it by `data-rank`."""
    rows, sources = answer.table or [], {source.n: source for source in answer.sources}
    columns = zip(*([row.document, *(c.value for c in row.cells)] for row in rows), strict=True)
    names, *others = columns
    by_row = zip(range(len(names)), *map(ranks, others), strict=True)
    body = (
        tag(
            "tr",
            "",
            tag("th", "", row.document, scope="row", dir="auto", data_rank=first),
            (
                _grid_cell(answer_id, answer, row, cell, sources.get(row.n or 0), rank)
                for cell, rank in zip(row.cells, places, strict=True)
            ),
        )
        for row, (first, *places) in zip(rows, by_row, strict=True)
    )
    head = (
        tag("th", "", button("", name, icon("swap_vert"), data_sort=True, dir="auto"), scope="col")
        for name in ["Document", *answer.columns]
    )
    table = tag("table", "", tag("thead", "", tag("tr", "", head)), tag("tbody", "", body))
    remarks = "\n".join(line for line in answer.text.split("\n") if not line.startswith("|"))
    return join(
        render_prose(answer_id, remarks, []),
        tag("div", "sb-cells", table, role="group", aria_label="Grid", tabindex=0),
    )


def _grid_cell(
    answer_id: str, answer: Answer, row: Row, cell: Cell, source: Source | None, rank: int | None
) -> Markup:
    if not (source and cell.claims):
        return tag("td", "sb-muted", row.shown(cell, answer.mode), data_status=cell.status)
    place, is_checked = cell.claims[0], answer.mode == "model"
    claim = answer.claims[place]
    value = tag(
        "span",
        "sb-claim",
        cell.value,
        data_answer=answer_id,
        data_claim=place,
        data_verdict=claim.verdict if is_checked else None,
        data_reviewed=claim.reviewed,
    )
    mark = verdict_mark(answer_id, place, claim) if is_checked else None
    cited = chip(answer_id, source, claim, place)
    return tag("td", "", value, " ", cited, mark, dir="auto", data_rank=rank)


def render_passage(
    passage: Passage, highlights: Sequence[Highlight], *, shorten: bool = False
) -> Markup:
    """`shorten` leaves out what is far from any evidence."""
    # What needs shortening is a whole document, too long to keep.
    render = _rendered.__wrapped__ if shorten else _rendered
    return render(passage.text, passage.tables, passage.scale, tuple(highlights), shorten)


# While an answer is written, all that its writer read is drawn several times a second.
@lru_cache(maxsize=512)
def _rendered(
    text: str,
    tables: tuple[Table, ...],
    scale: Scale | None,
    highlights: tuple[Highlight, ...],
    shorten: bool,
) -> Markup:
    passage, parts = Passage.model_construct(text=text, tables=tables), []
    for part in drawn(passage):
        if isinstance(part, Grid):
            parts.append(render_grid(part, highlights, shorten=shorten))
        else:
            prose, within = text[slice(*part)], _within(highlights, *part)
            marked = highlighted(prose, within, shorten=shorten)
            parts.append(tag("blockquote", "", marked, dir="auto"))
    return join(render_scale(scale), parts)


def render_scale(scale: Scale | None) -> Markup:
    if scale is None:
        return Markup()
    return tag("p", "sb-scale", tag("b", "", "Scale"), " ", tag("bdi", "", str(scale)))


def render_grid(grid: Grid, highlights: Sequence[Highlight], *, shorten: bool = False) -> Markup:
    header = (tag("tr", "", map(_header_cell, row)) for row in grid.header)
    table = tag(
        "table",
        "",
        tag("thead", "", header) if grid.header else None,
        tag("tbody", "", _body(grid.rows, highlights, shorten)),
    )
    return tag(
        "div",
        "sb-grid",
        grid.caption and tag("p", "sb-grid-caption", grid.caption, dir="auto"),
        tag(
            "div",
            "",
            table,
            dir="rtl" if grid.rtl else "ltr",
            role="group",
            aria_label=grid.caption or "Table",
            tabindex=0,
        ),
        (tag("p", "", text, dir="auto") for text in (grid.extent, *grid.notes) if text),
    )


def _within(highlights: Sequence[Highlight], start: int, end: int) -> list[Highlight]:
    return [
        each._replace(start=max(each.start, start) - start, end=min(each.end, end) - start)
        for each in highlights
        if each.start < end and start < each.end
    ]


def _in_cell(highlights: Sequence[Highlight], cell: GridCell) -> list[Highlight]:
    if cell.start is None:
        return []
    return _within(highlights, cell.start, cell.start + len(cell.text))


def _header_cell(cell: GridCell) -> Markup:
    words = cell.text and tag("bdi", "", cell.text)
    return tag(
        "th",
        "sb-figure" * cell.is_figure,
        words,
        scope="col",
        colspan=cell.across > 1 and cell.across,
    )


def _body(rows: list[GridRow], highlights: Sequence[Highlight], shorten: bool) -> Iterator[Markup]:
    shown = set(range(len(rows)))
    if shorten and len(rows) > _FEW_ROWS:
        lit = [at for at, row in enumerate(rows) if any(_in_cell(highlights, c) for c in row.cells)]
        shown = {at + step for at in lit or [0] for step in range(-_ROWS_AROUND, _ROWS_AROUND + 1)}
        sections = [at for at, row in enumerate(rows) if row.is_section]
        shown |= {max((at for at in sections if at <= below), default=-1) for below in lit}
    width = sum(cell.across for cell in rows[0].cells)
    for is_shown, run in groupby(enumerate(rows), lambda pair: pair[0] in shown):
        if is_shown:
            yield from (_row(row, highlights) for _, row in run)
        else:
            yield tag("tr", "sb-grid-gap", tag("td", "", "[…]", colspan=width))


def _row(row: GridRow, highlights: Sequence[Highlight]) -> Markup:
    cells = (
        tag(
            "td" if at else "th",
            "sb-figure" * cell.is_figure,
            # A minus sign or a bracket keeps its side in a right-to-left table.
            cell.text and tag("bdi", "", highlighted(cell.text, _in_cell(highlights, cell))),
            scope=None if at else "row",
            colspan=cell.across > 1 and cell.across,
        )
        for at, cell in enumerate(row.cells)
    )
    return tag("tr", "sb-grid-section" * row.is_section, cells)
