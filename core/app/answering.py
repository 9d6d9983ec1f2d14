"""Runs Ask or Research, directly or as a job, and saves the outcome as a thread's turn."""

import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Literal

from core.app.chat import job_kind
from core.app.limits import note_limits, with_attachments
from core.engine.check.judge import second_opinion
from core.engine.citations.ledger import Ledger, as_kept, hits_of
from core.engine.citations.revise import with_mended_citations
from core.engine.walk.outcome import link_claims
from core.engine.walk.tools import Tools
from core.errors import Unreadable
from core.jobs import events
from core.jobs.context import Context
from core.jobs.steps import DirectSteps, Steps
from core.jobs.worker import DurableSteps
from core.llm import Meter, Model, configured_models, total_usage
from core.store import jobs, threads
from core.store.database import Connection
from core.store.jobs import Job
from core.store.library import collections, documents
from core.types import (
    Claim,
    Event,
    Finished,
    Question,
    ResearchQuestion,
    Status,
    ThreadStarted,
    Usage,
)
from core.workflows.ask.workflow import ask
from core.workflows.research.workflow import research


def stopped_notice(kind: str) -> str:
    return f"You stopped this {kind} before it was finished."


def question_of(job: Job) -> Question:
    return Question(**job.input) if job.kind == "ask" else ResearchQuestion(**job.input)


def tools_for(
    core: Context,
    owner_id: str,
    question: Question,
    steps: Steps,
    meter: Meter,
) -> Tools:
    settings, db = core.settings(), core.db
    name = question.collection or ""
    collection = collections.readable(db, owner_id, name)
    # It was shared when the question was asked.
    if collection is None and "/" in name and question.scope != "web":
        raise collections.missing(db, owner_id, name)
    chosen = None
    if collection:
        chosen = documents.chosen(db, collection.id, question.documents, question.filter)
    has_model = bool(configured_models(settings))
    strict, doubts = question.strict, question.second_opinion
    doubts = second_opinion.is_wanted(settings, doubts)
    return Tools(
        settings=settings,
        db=db,
        owner_id=owner_id,
        retriever=core.retriever.for_user(owner_id),
        fetcher=core.fetcher.for_user(owner_id),
        steps=steps,
        collection=collection,
        documents=chosen,
        writer=Model(settings, "mid", question.model, meter) if has_model else None,
        small=Model(settings, "small", None, meter) if has_model else None,
        judge=Model(settings, "strong", None, meter) if doubts else None,
        strict=settings.check_strict if strict is None else strict,
    )


def _claims_to_keep(answer: Finished) -> list[Claim] | None:
    """A stopped text's claims, with the verdicts that it has. None if it is not worth keeping."""
    checked = answer.claims
    link_claims(answer, Ledger(hits_of(answer.sources)))
    if answer.kind == "report":
        # Its own remarks cite nothing, and a table's claims are finer than its rows.
        rest = [c for c in answer.claims if c.citations and not _overlaps(c, checked)]
        return sorted(checked + rest, key=lambda claim: claim.start) or None
    by_place = {(claim.start, claim.end): claim for claim in checked}
    claims = [by_place.get((claim.start, claim.end), claim) for claim in answer.claims]
    return claims if answer.text.strip() else None


def _overlaps(claim: Claim, others: list[Claim]) -> bool:
    return any(claim.start < other.end and other.start < claim.end for other in others)


class Answering:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def directly(
        self, owner_id: str, question: Question, open_thread: Callable[[Connection], None]
    ) -> Iterator[Event]:
        turn_id, began = str(uuid.uuid4()), time.monotonic()
        for event in self._events(owner_id, turn_id, question, DirectSteps()):
            if isinstance(event, Finished):
                event.usage, event.seconds = self._usage(turn_id), time.monotonic() - began
                note_limits(self._db, event, question)
                with self._db.transaction() as connection:
                    open_thread(connection)
                    threads.add_turn(
                        connection,
                        owner_id,
                        turn_id,
                        question.text,
                        as_kept(event),
                        question.replaces,
                    )
            yield event

    def run_job(self, job: Job, steps: DurableSteps) -> None:
        try:
            for event in self._events(job.owner_id, job.id, question_of(job), steps):
                if isinstance(event, Finished):
                    steps.log.flush()
                    self._finish(job, event)
                else:
                    steps.log.add(event)
        finally:
            # A stop saves the turn before the call that it broke off is on record.
            threads.set_usage(self._db, job.id, self._usage(job.id))

    def fail_job(self, job: Job, reason: str) -> None:
        answer = self._so_far(job)
        answer.status, answer.error, answer.text, answer.claims = "failed", reason, "", []
        self._finish(job, answer)

    def stop_job(self, job: Job) -> None:
        answer = self._so_far(job)
        stopped, claims = stopped_notice(answer.kind), _claims_to_keep(answer)
        if claims is None:
            self.fail_job(job, stopped)
            return
        answer.text, answer.claims = with_mended_citations(answer.text, claims)
        answer.notices.append(stopped)
        self._finish(job, answer)

    def _events(
        self, owner_id: str, turn_id: str, question: Question, steps: Steps
    ) -> Iterator[Event]:
        thread_id = question.thread_id or ""
        yield ThreadStarted(thread_id=thread_id)
        if question.attachments:
            yield Status(text="Reading the attached files")
            try:
                question = with_attachments(self._db, owner_id, question)
            except Unreadable as error:
                yield self._blank(question, "failed").model_copy(update={"error": str(error)})
                return
        thread = threads.find(self._db, owner_id, thread_id)
        earlier = takewhile(
            lambda turn: turn.id != question.replaces, thread.turns if thread else []
        )
        meter = self._core.meter(owner_id, turn_id, job_kind(question))
        tools = tools_for(self._core, owner_id, question, steps, meter)
        if isinstance(question, ResearchQuestion):
            yield from research(question, list(earlier), tools, partial(self._usage, turn_id))
        else:
            yield from ask(question, list(earlier), tools)

    def _blank(self, question: Question, status: Literal["answered", "failed"]) -> Finished:
        models = configured_models(self._core.settings())
        return Finished(
            status=status,
            kind="report" if isinstance(question, ResearchQuestion) else "answer",
            mode="model" if models else "extractive",
            thread_id=question.thread_id or "",
            documents=question.documents,
            model=question.model or next(iter(models), None),
        )

    def _so_far(self, job: Job) -> Finished:
        question, draft = question_of(job), events.draft_of(self._db, job.id)
        answer = self._blank(question, "answered")
        searched = draft.searches and answer.kind == "answer"
        answer.query = draft.searches[0].query if searched else question.text
        answer.text, answer.claims = draft.text, draft.claims
        answer.sources, answer.searches = draft.sources, draft.searches
        answer.plan, answer.steps, answer.estimate = draft.plan, draft.steps, draft.estimate
        return answer

    def _finish(self, job: Job, answer: Finished) -> None:
        question = question_of(job)
        note_limits(self._db, answer, question)
        answer.usage = self._usage(job.id)
        answer.seconds = max(0.0, (datetime.now(UTC) - job.created_at).total_seconds())
        with self._db.transaction() as connection:
            if threads.hold(connection, answer.thread_id) and jobs.end(connection, job.id, answer):
                threads.add_turn(
                    connection,
                    job.owner_id,
                    job.id,
                    question.text,
                    as_kept(answer),
                    question.replaces,
                )
        events.announce(job.id)

    def _usage(self, turn_id: str) -> Usage:
        return total_usage(jobs.calls_of(self._db, turn_id))
