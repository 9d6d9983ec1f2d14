"""An explainer as HTML: its state, waves, levels, evidence, QA report and rejection."""

from collections.abc import Callable, Iterable, Sequence

from markupsafe import Markup

from core.types.explain import ENDED, WAVES, CheckedClaim, Explainer, ExplainerSummary, Level
from core.ui.answer.marks import render_verdicts
from core.ui.answer.prose import render_prose
from core.ui.answer.sources import missing_originals, render_cards
from core.ui.answer.turn import spending
from core.ui.shell.markup import Child, button, dotted, icon, join, tag
from core.ui.shell.widgets import notice
from core.wording import counted

_STATES = {
    "approved": ("Approved", "verified", "success"),
    "rejected_input": ("Source rejected", "block", "warning"),
    "rejected_qa": ("Rejected", "block", "error"),
    "error": ("Failed", "error", "error"),
}
_GRADE = "Flesch-Kincaid: the years of schooling that the text needs. It is made for English."
_LONGEST_EVIDENCE = 400
_LOOKS = {
    "supported": ("Supported", "check", "success"),
    "unsupported": ("Unsupported", "help", "warning"),
    "distorted": ("Distorted", "cancel", "error"),
    "label": ("No claim", "label", "info"),
    "left_out": ("Replaced", "remove", "info"),
}


def render_state(job: ExplainerSummary) -> Markup:
    unfinished = ("Running", "autorenew", "info") if job.running else ("Waiting", "pause", "info")
    words, symbol, tone = _STATES.get(job.state, unfinished)
    return tag("span", f"sb-state sb-{tone}", icon(symbol), words)


def render_waves(job: Explainer) -> Markup:
    rejected = job.state in ENDED and not job.levels
    current = job.waves_done - rejected

    def wave(index: int, name: str) -> Markup:
        if index < current:
            return tag("li", "sb-success", icon("check_circle"), name)
        if index > current:
            return tag("li", "sb-info", icon("radio_button_unchecked"), name)
        stopped = rejected or job.error
        symbol = (
            tag("span", "sb-spinner") if job.running else icon("cancel" if stopped else "pause")
        )
        return tag("li", "sb-error" if stopped else "sb-info", symbol, name, aria_current="step")

    return tag("ol", "sb-waves", (wave(*each) for each in enumerate(WAVES)), aria_label="Waves")


def panel_id(job: Explainer, level: Level) -> str:
    return f"{job.job_id}/{level}"


def claims_of(job: Explainer, level: Level) -> list[CheckedClaim]:
    """In the order by which the sources panel knows them: those marked in the text come first."""
    return sorted((c for c in job.qa.claims if c.level == level), key=lambda c: not _is_marked(c))


def _is_marked(claim: CheckedClaim) -> bool:
    return claim.place != "title" and claim.basis in ("evidence", "silence")


def render_level(job: Explainer, level: Level) -> Markup:
    assert job.levels
    explanation = job.levels[level]
    claims = [claim.as_claim() for claim in claims_of(job, level) if _is_marked(claim)]
    score = explanation.readability
    readability = (
        f"{score.words_per_sentence:g} words or characters a sentence"
        if score.grade is None
        else dotted(f"Reading grade {score.grade:g}", counted(score.words, "word"))
    )
    return tag(
        "article",
        "",
        tag(
            "p",
            "sb-muted",
            tag("b", "", level.capitalize()),
            " · ",
            tag("span", "", readability, title=_GRADE),
        ),
        tag("h2", "sb-section", explanation.title, dir="auto"),
        render_prose(panel_id(job, level), explanation.text, job.sources, claims),
        aria_label=level.capitalize(),
    )


def render_evidence(job: Explainer) -> Markup:
    cards, missing = [], missing_originals(job.sources)
    for level in job.config.levels:
        claims = [claim.as_claim() for claim in claims_of(job, level)]
        verdicts = render_verdicts(claims, can_review=False)
        cards.append(
            render_cards(
                panel_id(job, level), job.sources, claims, verdicts, excerpts=True, missing=missing
            )
        )
    return join(cards)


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
