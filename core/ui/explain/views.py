"""An explainer as HTML: its state, its waves, a level, and the evidence that its claims open."""

from markupsafe import Markup

from core.types.explain import ENDED, WAVES, CheckedClaim, Explainer, ExplainerSummary, Level
from core.ui.answer.marks import render_verdicts
from core.ui.answer.prose import render_prose
from core.ui.answer.sources import missing_originals, render_cards
from core.ui.shell.markup import dotted, icon, join, tag
from core.wording import counted

_STATES = {
    "approved": ("Approved", "verified", "success"),
    "rejected_input": ("Source rejected", "block", "warning"),
    "rejected_qa": ("Rejected", "block", "error"),
    "error": ("Failed", "error", "error"),
}
_DOING = (
    "Compiling a briefing, and confirming it against the source",
    "Designing each level",
    "Writing each level by itself",
    "Reviewing accuracy, fit, clarity and completeness",
    "Checking every claim against the source",
)
_GRADE = "Flesch-Kincaid: the years of schooling that the text needs. It is made for English."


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

    status = f"Wave {current + 1} of 5. {_DOING[current]}." if job.running else None
    return join(
        tag("ol", "sb-waves", (wave(*each) for each in enumerate(WAVES)), aria_label="Waves"),
        status and tag("p", "sb-muted", status, role="status"),
    )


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
