"""A model's reply, cut down to the sentences that may be said in the person's name."""

import re
from collections.abc import Sequence

from core.config import Settings
from core.engine.check import checker
from core.engine.check.verify import Verifier
from core.engine.citations.claims import claims_in
from core.engine.citations.ledger import Ledger
from core.engine.citations.replies import clean_reply
from core.errors import Unavailable
from core.types import Claim, Hit
from core.workflows.profile.tools import Statement
from core.workflows.profile.wording import keywords

_MOST_CLAIMS = 12
_MARKER = re.compile(r" ?\[(?:\d{1,3}|\?)\]")
_PLACEHOLDER = re.compile(
    r"\[[^\[\]]*\]|\{\{|<[\w -]+>|\b(?:placeholder|lorem ipsum|todo|tbd)\b", re.IGNORECASE
)
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s")
_ENDED = re.compile(r"""[.!?。]["'”’)]*$""")


def vouched(
    reply: str, hits: Sequence[Hit], person: str, settings: Settings, *, cut_off: bool
) -> Statement | None:
    """Only supported sentences are kept. Whatever is no claim, such as a heading, goes too.

    Raises if the check cannot run.
    """
    # A CV's lines have no subject, so the title says whose they are.
    title = f"About me, {person}" if person else "About me"
    ledger = Ledger(hit.model_copy(update={"title": title}) for hit in hits)
    text = re.sub(r"\*\*|__", "", _MARKER.sub("", clean_reply(reply, ())))
    claims = [claim for claim in claims_in(text) if not _PLACEHOLDER.search(claim.text)]
    if cut_off and claims and not _ENDED.search(claims[-1].text):
        claims.pop()
    once = list({claim.text: claim for claim in reversed(claims)}.values())[::-1]
    checked = Verifier(checker(settings), ledger.sources).check_all(text, once[:_MOST_CLAIMS])
    kept = sorted((c for c in checked if c.verdict == "supported"), key=lambda c: c.start)
    if not kept and checked and all(claim.verdict == "unchecked" for claim in checked):
        raise Unavailable(f"The reply could not be checked. {checked[0].note}")
    evidence = {found for claim in kept for found in _evidence(claim, ledger)}
    used = [hit for hit in hits if (hit.name, hit.text) in evidence]
    return Statement(_laid_out(text, kept), used) if used else None


def _evidence(claim: Claim, ledger: Ledger) -> list[tuple[str, str]]:
    """Names and texts. A passage that lent the check only one stray word is not worth a card."""
    wanted, shared = keywords(claim.text), {}
    for span in claim.spans:
        source = ledger.sources[span.n - 1]
        text = source.passages[span.index].text
        shared[source.name, text] = len(wanted.intersection(keywords(text)))
    return [key for key, count in shared.items() if count >= min(2, max(shared.values()))]


def _laid_out(text: str, claims: Sequence[Claim]) -> str:
    lines: dict[int, list[str]] = {}
    for claim in claims:
        lines.setdefault(text.rfind("\n", 0, claim.start) + 1, []).append(claim.text)
    return "\n".join(
        "- " * bool(_ITEM.match(text, start)) + " ".join(said) for start, said in lines.items()
    )
