"""Which sentences are claims, and the line that sums up their verdicts."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from core.engine.citations.markers import split_claims
from core.types import Claim

_DO_NOT_SAY = (
    r"\b[^.]{0,30}\b(?:(?:do(?:es)? not|do(?:es)?n['’]t|never) (?:\w+ )?"
    r"(?:say|mention|contain|provide|specify|state|include|answer|address|cover|give|hold|report"
    r"|show|list|disclose|explain|describe|discuss|break|name|identify|indicate|allow)"
    r"|(?:(?:say|mention|contain|provide|include|give|hold|report|list|offer)s?|ha(?:ve|s))"
    r" (?:no|nothing)\b|(?:is|are) silent|leaves? out"
    r"|(?:contain|include|hold)s? only (?:parts?|some|fragments) of)"
)
_SOURCES = (
    r"\b(?:the|these|your|provided|given|available|retrieved) "
    r"(?:sources|context|passages|excerpts?|information)"
)
_ABOUT_THE_SOURCES = re.compile(
    rf"{_SOURCES}{_DO_NOT_SAY}|\b(?:none of|nothing in) {_SOURCES}"
    rf"|(?:\b(?:is|are) not|\b(?:is|are)n['’]t) (?:\w+ ){{0,2}}in {_SOURCES}"
    r"|\bI (?:do not|don['’]t|cannot|can['’]t|could not|couldn['’]t) (?:know|find|answer)"
    r"|\bno (?:information|mention)\b[^.]{0,80}\b(?:sources?|documents?)\b"
    r"|^the sources?(?: numbers?)?(?: for this(?: information)?)? (?:is|are)(?: and)?\W*$"
    r"|\bdie Quellen (?:sagen|enthalten|nennen|geben)\b[^.]{0,200}\b(?:nichts?|kein\w*)\b"
    r"|\blas fuentes no\b|\bles (?:sources|extraits) ne?\b|来源(?:中)?(?:没有|未)",
    re.IGNORECASE,
)
# "The document does not cover flood damage [1]" is a claim; uncited, it is an admission.
_ABOUT_A_DOCUMENT = re.compile(rf"\b(?:sources?|documents?|passage|texts?){_DO_NOT_SAY}", re.I)
_GOES_ON_TO_ASSERT = re.compile(
    r"\b(?:but|however|although|though|while|yet|because)\b|;|, (?:which|who|where|when)\b",
    re.IGNORECASE,
)
# An amount is a fact, wherever in an admission it stands. A year or "Q2" only says what is missing.
_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?(?:%|percent|million|billion)|\d,\d{3}")
_SIGN_OFF = (
    r"(?:(?:best|kind|warm) )?(?:regards|wishes)|best|cheers|(?:yours )?sincerely|yours \w+ly"
    r"|(?:many )?thanks|thank you|mit freundlichen grüßen|viele grüße|saludos|cordialement"
)
_NAME = r"(?-i:[A-ZÀ-Ý][\w.'’-]*)(?: (?-i:[A-ZÀ-Ý][\w.'’-]*)){0,3}"
_COURTESY = re.compile(
    r"(?:hi|hello|hey|dear|good (?:morning|afternoon|evening)|hallo|hola|bonjour|你好|您好)"
    rf"(?:,? (?:{_NAME}|all|team|everyone|there|colleagues))?|(?:{_SIGN_OFF})(?:,? {_NAME})?"
    r"|(?:thanks|thank you) (?:\w+ ){0,2}for (?:your|the|asking|reading)(?: \w+){0,4}"
    r"|(?:I )?hope (?:this|that|you)(?: [\w'’]+){1,5}|(?:good|great) question|sure|of course"
    r"|you['’]re welcome|(?:I['’]m )?(?:happy|glad) to help",
    re.IGNORECASE,
)
# Bounded: only the last 300 characters are searched.
_SIGNED = re.compile(rf"^\W*(?:{_SIGN_OFF})[,.!]?\s+({_NAME})\s*$", re.IGNORECASE | re.MULTILINE)
_MEMO_LINE = re.compile(r"^[ *_]*(to|from|cc|bcc|date|subject|re)[*_]*:.*", re.I | re.MULTILINE)
_ADVICE = re.compile(
    r"(?:for [\w ]{1,40}, |if [\w '’]{1,60}, )?(?:please )?"
    r"(?:(?:I|we)(?: would|['’]d)? (?:recommend|suggest|advise)"
    r"|you (?:may|might) (?:also )?(?:want|wish) to|it (?:may|might|would) be (?:worth|wise)"
    r"|(?:you (?:should|could|can) (?:also )?|be sure to )?"
    r"(?:consult|consider \w+ing|double-check|check (?:with|the|your)|(?:ask|contact) (?:your|an?))"
    r"|let (?:me|us) know|feel free to)\b",
    re.IGNORECASE,
)
_GIVES_A_REASON = re.compile(r"\d|\b(?:since|as (?:it|the|they))\b|[:–—]", re.IGNORECASE)
_YES_OR_NO = re.compile(r"yes|no|ja|nein|sí|oui|non", re.IGNORECASE)
_RESPLIT_SHARE = 32


def says_sources_are_silent(claim: Claim) -> bool:
    admits = _ABOUT_THE_SOURCES.search(claim.text) or (
        not claim.citations and _ABOUT_A_DOCUMENT.search(claim.text)
    )
    # A leading "However," only joins the sentence to the one before.
    return bool(admits) and not (
        _GOES_ON_TO_ASSERT.search(claim.text, 1) or _AMOUNT.search(claim.text)
    )


def claims_in(text: str) -> list[Claim]:
    """The sentences of a cleaned text that state something."""
    frame = _letter_frame(text)
    claims = [
        claim
        for claim in split_claims(text)
        if not says_sources_are_silent(claim) and not _states_nothing(claim, frame)
    ]
    # A bare "Yes." is judged through the sentences that give its grounds, if there are any.
    grounds = [each for each in claims if each.citations or not _YES_OR_NO.fullmatch(_bare(each))]
    return grounds or claims


def has_grown(length: int, when_split: int) -> bool:
    """Whether a streaming text is due to be split again.

    Waiting for a share of its length keeps the work of all the splits linear in that length.
    """
    return length - when_split >= when_split // _RESPLIT_SHARE


def _bare(claim: Claim) -> str:
    return claim.text.strip("*_ ,.!，。！")


def _letter_frame(text: str) -> list[tuple[int, int]]:
    """Where a memo's To, From, Date and Subject stand, and the name under a sign-off."""
    lines = list(islice(_MEMO_LINE.finditer(text), 12))
    is_memo = {"to", "from"} <= {line[1].lower() for line in lines}
    head = [line.span() for line in lines if is_memo and not _AMOUNT.search(line[0])]
    return head + [name.span(1) for name in _SIGNED.finditer(text, max(0, len(text) - 300))]


def _states_nothing(claim: Claim, frame: list[tuple[int, int]]) -> bool:
    """Whatever cites a source is checked. So is advice that gives a figure or a reason."""
    if claim.citations:
        return False
    words = _bare(claim)
    if _COURTESY.fullmatch(words) or any(start <= claim.start < end for start, end in frame):
        return True
    asserts = _GOES_ON_TO_ASSERT.search(words) or _GIVES_A_REASON.search(words)
    return bool(_ADVICE.match(words)) and not asserts


def tally(claims: Sequence[Claim]) -> str:
    """Such as "7 of 8 claims supported, 1 contradicted"."""
    counts = Counter(claim.verdict for claim in claims)
    noun = "claim" if len(claims) == 1 else "claims"
    parts = [f"{counts['supported']} of {len(claims)} {noun} supported"]
    parts += [f"{counts['contradicted']} contradicted"] if counts["contradicted"] else []
    parts += [f"{counts['unchecked']} not checked"] if counts["unchecked"] else []
    return ", ".join(parts)
