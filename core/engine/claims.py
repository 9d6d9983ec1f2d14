"""Which sentences are claims, and the line that sums up their verdicts."""

import re
from collections import Counter
from collections.abc import Sequence

from core.engine.citations import split_claims
from core.types import Claim

_DO_NOT_SAY = (
    r"\b[^.]{0,30}\b(?:do(?:es)? not|do(?:es)?n['’]t|never) (?:\w+ )?"
    r"(?:say|mention|contain|provide|specify|state|include|answer|address|cover|give|hold)"
)
_ABOUT_THE_SOURCES = re.compile(
    rf"\b(?:the|these|your|provided|given) "
    rf"(?:sources|context|passages|excerpts|information){_DO_NOT_SAY}"
    r"|\bI (?:do not|don['’]t|cannot|can['’]t|could not|couldn['’]t) (?:know|find|answer)"
    r"|\bno (?:information|mention)\b[^.]{0,80}\b(?:sources?|documents?)\b"
    r"|^the sources?(?: numbers?)?(?: for this(?: information)?)? (?:is|are)(?: and)?\W*$"
    r"|\bdie Quellen (?:sagen|enthalten|nennen|geben)\b[^.]*\b(?:nichts?|kein\w*)\b"
    r"|\blas fuentes no\b|\bles sources ne?\b|来源(?:中)?(?:没有|未)",
    re.IGNORECASE,
)
# "The document does not cover flood damage [1]" is a claim; uncited, it is an admission.
_ABOUT_A_DOCUMENT = re.compile(rf"\b(?:sources?|documents?|passage|texts?){_DO_NOT_SAY}", re.I)
_GOES_ON_TO_ASSERT = re.compile(
    r"\b(?:but|however|although|though|while|yet|because)\b|;|, (?:which|who|where|when)\b",
    re.IGNORECASE,
)


def says_sources_are_silent(claim: Claim) -> bool:
    admits = _ABOUT_THE_SOURCES.search(claim.text) or (
        not claim.citations and _ABOUT_A_DOCUMENT.search(claim.text)
    )
    # A leading "However," only joins the sentence to the one before.
    return bool(admits) and not _GOES_ON_TO_ASSERT.search(claim.text, 1)


def claims_in(text: str) -> list[Claim]:
    """The sentences of a cleaned text that state something."""
    return [claim for claim in split_claims(text) if not says_sources_are_silent(claim)]


def tally(claims: Sequence[Claim]) -> str:
    """Such as "7 of 8 claims supported, 1 contradicted"."""
    counts = Counter(claim.verdict for claim in claims)
    noun = "claim" if len(claims) == 1 else "claims"
    parts = [f"{counts['supported']} of {len(claims)} {noun} supported"]
    parts += [f"{counts['contradicted']} contradicted"] if counts["contradicted"] else []
    parts += [f"{counts['unchecked']} not checked"] if counts["unchecked"] else []
    return ", ".join(parts)
