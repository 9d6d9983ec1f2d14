"""An explainer's artifact, and the same as a paper. Only an approved job gives its levels."""

from collections.abc import Sequence
from itertools import pairwise

from core.engine.citations.ledger import cited_passages_only
from core.export import Paper, Part
from core.llm import total_usage
from core.store import explainers, jobs
from core.store.database import Database
from core.types import Estimate, ModelCall
from core.types.explain import (
    ENDED,
    CheckedClaim,
    ExplainConfig,
    Explainer,
    Explanation,
    Level,
    QaReport,
    Stage,
)
from core.workflows.explain.sentences import assemble
from core.workflows.explain.shapes import Dossier
from core.workflows.explain.waves import waves_done

_WAVE_OF = {"briefing": 1, "self-check": 1, "merge": 1, "design": 2, "write": 3, "check": 5}
_UNTITLED = "Overview"
_NOT_RISING = "By the readability score, these levels do not rise in difficulty."


def artifact(db: Database, explainer_id: str) -> Explainer:
    stored, material, saved = explainers.contents(db, explainer_id)
    dossier, config = Dossier(**saved), ExplainConfig(**stored.config)
    calls, ended = jobs.calls_of(db, stored.id), stored.state in ENDED
    claims = [c for level in config.levels for c in dossier.claims.get(level, []) if ended]
    notices, levels = material.notices + dossier.notices, None
    if stored.state == "approved":
        titles = (c.text for c in claims if c.place == "title" and c.verdict == "supported")
        title = next(titles, _UNTITLED)
        levels = {
            level: assemble(dossier.drafts[level], dossier.claims[level], title)
            for level in config.levels
        }
        grades = [each.readability.grade for each in levels.values()]
        if any(a is not None and b is not None and a >= b for a, b in pairwise(grades)):
            notices.append(_NOT_RISING)
    # The pointers are shared with `claims`, which so follow the trimming.
    pointers = [claim.as_claim().model_copy(update={"spans": claim.spans}) for claim in claims]
    return Explainer(
        job_id=stored.job_id,
        state="error" if stored.error else stored.state,
        title=stored.title,
        running=stored.running and not ended,
        run_id=stored.run_id if stored.running else None,
        created_at=stored.created_at,
        levels=levels,
        qa=QaReport(
            passed=stored.state == "approved" if ended else None,
            input=dossier.input,
            reviews={level: r for level in config.levels if (r := dossier.reviews.get(level))},
            claims=claims,
        ),
        what_to_add=dossier.rejection.what_to_add if dossier.rejection else [],
        usage=total_usage(calls),
        reason=dossier.rejection.reason if dossier.rejection else None,
        quotations_may_do=bool(dossier.rejection and dossier.rejection.quotations_may_do),
        error=stored.error,
        waves_done=waves_done(stored.state),
        config=config,
        estimate=Estimate(**stored.estimate) if stored.estimate else None,
        stages=_stages(calls),
        sources=cited_passages_only(material.sources, pointers),
        notices=notices,
        thread_id=material.thread_id,
        revises=stored.revises,
    )


def _stages(calls: Sequence[ModelCall]) -> list[Stage]:
    grouped: dict[tuple[str, str], list[ModelCall]] = {}
    for call in calls:
        grouped.setdefault((call.purpose, call.model), []).append(call)
    stages = [
        Stage(
            **total_usage(made).model_dump(),
            name=name,
            wave=_WAVE_OF.get(name.split()[0], 4),
            model=model,
            seconds=round(sum(call.seconds for call in made), 2),
        )
        for (name, model), made in grouped.items()
    ]
    return sorted(stages, key=lambda stage: stage.wave)


def as_paper(job: Explainer) -> Paper:
    byline = f"Explainer job {job.job_id}"
    if job.levels is None:
        return Paper(f"Rejected: {job.title}", [_rejection(job)], byline)
    parts = [level_part(level, explanation) for level, explanation in job.levels.items()]
    return Paper(job.title, [*parts, *_qa(job)], f"{byline}: approved")


def level_part(level: Level, explanation: Explanation) -> Part:
    grade = explanation.readability.grade
    return Part(
        heading=f"{level.capitalize()}: {explanation.title}",
        text=explanation.text,
        label="" if grade is None else f"Reading grade {grade:g}",
    )


def _qa(job: Explainer) -> list[Part]:
    head = ("Level", "Accuracy", "Fit to level", "Clarity", "Completeness", "Corrected")
    scores = [
        (level, *map(str, (r.accuracy, r.level_fit, r.clarity, r.completeness)), _yes(r.corrected))
        for level, r in job.qa.reviews.items()
    ]
    names = [f"{source.n}. {source.url or source.name}" for source in job.sources]
    delivered = [claim for claim in job.qa.claims if claim.basis in ("evidence", "silence")]
    return [
        Part("QA report", table=[head, *scores], notices=job.notices, lists=[("Sources", names)]),
        Part("Claims and their evidence", table=_table(delivered)),
    ]


def _rejection(job: Explainer) -> Part:
    failed = [claim for claim in job.qa.claims if claim.fails]
    return Part(
        label="REJECTED. No explanation was delivered.",
        text=job.reason or "",
        style="plain",
        notices=job.notices,
        lists=[("What to do" if failed else "What to add", job.what_to_add)],
        table=_table(failed) if failed else (),
    )


def _table(claims: Sequence[CheckedClaim]) -> list[tuple[str, ...]]:
    def evidence(claim: CheckedClaim) -> str:
        numbers = ", ".join(dict.fromkeys(str(span.n) for span in claim.spans))
        quoted = f"“{claim.evidence}” (source {numbers})" if claim.evidence else ""
        return f"{claim.reason if claim.fails or not quoted else ''} {quoted}".strip()

    rows = [(claim.level, claim.text, claim.verdict, evidence(claim)) for claim in claims]
    return [("Level", "Claim", "Verdict", "Evidence"), *rows]


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
