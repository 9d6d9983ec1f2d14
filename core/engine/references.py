"""An answer as Markdown to paste elsewhere. The reference list comes from the ledger's sources."""

from collections.abc import Sequence

from core.engine.claims import tally
from core.engine.marks import checked_claims, verdict_reason, verdict_words
from core.types import Answer, CheckReport, Claim, Source


def with_references(answer: Answer | CheckReport) -> str:
    """Marks do not survive pasting, so the claims that did not pass are listed."""
    cited = {n for claim in answer.claims for n in claim.citations}
    lines = [_reference(source, answer.claims) for source in answer.sources if source.n in cited]
    checked = checked_claims(answer) if isinstance(answer, Answer) else answer.claims
    return "\n\n".join(
        [answer.text, *_failures(checked), *(["References", *lines] if lines else [])]
    )


def _failures(claims: Sequence[Claim]) -> list[str]:
    lines = [
        f"- {verdict_words(claim)}{' (reviewed)' * claim.reviewed}: “{claim.text}” "
        f"{verdict_reason(claim)}".rstrip()
        for claim in claims
        if claim.verdict != "supported"
    ]
    return [f"Checked against the sources: {tally(claims)}.", "\n".join(lines)] if lines else []


def _reference(source: Source, claims: Sequence[Claim]) -> str:
    pages = {
        source.passages[ref.index].page
        for claim in claims
        for ref in claim.passages
        if ref.n == source.n
    }
    numbers = sorted(page for page in pages if page)
    facts = source.author, source.title, source.date, source.url or source.name
    parts = list(dict.fromkeys(filter(None, facts)))
    if numbers:
        parts.append(("p. " if len(numbers) == 1 else "pp. ") + ", ".join(map(str, numbers)))
    return f"[{source.n}] " + ", ".join(parts)
