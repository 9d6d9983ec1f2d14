"""What a paper shows and in what order: each part's text, its verdicts and its references."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from urllib.parse import quote

from core.engine.citations.grids import Grid, GridCell, drawn
from core.engine.citations.placeholders import is_web_address
from core.engine.citations.references import (
    citation_change,
    describe,
    summing_up,
    verdict_reason,
    verdict_words,
)
from core.engine.citations.table_context import cited_cells, quoted_row, scale_of_claim
from core.export.blocks import (
    Block,
    Line,
    Listing,
    Quote,
    Sheet,
    Span,
    Table,
    Tone,
    one_line,
    writable,
)
from core.export.paper import Paper, Part
from core.export.reading import Reader, inline_text
from core.types import Claim, Passage, Scale, Source

_TONES: dict[str, Tone] = {
    "supported": "success",
    "unsupported": "warning",
    "contradicted": "error",
    "unchecked": "muted",
}
_MEANING = "Supported means that a source says so, not that it is true. The check can be wrong."
_LONGEST_HEADING = 200

# More would break figures across lines on an A4 page.
_MOST_COLUMNS = 7

Evidence = Sequence[tuple[int, int]]


def lay_out(paper: Paper) -> Sheet:
    blocks = _heading(paper.title, 1)
    blocks += [_aside(paper.byline)] if paper.byline else []
    named = {f"p{number}": part for number, part in enumerate(paper.parts, 1)}
    if paper.contents:
        links = (Span(part.heading, tone="accent", target=name) for name, part in named.items())
        blocks.append(Listing([[Line([link])] for link in links]))
    for name, part in named.items():
        section = list(_Section(part, name).blocks())
        if paper.contents and isinstance(section[0], Line):
            section[0].anchor = name
        blocks += section
    return Sheet(one_line(paper.title)[:_LONGEST_HEADING], blocks)


def _heading(text: str, level: int) -> list[Block]:
    """A question can run to pages, so a long one is set in full below its beginning."""
    words = one_line(text)
    if len(words) <= _LONGEST_HEADING:
        return [Line([Span(words)], level)]
    return [Line([Span(words[: _LONGEST_HEADING // 2] + "…")], level), *_paragraphs(text)]


def _paragraphs(text: str) -> list[Block]:
    return [Line([Span(each.strip())]) for each in writable(text).split("\n\n") if each.strip()]


def _aside(text: str) -> Line:
    return Line([Span(text, tone="muted")], small=True)


def _table(head: list[str], rows: list[list[Line]]) -> Table:
    return Table([[Line([Span(name)]) for name in head], *rows])


def _link(source: Source) -> list[Span]:
    if not source.url or not is_web_address(source.url):
        return []
    address = quote(writable(source.url).strip(), safe="%/:?#@!$&'*+,;=[]()")
    return [Span("\n"), Span(source.url, url=address)]


class _Section:
    """Source numbers begin anew in each part, so its anchors begin with `name`."""

    def __init__(self, part: Part, name: str) -> None:
        self._part, self._name = part, name
        self._level = 3 if part.heading else 2
        self._sources = {source.n: source for source in part.sources}
        self._cited = {n for claim in part.claims for n in claim.citations}
        self._cited |= {span.n for claim in part.claims for span in claim.spans}

    def blocks(self) -> Iterator[Block]:
        part = self._part
        if part.heading:
            yield from _heading(part.heading, 2)
        if part.label:
            yield Line([Span(part.label, italic=True, tone="muted")], keep_with_next=True)
        yield from self._text()
        if part.table:
            head, *rows = part.table
            cells = ([*row, *[""] * len(head)][: len(head)] for row in rows)
            yield _table(list(head), [[Line([Span(cell)]) for cell in row] for row in cells])
        for text in part.notices:
            yield Line([Span("Note:", bold=True, tone="warning"), Span(f" {text}")])
        for title, items in part.lists:
            if items:
                yield from _heading(title, self._level)
                yield Listing([_paragraphs(item) for item in items])
        if part.checked and part.claims:
            yield from self._verdicts()
        yield from self._references()

    def _text(self) -> list[Block]:
        part = self._part
        if part.style == "markdown":
            return Reader(part.claims, self._cite, self._mark).read(part.text, self._level)
        if part.style == "plain":
            return _paragraphs(part.text)
        return [self._quotation(claim) for claim in part.claims]

    def _quotation(self, claim: Claim) -> Quote:
        stated = scale_of_claim(claim, self._part.sources)
        # A computed answer gives its scale in its working.
        scale = [] if f"Scale: {stated}" in self._part.claims[0].text else scale_line(stated)
        if quoted := quoted_row(claim, self._part.sources):
            return Quote([*passage_blocks(*quoted), *scale, Line(self._cites(claim)[1:])])
        return Quote([Line([Span(claim.text), *self._cites(claim)]), *scale])

    def _passages(self, n: int, claim: Claim) -> list[int]:
        """The claim's passages in one source, those with its evidence first."""
        places = (ref.index for ref in (*claim.spans, *claim.passages) if ref.n == n)
        return [index for index in places if 0 <= index < len(self._sources[n].passages)]

    def _cite(self, n: int | None, claim: Claim | None) -> Span:
        if n is None or n not in self._sources:
            return Span("[?]", tone="muted", bracketed=True)
        self._cited.add(n)
        target = f"{self._name}_s{n}"
        if claim and (passages := self._passages(n, claim)):
            target += f"_{passages[0] + 1}"
        return Span(f"[{n}]", tone="accent", target=target, bracketed=True)

    def _cites(self, claim: Claim) -> list[Span]:
        numbers = claim.citations or dict.fromkeys(span.n for span in claim.spans)
        return [Span(" "), *(self._cite(n, claim) for n in numbers)] if numbers else []

    def _mark(self, index: int) -> list[Span]:
        claim = self._part.claims[index]
        if not self._part.checked or claim.verdict == "supported":
            return []
        words, target = f"[{verdict_words(claim)}]", f"{self._name}_c{index + 1}"
        tone = _TONES[claim.verdict]
        return [Span(" "), Span(words, bold=True, tone=tone, target=target, bracketed=True)]

    def _verdicts(self) -> Iterator[Block]:
        part = self._part
        yield from _heading("Verdicts", self._level)
        summary = Span(f"{summing_up(part.claims, part.withheld)}.", bold=True)
        yield Line([summary, Span(f" {_MEANING}", tone="muted")], small=True, keep_with_next=True)
        rows: dict[object, list[Line]] = {}
        for number, claim in enumerate(part.claims, 1):
            # A comparison's cells repeat statements. Only a claim that did not pass links here.
            same = (claim.text, *claim.citations) if claim.verdict == "supported" else number
            rows.setdefault(same, self._verdict(number, claim))
        yield _table(["Verdict", "Claim", "Evidence"], list(rows.values()))

    def _verdict(self, number: int, claim: Claim) -> list[Line]:
        words = verdict_words(claim) + " (reviewed)" * claim.reviewed
        evidence = []
        if claim.evidence:
            closest = "Closest: " * (claim.verdict == "unsupported")
            found = cited_cells(claim, self._part.sources) or f"“{claim.evidence}”"
            evidence.append(Span(closest + one_line(found)))
        reason = None if claim.verdict == "supported" else verdict_reason(claim)
        scale = scale_of_claim(claim, self._part.sources)
        working = claim.working and f"Working: {claim.working}."
        said = working, f"Scale: {scale}." if scale else None, reason, citation_change(claim)
        if remarks := " ".join(filter(None, said)):
            evidence.append(Span(" " * bool(evidence) + remarks, tone="muted"))
        text = inline_text(claim.text) if self._part.style == "markdown" else claim.text
        anchor = f"{self._name}_c{number}"
        return [
            Line([Span(words, bold=True, tone=_TONES[claim.verdict])], anchor=anchor),
            Line([Span(text), *self._cites(claim)]),
            Line(evidence),
        ]

    def _references(self) -> Iterator[Block]:
        sources = self._sources.values()
        if cited := [source for source in sources if source.n in self._cited]:
            yield from _heading("References", self._level)
        for source in cited:
            yield from self._quoted(source)
        if others := [source for source in sources if source.n not in self._cited]:
            yield from _heading(self._part.also_quoted or "Read but not cited", self._level)
        for source in others:
            if self._part.also_quoted:
                yield from self._quoted(source)
            else:
                yield self._reference(source, quoted=False)

    def _quoted(self, source: Source) -> Iterator[Block]:
        yield self._reference(source, quoted=True)
        used = {index for claim in self._part.claims for index in self._passages(source.n, claim)}
        for index in sorted(used) or range(len(source.passages)):
            yield self._passage(source, index)

    def _reference(self, source: Source, *, quoted: bool) -> Line:
        link = _link(source)
        words = one_line(describe(source, self._part.claims, address=not link))
        spans = [Span(f"[{source.n}]", bracketed=True), Span(" "), Span(words, bold=quoted), *link]
        return Line(spans, anchor=f"{self._name}_s{source.n}", keep_with_next=quoted)

    def _passage(self, source: Source, index: int) -> Quote:
        passage = source.passages[index]
        evidence = [
            (span.start, span.end)
            for claim in self._part.claims
            for span in claim.spans
            if (span.n, span.index) == (source.n, index)
        ]
        page, heading = (
            passage.page and f"Page {passage.page}",
            passage.heading.replace(" > ", " › "),
        )
        blocks = [*scale_line(passage.scale), *passage_blocks(passage, evidence)]
        if place := " · ".join(each for each in (page, heading) if each):
            blocks.insert(0, Line([Span(place, tone="muted")], small=True, keep_with_next=True))
        first = blocks[0] if blocks else Line([])
        opening = first.rows[0][0] if isinstance(first, Table) else first
        assert isinstance(opening, Line)
        opening.anchor = f"{self._name}_s{source.n}_{index + 1}"
        return Quote(blocks or [opening])


def passage_blocks(passage: Passage, evidence: Evidence) -> Iterator[Block]:
    for part in drawn(passage, _MOST_COLUMNS):
        if isinstance(part, Grid):
            yield from _grid(part, evidence)
        else:
            yield Line(_spans(passage.text[slice(*part)], part[0], evidence), small=True)


def scale_line(scale: Scale | None) -> list[Line]:
    return [Line([Span(f"Scale: {scale}", tone="muted")], small=True)] if scale else []


def _spans(text: str, offset: int, evidence: Evidence, *, bold: bool = False) -> list[Span]:
    lit = [(start - offset, end - offset) for start, end in evidence]
    edges = sorted({0, len(text), *(edge for each in lit for edge in each if 0 < edge < len(text))})
    return [
        Span(text[start:end], bold=bold, highlit=any(a <= start < b for a, b in lit))
        for start, end in pairwise(edges)
    ]


def _grid(grid: Grid, evidence: Evidence) -> Iterator[Block]:
    def line(cell: GridCell, *, bold: bool = False) -> Line:
        own = () if cell.start is None else evidence
        spans = _spans(cell.text, cell.start or 0, own, bold=bold)
        return Line(spans, across=cell.across, is_figure=cell.is_figure)

    if grid.caption:
        yield Line([Span(grid.caption, italic=True)], small=True, keep_with_next=True)
    header = [[line(cell) for cell in row] for row in grid.header]
    rows = [[line(cell, bold=row.is_section) for cell in row.cells] for row in grid.rows]
    yield Table(header + rows, len(header), grid.rtl)
    for text in filter(None, (grid.extent, *grid.notes)):
        yield Line([Span(text, tone="muted")], small=True)
