"""An answer, its claims and their verdicts, shown in a terminal."""

import sys
import textwrap
from collections.abc import Sequence

from core.app import checked_claims, citation_change, summing_up, verdict_reason, verdict_words
from core.cli.output import note, note_error, say
from core.types import Answer, CheckReport, Claim, Event, Reset, Source, Token


class Terminal:
    """Streams an answer's text to a terminal. A pipe gets only the final text, which may differ."""

    def __init__(self) -> None:
        self.shown = ""

    def emit(self, event: Event) -> None:
        if isinstance(event, Token) and sys.stdout.isatty():
            say(event.text, end="")
            self.shown += event.text
        elif self.shown and isinstance(event, Reset):
            say("\n\n(Starting again.)\n")
            self.shown = ""


def show_answer(answer: Answer, shown: str = "") -> None:
    """`shown` is the text that has been streamed."""
    shown = shown.strip()
    if shown and not answer.text.startswith(shown):
        say("\n\nFinal answer:\n" if answer.text else "")
        shown = ""
    if answer.text:
        say(answer.text.removeprefix(shown))
    show_verdicts(answer)
    _show_sources(answer)
    show_notices(answer)


def show_notices(answer: Answer) -> None:
    for search in answer.searches:
        # With web search off, the search is named "web" and nothing was sent.
        if search.where not in ("documents", "web"):
            note(f"Sent to {search.where}: {search.query}")
    for notice in answer.notices:
        note(f"Note: {notice}")
    if answer.error:
        note_error(answer.error)


def _show_sources(answer: Answer) -> None:
    if not answer.sources or not (answer.status == "answered" or answer.closest):
        return
    cited = {(ref.n, ref.index) for claim in answer.claims for ref in claim.passages}
    quoted = answer.mode == "extractive" and not answer.computed
    say("\nClosest passages:" if answer.closest else "\nQuoted from:" if quoted else "\nSources:")
    for source in answer.sources:
        say(f"[{source.n}] {_label(source)}")
        for index, passage in enumerate(source.passages):
            if (source.n, index) in cited or answer.closest:
                page = f" (page {passage.page})" if passage.page else ""
                scale = f" Scale: {passage.scale}" if passage.scale else ""
                quotation = f'"{passage.text}"{page}{scale}'
                say(textwrap.indent(textwrap.fill(quotation, 96), "    "))


def _label(source: Source) -> str:
    place = source.url or source.name
    label = f"{source.title} ({place})" if source.title and source.title != place else place
    return ", ".join(filter(None, (label, source.author, source.date)))


def show_report(report: CheckReport) -> None:
    for claim in report.claims:
        _show_claim(claim, report.sources, with_evidence=True)
        say()
    say(summing_up(report.claims))


def show_verdicts(answer: Answer) -> None:
    """The tally, then only the claims that did not pass, have a sum or had a citation mended."""
    claims = checked_claims(answer)
    if claims:
        say(f"\n{summing_up(claims, answer.withheld)}")
    for claim in claims:
        failed = claim.verdict != "supported"
        if failed or claim.working or claim.cited_as is not None:
            _show_claim(claim, answer.sources, with_evidence=failed)


def _show_claim(claim: Claim, sources: Sequence[Source], *, with_evidence: bool) -> None:
    say(textwrap.fill(f"{verdict_words(claim)}: {claim.text}", 100, subsequent_indent="  "))
    details = [
        verdict_reason(claim) if claim.verdict != "supported" else "",
        claim.working and f"Working: {claim.working}",
        citation_change(claim),
    ]
    by_number = {source.n: source for source in sources}
    for span in claim.spans if with_evidence else []:
        source = by_number[span.n]
        passage = source.passages[span.index]
        page = f", page {passage.page}" if passage.page else ""
        start, end = passage.widened(span.start, span.end)
        details.append(f'[{span.n}] {source.name}{page}: "{passage.text[start:end]}"')
    for detail in filter(None, dict.fromkeys(details)):
        say(textwrap.indent(textwrap.fill(detail, 96), "    "))
