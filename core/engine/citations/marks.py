"""A verdict in words, the same on a page, in a terminal and in a copied answer."""

from collections.abc import Sequence

from core.engine.citations.claims import tally
from core.types import Answer, Claim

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
