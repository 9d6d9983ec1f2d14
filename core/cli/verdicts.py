"""Claims and their verdicts, shown in a terminal."""

import textwrap
from collections.abc import Sequence

from core.app import checked_claims, citation_change, summing_up, verdict_reason, verdict_words
from core.cli.output import say
from core.types import Answer, CheckReport, Claim, Source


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
