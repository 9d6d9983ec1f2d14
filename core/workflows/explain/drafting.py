"""Waves 2 to 4: design the levels, write each by itself, then review and correct it once."""

from functools import partial
from typing import Any, Self

from pydantic import BaseModel, create_model, model_validator

from core.errors import SourcebookError
from core.types.explain import Level, Review
from core.workflows.explain.briefing import as_text
from core.workflows.explain.local_check import LocalCheck
from core.workflows.explain.sentences import sentences_of
from core.workflows.explain.shapes import Dossier, Draft, LevelDesign, Scores
from core.workflows.explain.tools import Tools, ask, prompt

GOOD_SCORE = 4
MOST_SENTENCES = 150


class WholeDraft(Draft):
    @model_validator(mode="after")
    def _has_every_part(self) -> Self:
        places = [sentence.place for sentence in sentences_of(self)]
        if not {"body", "takeaway", "limitation"} <= set(places):
            raise ValueError("it needs text, at least one takeaway and at least one limitation")
        if len(places) > MOST_SENTENCES:
            raise ValueError(f"it has more than {MOST_SENTENCES} sentences")
        return self


def design(dossier: Dossier, tools: Tools) -> None:
    if not (levels := [level for level in tools.config.levels if level not in dossier.designs]):
        return
    fields: dict[str, Any] = dict.fromkeys(levels, (LevelDesign, ...))
    shape: type[BaseModel] = create_model("Design", **fields)
    request = (_briefing(dossier), *map(_level, levels), _readers(tools))
    model = tools.model("strong")
    made = tools.steps.run("design", shape, ask, model, "design", shape, "design", *request)
    dossier.designs |= {level: getattr(made, level) for level in levels}


def write(dossier: Dossier, tools: Tools) -> None:
    """A writer is given the briefing and its own level's design, and nothing of the others."""

    def draft(level: Level) -> WholeDraft:
        if level in dossier.to_revise:
            return _corrected(dossier, tools, level, *dossier.to_revise[level], f"write {level}")
        request = _assignment(dossier, tools, level)
        return ask(tools.model("mid"), "write", WholeDraft, f"write {level}", *request)

    levels = [level for level in tools.config.levels if level not in dossier.drafts]
    drafts = tools.steps.together(
        WholeDraft, {f"write {level}": partial(draft, level) for level in levels}
    )
    dossier.drafts |= dict(zip(levels, drafts, strict=True))


def review(dossier: Dossier, tools: Tools) -> None:
    def scored(level: Level) -> Scores:
        request = (*_assignment(dossier, tools, level), _shown(dossier.drafts[level]))
        return ask(tools.model("mid"), "review", Scores, f"review {level}", *request)

    levels = [level for level in tools.config.levels if level not in dossier.reviews]
    scores = tools.steps.together(
        Scores, {f"review {level}": partial(scored, level) for level in levels}
    )
    corrections = {}
    for level, given in zip(levels, scores, strict=True):
        draft, marks = dossier.drafts[level], given.model_dump(exclude={"problems"})
        low = [name.replace("_", " ") for name, mark in marks.items() if mark < GOOD_SCORE]
        objections = _objections(draft, tools)
        problems = given.problems or [f"The draft falls short on {name}." for name in low]
        problems = objections + problems
        needed = bool(low or objections)
        dossier.reviews[level] = Review(**marks, problems=problems, corrected=needed)
        if needed:
            name = f"correct {level}"
            corrections[name] = partial(_corrected, dossier, tools, level, draft, problems, name)
    redone = [level for level in levels if dossier.reviews[level].corrected]
    dossier.drafts |= dict(zip(redone, tools.steps.together(WholeDraft, corrections), strict=True))


def _objections(draft: Draft, tools: Tools) -> list[str]:
    """What the local check will say in wave 5, while there is still a correction to be had."""
    sentences = sentences_of(draft)
    try:
        found = LocalCheck(tools.source, tools.checker).objections(sentences)
    except SourcebookError:
        # Wave 5 does not start without the checker, and says why.
        return []
    return [
        fault(sentence.text, objection.reason, tools.source.said(objection.sentences))
        for sentence, objection in zip(sentences, found, strict=True)
        if objection
    ]


def fault(claim: str, reason: str, evidence: str | None) -> str:
    closest = f" The source has: “{' '.join(evidence.split())[:600]}”" if evidence else ""
    return f"“{claim}” {reason}{closest}"


def _corrected(
    dossier: Dossier, tools: Tools, level: Level, draft: Draft, problems: list[str], purpose: str
) -> WholeDraft:
    listed = "\n".join(f"- {problem}" for problem in problems)
    request = (*_assignment(dossier, tools, level), _shown(draft), f"{prompt('correct')}\n{listed}")
    return ask(tools.model("mid"), "write", WholeDraft, purpose, *request)


def _assignment(dossier: Dossier, tools: Tools, level: Level) -> tuple[str, ...]:
    plan = f"Design:\n{dossier.designs[level].model_dump_json()}"
    return _briefing(dossier), plan, _level(level), _readers(tools)


def _briefing(dossier: Dossier) -> str:
    assert dossier.briefing
    return as_text(dossier.briefing)


def _shown(draft: Draft) -> str:
    return f"Draft:\n{draft.model_dump_json()}"


def _level(level: Level) -> str:
    return f"Level: {level}. {prompt(level)}"


def _readers(tools: Tools) -> str:
    config = tools.config
    lines = (
        config.audience and f"Audience: {config.audience}",
        tools.focus and f"The reader had asked: {tools.focus}",
        f"Language: {config.language or 'that of the briefing'}",
    )
    return "\n".join(filter(None, lines))
