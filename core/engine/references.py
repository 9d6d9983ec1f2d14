"""An answer as Markdown to paste elsewhere. The reference list comes from the ledger's sources."""

from collections.abc import Sequence

from core.engine.claims import tally
from core.engine.marks import checked_claims, verdict_reason, verdict_words
from core.types import Answer, CheckReport, Claim, Source


def with_references(answer: Answer | CheckReport) -> str:
    """Marks do not survive pasting, so the claims that did not pass are listed."""
    cited = {n for claim in answer.claims for n in claim.citations}
    lines = [
        f"[{source.n}] {describe(source, answer.claims)}"
        for source in answer.sources
        if source.n in cited
    ]
    checked = checked_claims(answer) if isinstance(answer, Answer) else answer.claims
    return "\n\n".join(
        [answer.text, *_failures(checked), *(["References", *lines] if lines else [])]
    )


def answer_label(answer: Answer) -> str:
    """What a reader must know about a text that is not a model's answer."""
    if answer.status == "declined":
        return "Not found in the sources"
    # A report of quotations says so in its own first line.
    if answer.mode == "model" or answer.kind == "report" or not answer.claims:
        return ""
    if answer.computed:
        return "Computed over the whole table"
    return "Quoted from the sources, word for word"


def _failures(claims: Sequence[Claim]) -> list[str]:
    lines = [
        f"- {verdict_words(claim)}{' (reviewed)' * claim.reviewed}: “{claim.text}” "
        f"{verdict_reason(claim)}".rstrip()
        for claim in claims
        if claim.verdict != "supported"
    ]
    return [f"Checked against the sources: {tally(claims)}.", "\n".join(lines)] if lines else []


def describe(source: Source, claims: Sequence[Claim], *, address: bool = True) -> str:
    """Author, title, date and place, with the pages that the claims cite."""
    pages = {
        source.passages[ref.index].page
        for claim in claims
        for ref in claim.passages
        if ref.n == source.n
    }
    numbers = sorted(page for page in pages if page)
    place = (source.url or source.name) if address or not source.title else ""
    facts = source.author, source.title, source.date, place
    parts = list(dict.fromkeys(filter(None, facts)))
    if numbers:
        parts.append(("p. " if len(numbers) == 1 else "pp. ") + ", ".join(map(str, numbers)))
    return ", ".join(parts)
