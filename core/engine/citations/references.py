"""An answer's references, and its verdicts in words."""

from collections.abc import Sequence

from core.engine.citations.claims import tally
from core.types import Answer, CheckReport, Claim, Source

# The checker fails some good claims, so "unsupported" is worded as its doubt, not as a finding.
_WORDS = {
    "supported": "Supported",
    "unsupported": "Could not confirm",
    "contradicted": "Contradicted",
    "unchecked": "Not checked",
}


def verdict_words(claim: Claim) -> str:
    return _WORDS[claim.verdict]


def verdict_reason(claim: Claim) -> str:
    if claim.verdict == "unchecked":
        return claim.note or "The check did not reach this sentence."
    return claim.note or ""


def citation_change(claim: Claim) -> str | None:
    if claim.cited_as is None:
        return None
    now, before = ("".join(f"[{n}]" for n in cited) for cited in (claim.citations, claim.cited_as))
    return f"Citation changed from {before} to {now}." if before else f"Citation {now} added."


def checked_claims(answer: Answer) -> list[Claim]:
    """Quotations and computed answers are not a model's words, so they carry no marks."""
    return answer.claims if answer.mode == "model" else []


def summing_up(claims: Sequence[Claim], withheld: int = 0) -> str:
    """Such as "7 of 8 claims supported · 2 citations mended"."""
    mended = sum(claim.cited_as is not None for claim in claims)
    reviewed = sum(claim.reviewed for claim in claims)
    parts = [tally(claims)]
    parts += [f"{withheld} withheld"] if withheld else []
    parts += [f"{mended} citation{'s' * (mended > 1)} mended"] if mended else []
    parts += [f"{reviewed} reviewed"] if reviewed else []
    return " · ".join(parts)


def with_references(answer: Answer | CheckReport) -> str:
    """Marks do not survive pasting, so the claims that did not pass are listed."""
    checked = checked_claims(answer) if isinstance(answer, Answer) else answer.claims
    failed = any(claim.verdict != "supported" for claim in checked)
    return "\n\n".join([answer.text, *verdict_lines(checked if failed else []), *cited(answer)])


def cited(answer: Answer | CheckReport) -> list[str]:
    """The reference list under its title, or nothing."""
    numbers = {n for claim in answer.claims for n in claim.citations}
    lines = [
        f"[{source.n}] {describe(source, answer.claims)}"
        for source in answer.sources
        if source.n in numbers
    ]
    return ["References", *lines] if lines else []


def answer_label(answer: Answer) -> str:
    """What a reader must know about a text that is not a model's answer."""
    if answer.status == "declined":
        return "Closest passages" if answer.closest else "Not found in the sources"
    # A report of quotations says so in its own first line.
    if answer.mode == "model" or answer.kind == "report" or not answer.claims:
        return ""
    if answer.computed:
        return "Computed over the whole table"
    return "Quoted from the sources, word for word"


def verdict_lines(claims: Sequence[Claim]) -> list[str]:
    """The tally, then a list of the claims that did not pass."""
    lines = [
        f"- {verdict_words(claim)}{' (reviewed)' * claim.reviewed}: “{claim.text}” "
        f"{verdict_reason(claim)}".rstrip()
        for claim in claims
        if claim.verdict != "supported"
    ]
    summed = [f"Checked against the sources: {tally(claims)}."] if claims else []
    return summed + (["\n".join(lines)] if lines else [])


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
