"""A claim's mark, the verdict that it opens in the sources panel, and the line that sums up."""

from collections.abc import Sequence

from markupsafe import Markup

from core.app import citation_change, summing_up, verdict_reason, verdict_words
from core.app.prose import inline_text
from core.types import Claim, Source
from core.ui.answer.evidence import render_working
from core.ui.shell.markup import button, icon, join, new_tab_link, tag
from core.ui.shell.navigation import RATES_PATH

_LOOKS = {
    "supported": ("check", "success"),
    "unsupported": ("help", "warning"),
    "contradicted": ("cancel", "error"),
    "unchecked": ("do_not_disturb_on", "info"),
}


def plain_text(claim: Claim) -> str:
    """The sentence without its Markdown."""
    return inline_text(claim.text)


def verdict_mark(answer_id: str, index: int, claim: Claim, *, in_words: bool = False) -> Markup:
    """A supported claim gets only a small tick, unless `in_words`."""
    symbol, tone = _LOOKS[claim.verdict]
    words = verdict_words(claim) + (" · reviewed" if claim.reviewed else "")
    quiet = claim.verdict == "supported" and not in_words
    return button(
        "sb-tick" if quiet else f"sb-verdict sb-{'info' if claim.reviewed else tone}",
        icon(symbol),
        None if quiet else words,
        data_answer=answer_id,
        data_claim=index,
        data_mark=True,
        aria_label=f"{words}: claim {index + 1}. {verdict_reason(claim)}".rstrip(),
        title=verdict_reason(claim) or words,
    )


def render_verdicts(
    claims: Sequence[Claim], sources: Sequence[Source] = (), *, can_review: bool
) -> Markup:
    return join(_verdict(index, claim, sources, can_review) for index, claim in enumerate(claims))


def _verdict(index: int, claim: Claim, sources: Sequence[Source], can_review: bool) -> Markup:
    symbol, tone = _LOOKS[claim.verdict]
    words = "Reviewed · Undo" if claim.reviewed else "Mark as reviewed"
    review = button(
        "sb-tool sb-outlined",
        icon("undo" if claim.reviewed else "done_all"),
        words,
        data_review=f"{'undo' if claim.reviewed else 'mark'} {index}",
    )
    close_call = claim.uncertain and claim.verdict == "supported"
    remarks = (
        verdict_reason(claim),
        "It is a close call, so read the evidence." if close_call else None,
        "The closest words are highlighted."
        if claim.spans and claim.verdict == "unsupported"
        else None,
        citation_change(claim),
    )
    return tag(
        "section",
        f"sb-finding sb-{tone}",
        tag(
            "header",
            "",
            tag("h3", "sb-state", icon(symbol), verdict_words(claim)),
            review if can_review else None,
        ),
        tag("q", "", plain_text(claim), dir="auto"),
        tag("p", "", " ".join(filter(None, remarks))),
        render_working(claim, index, sources),
        data_verdict_of=index,
        tabindex=-1,
        aria_label=f"Verdict on claim {index + 1}",
    )


def render_tally(claims: Sequence[Claim], withheld: int = 0) -> Markup:
    if not claims:
        return Markup()
    reasons = dict.fromkeys(verdict_reason(c) for c in claims if c.verdict == "unchecked")
    return tag(
        "div",
        "sb-tally",
        tag("strong", "", icon("fact_check"), summing_up(claims, withheld)),
        new_tab_link("", f"/{RATES_PATH}", "How often is the check wrong?"),
        (tag("p", "", f"Not checked: {reason}") for reason in reasons),
    )


def review_relay(answer_id: str) -> Markup:
    """The panel lies outside the page, so claims.js passes its review button's click on to this."""
    return tag("span", "", hidden=True, data_action="review", data_review_relay=answer_id)


def asked_review(value: str) -> tuple[int, bool]:
    """The claim's index, and whether it is now reviewed."""
    verb, _, index = value.partition(" ")
    return int(index), verb == "mark"
