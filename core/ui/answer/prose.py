"""A model's Markdown as HTML: citations become chips, and each claim can carry its verdict."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from core.app.prose import CLOSE, OPEN, PLACEHOLDER, ProseParser, with_placeholders
from core.types import Claim, Source
from core.ui.answer.marks import verdict_mark
from core.ui.shell.markup import button, join, tag

# Chips with the word before them and the punctuation and mark after, which must stay on one line:
# a tick that began a line would seem to belong to the next sentence.
_CHIP_RUN = re.compile(
    rf"([^\s⸢⸣]{{0,16}}) ?((?:{OPEN}cite[0-9]*{CLOSE})+[.,;:!?)。，]*"
    rf"(?:{OPEN}end[0-9]+{CLOSE})?)"
)


def chip(answer_id: str, source: Source, claim: Claim | None, index: int | None) -> Markup:
    """`index` is the claim's place among the answer's."""
    cited = [str(ref.index) for ref in claim.passages if ref.n == source.n] if claim else []
    title = source.title or source.name
    return button(
        "sb-chip",
        str(source.n),
        data_answer=answer_id,
        data_source=source.n,
        data_claim=index,
        data_passages=",".join(cited) or None,
        aria_label=f"Source {source.n}: {title}",
        title=title,
    )


def render_prose(
    answer_id: str,
    text: str,
    sources: Sequence[Source],
    claims: Sequence[Claim] = (),
    *,
    marked: bool = True,
) -> Markup:
    """Quotations are not `marked`: their claims only lead from a chip to its passage."""
    writer = _Writer(answer_id, sources, claims, marked)
    html = _MARKDOWN.render(with_placeholders(text, claims), {"writer": writer})
    # A claim can end where Markdown shows nothing, such as a table's surplus cell.
    unmarked = (
        verdict_mark(answer_id, i, claim) for i, claim in enumerate(claims) if i not in writer.ended
    )
    return tag("div", "sb-prose", Markup(html), unmarked if marked else None)


class _Writer:
    """Turns placeholders into HTML, keeping track of the claim that it is inside."""

    def __init__(
        self, answer_id: str, sources: Sequence[Source], claims: Sequence[Claim], marked: bool
    ) -> None:
        self.answer_id = answer_id
        self.sources = {str(source.n): source for source in sources}
        self.claims, self.marked = claims, marked
        self.inside: int | None = None
        self.ended: set[int] = set()

    def write(self, content: str) -> Markup:
        pieces, done = [], 0
        for run in _CHIP_RUN.finditer(content):
            pieces.append(self._fill(content[done : run.start()]))
            pieces.append(tag("span", "sb-unbroken", self._fill(run[1] + run[2])))
            done = run.end()
        return join(pieces, self._fill(content[done:]))

    def _fill(self, content: str) -> Markup:
        pieces, done = [], 0
        for found in PLACEHOLDER.finditer(content):
            pieces += [self._words(content[done : found.start()]), self._place(*found.groups())]
            done = found.end()
        return join(pieces, self._words(content[done:]))

    def _words(self, words: str) -> Markup:
        # One span for each run of text, since a claim may cross emphasis or table cells.
        if self.inside is None or not words:
            return escape(words)
        claim = self.claims[self.inside]
        return tag(
            "span",
            "sb-claim",
            words,
            data_answer=self.answer_id,
            data_claim=self.inside,
            data_verdict=claim.verdict if self.marked else None,
            data_reviewed=claim.reviewed,
        )

    def _place(self, kind: str, number: str) -> Markup:
        if kind == "start":
            self.inside = int(number)
            return Markup()
        if kind == "end":
            self.inside = None
            self.ended.add(int(number))
            mark = verdict_mark(self.answer_id, int(number), self.claims[int(number)])
            return mark if self.marked else Markup()
        if number not in self.sources:
            return tag("span", "sb-chip sb-no-source", "?", title="No such source was found")
        claim = None if self.inside is None else self.claims[self.inside]
        return chip(self.answer_id, self.sources[number], claim, self.inside)


class _Renderer(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return str(env["writer"].write(tokens[idx].content))

    def code_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<code>{self.text(tokens, idx, options, env)}</code>"

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f'<pre tabindex="0">{self.code_inline(tokens, idx, options, env)}</pre>'

    code_block = fence

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        href = escape(tokens[idx].attrs["href"])
        return f'<a href="{href}" title="{href}" target="_blank" rel="noopener noreferrer">'


_MARKDOWN = ProseParser(renderer_cls=_Renderer)
