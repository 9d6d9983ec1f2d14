"""A check's run as HTML: its claims beside their evidence, and the draft with its marks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from markupsafe import Markup

from core.app import citation_change, verdict_reason
from core.app.prose import Grid, GridRow, drawn, quoted_around, scale_of_claim
from core.types import Answer, Claim, EvidenceSpan, Passage, Source
from core.types.library import MissingOriginal
from core.ui.answer.evidence import Highlight, render_working
from core.ui.answer.marks import plain_text, render_tally, render_verdicts, verdict_mark
from core.ui.answer.prose import chip, render_prose
from core.ui.answer.sources import render_cards, render_tiles
from core.ui.answer.tables import render_grid, render_scale
from core.ui.shell.markup import dotted, join, tag
from core.ui.shell.widgets import notice

_LONGEST_EVIDENCE = 400
# Of a wider table, only the part with the evidence is shown.
_MOST_COLUMNS = 5


def render_report(run_id: str, report: Answer, missing: Sequence[MissingOriginal] = ()) -> Markup:
    claims, sources = report.claims, report.sources
    rows: dict[bool, list[Markup]] = {False: [], True: []}
    for index, claim in enumerate(claims):
        rows[claim.verdict == "supported"].append(_row(run_id, index, claim, sources))
    verdicts = render_verdicts(claims, sources, can_review=True)
    return tag(
        "div",
        "sb-report",
        render_tally(claims),
        (notice("warning", text) for text in report.notices),
        render_tiles(run_id, sources, claims),
        _table("In doubt", rows[False]),
        tag("h2", "sb-label", "The text, marked"),
        render_prose(run_id, report.text, sources, claims),
        _table("Supported", rows[True]),
        render_cards(run_id, sources, claims, verdicts, excerpts=True, missing=missing),
    )


def _table(title: str, rows: list[Markup]) -> Markup:
    head = tag("thead", "", tag("tr", "", tag("th", "", "Claim"), tag("th", "", "Evidence")))
    table = tag("table", "sb-claims", head, tag("tbody", "", rows), aria_label=title)
    return join(tag("h2", "sb-label", f"{title} ({len(rows)})"), table) if rows else Markup()


def _row(run_id: str, index: int, claim: Claim, sources: Sequence[Source]) -> Markup:
    reason = None if claim.verdict == "supported" else verdict_reason(claim)
    remarks = " ".join(filter(None, (reason, citation_change(claim))))
    cells = (
        join(
            tag("div", "", verdict_mark(run_id, index, claim, in_words=True)),
            tag("span", "sb-claim", plain_text(claim), data_answer=run_id, data_claim=index),
        ),
        join(
            remarks and tag("p", "", remarks),
            _evidence(run_id, index, claim, sources),
            render_scale(scale_of_claim(claim, sources)),
            render_working(claim, index, sources, run_id),
        ),
    )
    return tag("tr", "", (tag("td", "", cell, dir="auto") for cell in cells))


def _evidence(run_id: str, index: int, claim: Claim, sources: Sequence[Source]) -> Iterator[Markup]:
    by_number = {source.n: source for source in sources}
    places: dict[tuple[int, int], list[EvidenceSpan]] = {}
    for span in claim.spans:
        places.setdefault((span.n, span.index), []).append(span)
    for (n, at), spans in places.items():
        source, passage = by_number[n], by_number[n].passages[at]
        place = dotted(source.name, f"page {passage.page}" if passage.page else None)
        closest = "Closest: " * (claim.verdict == "unsupported")
        where = tag(
            "p", "sb-muted", closest, tag("bdi", "", place), " ", chip(run_id, source, claim, index)
        )
        yield tag("div", "sb-evidence", where, _quoted(passage, spans, claim))


def _quoted(passage: Passage, spans: list[EvidenceSpan], claim: Claim) -> Iterator[Markup]:
    """The spans' sentences, and of a table only their rows, under its header and their section."""
    wholes = sorted({quoted_around(claim, passage, span) for span in spans})
    first, last = passage.widened(wholes[0][0], max(end for _, end in wholes))
    marks = [Highlight(span.start - first, span.end - first, 0) for span in spans]
    excerpt = passage.cut(first, last)
    for part in drawn(excerpt, _MOST_COLUMNS):
        if not isinstance(part, Grid):
            cuts = ((max(part[0], a - first), min(part[1], b - first)) for a, b in wholes)
            if words := " … ".join(excerpt.text[start:end] for start, end in cuts if start < end):
                cut = words[:_LONGEST_EVIDENCE].rsplit(" ", 1)[0] + " …"
                yield tag("q", "", cut if len(words) > _LONGEST_EVIDENCE else words)
        elif rows := list(_marked_rows(part, marks)):
            yield render_grid(replace(part, rows=rows, caption="", notes=[], extent=""), marks)


def _marked_rows(grid: Grid, marks: Sequence[Highlight]) -> Iterator[GridRow]:
    section: list[GridRow] = []
    for row in grid.rows:
        cells = ((c.start, c.start + len(c.text)) for c in row.cells if c.start is not None)
        if any(mark.start < end and start < mark.end for start, end in cells for mark in marks):
            yield from [row] if row.is_section else [*section, row]
            section = []
        elif row.is_section:
            section = [row]
