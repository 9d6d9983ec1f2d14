"""What a link shows, made from the live rows at each visit."""

from dataclasses import replace
from datetime import datetime

from core.app.explaining.report import artifact, level_part
from core.app.exports import title_of
from core.engine.citations.revise import with_mended_citations
from core.export import Paper, Part
from core.export.public import public_answer, with_evidence_only
from core.export.threads import paper_of
from core.store import sharing, threads
from core.store.database import Database
from core.store.sharing import Share
from core.types import Answer
from core.types.explain import Explainer, Explanation, Level
from core.wording import counted


def shared_paper(db: Database, share: Share) -> Paper:
    if share.explainer_id:
        return _explainer(artifact(db, share.explainer_id))
    thread = threads.find(db, share.owner_id, share.thread_id or "")
    turns = [
        turn.model_copy(update={"answer": public_answer(turn.answer)})
        for turn in threads.turns_by_id(db, share.owner_id, share.turn_ids)
        if turn.answer.status != "failed"
    ]
    if not thread or not turns:
        raise sharing.missing()
    if thread.kind == "check":
        # Earlier runs hold earlier drafts.
        paper = paper_of(thread.title, [turns[-1].model_copy(update={"question": thread.title})])
        return replace(paper, byline=_byline(turns[-1].created_at, written=False))
    title = turns[0].question if share.turn_id else title_of(thread, turns)
    if title == turns[0].question and len(turns) > 1:
        # The thread's own title may come from a question that was edited since.
        title = f"{threads.title_for(title)} ({counted(len(turns), 'question')})"
    paper = paper_of(title, turns)
    written = any(turn.answer.mode == "model" for turn in turns)
    return replace(paper, byline=_byline(turns[-1].created_at, written=written))


def _explainer(job: Explainer) -> Paper:
    if not job.levels:
        raise sharing.missing()
    parts = [_level(job, level, explanation) for level, explanation in job.levels.items()]
    # The job's own title may be the opening of the source.
    title = next(iter(job.levels.values())).title
    return Paper(title, parts, _byline(job.created_at, written=True), contents=len(parts) > 1)


def _level(job: Explainer, level: Level, explanation: Explanation) -> Part:
    claims = [
        claim.as_claim()
        for claim in job.qa.claims
        if claim.level == level and claim.place != "title" and claim.basis == "evidence"
    ]
    # An explainer's text has no markers, so each is set as if the writer had left it out.
    unmarked = [c.model_copy(update={"cited_as": [] if c.citations else None}) for c in claims]
    text, claims = with_mended_citations(explanation.text, unmarked)
    whole = Answer(status="answered", mode="model", text=text, claims=claims, sources=job.sources)
    # Its passages are long, and a few of them can make up the whole source.
    answer = with_evidence_only(public_answer(whole))
    part = level_part(level, explanation)
    return replace(part, text=answer.text, claims=answer.claims, sources=answer.sources)


def _byline(when: datetime, *, written: bool) -> str:
    writer = " · Written by a language model" * written
    return f"Shared from Sourcebook · {when.day} {when:%B %Y}{writer}"
