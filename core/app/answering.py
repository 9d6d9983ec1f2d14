"""Runs the Ask workflow, directly or as a job, and saves its outcome."""

import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import Literal

from core.app.context import Context
from core.engine import events
from core.engine.ledger import Ledger
from core.engine.revise import with_mended_citations
from core.engine.steps import DirectSteps, Steps
from core.engine.worker import DurableSteps
from core.llm import Model, configured_models, total_usage
from core.store import collections, documents, jobs, threads
from core.store.database import Connection
from core.store.jobs import Job
from core.types import Event, Finished, Hit, Question, Status, ThreadStarted, Usage
from core.workflows.ask import Tools, ask
from core.workflows.ask.workflow import link_claims
from core.workflows.ingest.uploads import finished_report

STOPPED = "You stopped this answer before it was finished."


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
                with self._db.transaction() as connection:
                    open_thread(connection)
                    threads.add_turn(
                        connection, owner_id, turn_id, question.text, event, question.replaces
                    )
            yield event

    def run_job(self, job: Job, steps: DurableSteps) -> None:
        try:
            for event in self._events(job.owner_id, job.id, Question(**job.input), steps):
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
        if not answer.text.strip():
            self.fail_job(job, STOPPED)
            return
        hits = [
            Hit(**dict(passage), name=source.name, url=source.url, document_id=source.document_id)
            for source in answer.sources
            for passage in source.passages
        ]
        checked = {(claim.start, claim.end): claim for claim in answer.claims}
        link_claims(answer, Ledger(hits))
        claims = [checked.get((claim.start, claim.end), claim) for claim in answer.claims]
        answer.text, answer.claims = with_mended_citations(answer.text, claims)
        answer.notices.append(STOPPED)
        self._finish(job, answer)

    def _events(
        self, owner_id: str, turn_id: str, question: Question, steps: Steps
    ) -> Iterator[Event]:
        thread_id = question.thread_id or ""
        yield ThreadStarted(thread_id=thread_id)
        if question.attachments:
            yield Status(text="Reading the attached files")
            report = finished_report(self._db, owner_id, question.attachments)
            if report.skipped:
                reasons = "\n".join(f"{file.name}: {file.reason}" for file in report.skipped)
                yield Finished(
                    status="failed", mode=self._mode(), thread_id=thread_id, error=reasons
                )
                return
            names = [file.name for file in report.added] + [file.name for file in report.unchanged]
            question = question.model_copy(update={"documents": names})
        thread = threads.find(self._db, owner_id, thread_id)
        earlier = takewhile(
            lambda turn: turn.id != question.replaces, thread.turns if thread else []
        )
        yield from ask(question, list(earlier), self._tools(owner_id, turn_id, question, steps))

    def _tools(self, owner_id: str, turn_id: str, question: Question, steps: Steps) -> Tools:
        settings = self._core.settings()
        collection = collections.find(self._db, owner_id, question.collection or "")
        chosen = None
        if collection:
            chosen = documents.chosen(self._db, collection.id, question.documents, question.filter)
        record = partial(jobs.record_call, self._db, owner_id, turn_id, "ask")
        has_model = bool(configured_models(settings))
        strict, doubts = question.strict, question.second_opinion
        doubts = settings.check_second_opinion if doubts is None else doubts
        return Tools(
            settings=settings,
            db=self._db,
            retriever=self._core.retriever,
            fetcher=self._core.fetcher,
            steps=steps,
            collection=collection,
            documents=chosen,
            writer=Model(settings, "mid", question.model, record) if has_model else None,
            small=Model(settings, "small", None, record) if has_model else None,
            judge=Model(settings, "strong", None, record) if has_model and doubts else None,
            strict=settings.check_strict if strict is None else strict,
        )

    def _so_far(self, job: Job) -> Finished:
        question, draft = Question(**job.input), events.draft_of(self._db, job.id)
        models = configured_models(self._core.settings())
        return Finished(
            status="answered",
            mode=self._mode(),
            thread_id=question.thread_id or "",
            query=draft.searches[0].query if draft.searches else question.text,
            text=draft.text,
            claims=draft.claims,
            documents=question.documents,
            sources=draft.sources,
            searches=draft.searches,
            model=question.model or next(iter(models), None),
        )

    def _finish(self, job: Job, answer: Finished) -> None:
        question = Question(**job.input)
        answer.usage = self._usage(job.id)
        answer.seconds = max(0.0, (datetime.now(UTC) - job.created_at).total_seconds())
        with self._db.transaction() as connection:
            if threads.hold(connection, answer.thread_id) and jobs.end(connection, job.id, answer):
                threads.add_turn(
                    connection, job.owner_id, job.id, question.text, answer, question.replaces
                )
        events.announce(job.id)

    def _mode(self) -> Literal["model", "extractive"]:
        return "model" if configured_models(self._core.settings()) else "extractive"

    def _usage(self, turn_id: str) -> Usage:
        return total_usage(jobs.calls_of(self._db, turn_id))
