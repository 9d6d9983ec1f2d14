"""An explainer's QA report and its rejection, as HTML."""

from collections.abc import Callable, Iterable, Sequence

from markupsafe import Markup

from core.types.explain import CheckedClaim, Explainer
from core.ui.answer.turn import spending
from core.ui.explain.views import claims_of, panel_id
from core.ui.shell.markup import Child, button, icon, join, tag
from core.ui.shell.widgets import notice
from core.wording import counted

_LONGEST_EVIDENCE = 400
_LOOKS = {
    "supported": ("Supported", "check", "success"),
    "unsupported": ("Unsupported", "help", "warning"),
    "distorted": ("Distorted", "cancel", "error"),
    "label": ("No claim", "label", "info"),
    "left_out": ("Left out", "remove", "info"),
}


def render_rejection(job: Explainer) -> Markup:
    of_claims = job.state == "rejected_qa"
    title = "No explanation was delivered" if of_claims else "This source cannot be explained yet"
    # The button below stands for the advice that names a flag.
    advice = (line.partition(": `")[0].rstrip(".") + "." for line in job.what_to_add)
    return tag(
        "div",
        "sb-report",
        notice("error" if of_claims else "warning", job.reason, title),
        _claims(job, lambda claim: claim.fails) if of_claims else None,
        tag("h3", "sb-label", "What to do" if of_claims else "What to add"),
        tag("ul", "sb-advice", (tag("li", "", line) for line in advice)),
    )


def render_qa(job: Explainer) -> Markup:
    passed = [claim for claim in job.qa.claims if not claim.fails]
    claims = _claims(job, lambda claim: not claim.fails) if passed else None
    if claims and not job.levels:
        summary = f"The other {counted(len(passed), 'claim')} of the rejected drafts"
        claims = tag("details", "", tag("summary", "sb-label", summary), claims)
    elif claims:
        claims = join(tag("h3", "sb-label", "Claims, checked against the source"), claims)
    return tag("div", "sb-report sb-qa", _briefing(job), _reviews(job), _stages(job), claims)


def _briefing(job: Explainer) -> Markup | None:
    found = job.qa.input
    if not (found and found.parts):
        return None
    groups = {"Verbatim in the source": found.confirmed, "Not verbatim": found.unconfirmed}
    return join(
        tag("h3", "sb-label", f"The briefing's {found.anchors}"),
        (
            tag("p", "sb-anchors", f"{name}: ", (tag("q", "", each) for each in anchors))
            for name, anchors in groups.items()
            if anchors
        ),
    )


def _reviews(job: Explainer) -> Markup | None:
    if not job.qa.reviews:
        return None
    head = ("Level", "Accuracy", "Fit to level", "Clarity", "Completeness", "Corrected")
    rows = (
        (
            level.capitalize(),
            *(f"{score}/5" for score in (r.accuracy, r.level_fit, r.clarity, r.completeness)),
            "Once" if r.corrected else "No",
        )
        for level, r in job.qa.reviews.items()
    )
    remarks = [
        tag("li", "", tag("b", "", f"{level.capitalize()}: "), problem)
        for level, review in job.qa.reviews.items()
        for problem in review.problems
    ]
    summary = tag("summary", "sb-label", f"{counted(len(remarks), 'remark')} on the first drafts")
    return join(
        tag("h3", "sb-label", "Review of the first drafts"),
        _table(head, rows),
        tag("details", "", summary, tag("ul", "sb-advice", remarks)) if remarks else None,
    )


def _stages(job: Explainer) -> Markup | None:
    rows = (
        (
            f"{s.wave}. {s.name.capitalize()}",
            s.model,
            str(s.calls),
            f"{s.seconds:.1f} s",
            spending(s),
        )
        for s in job.stages
    )
    table = _table(("Stage", "Model", "Calls", "Time", "Tokens and cost"), rows)
    summary = tag("summary", "sb-label", "Cost by stage")
    return tag("details", "", summary, table) if job.stages else None


def _table(head: Sequence[str], rows: Iterable[Sequence[Child]]) -> Markup:
    return tag("div", "sb-prose", _grid("", head, rows, tabindex=0))


def _grid(
    classes: str, head: Sequence[str], rows: Iterable[Sequence[Child]], **more: int
) -> Markup:
    body = (tag("tr", "", (tag("td", "", cell, dir="auto") for cell in row)) for row in rows)
    top = tag("tr", "", (tag("th", "", name) for name in head))
    return tag("table", classes, tag("thead", "", top), tag("tbody", "", body), **more)


def _claims(job: Explainer, wanted: Callable[[CheckedClaim], bool]) -> Markup:
    rows = (
        _row(panel_id(job, level), index, claim)
        for level in job.config.levels
        for index, claim in sorted(enumerate(claims_of(job, level)), key=lambda c: c[1].number)
        if wanted(claim)
    )
    return _grid("sb-claims", ("Verdict", "Claim", "Evidence"), rows)


def _row(panel: str, index: int, claim: CheckedClaim) -> Sequence[Child]:
    words, symbol, tone = _LOOKS.get(claim.basis, _LOOKS[claim.verdict])
    opens = {"data_answer": panel, "data_claim": index}
    evidence = claim.evidence or ""
    if len(evidence) > _LONGEST_EVIDENCE:
        evidence = evidence[:_LONGEST_EVIDENCE].rsplit(" ", 1)[0] + " …"
    reason = claim.reason if claim.fails or not evidence else None
    return (
        join(
            button(f"sb-verdict sb-{tone}", icon(symbol), words, data_mark=True, **opens),
            tag("p", "sb-muted", f"{claim.level.capitalize()}, {claim.place}"),
        ),
        tag("span", "sb-claim", claim.text, **opens),
        join(evidence and tag("q", "", evidence), reason and tag("p", "sb-muted", reason)),
    )
