"""A kind of job that answers a thread's question, and saves the outcome as its next turn."""

import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from typing import ClassVar, Literal

from core.engine.citations.ledger import Ledger, as_kept, hits_of
from core.engine.citations.revise import with_mended_citations
from core.engine.walk.attachments import Asked, attached, with_attachments
from core.engine.walk.checking import unchecked
from core.engine.walk.outcome import merged, updated
from core.engine.walk.tools import Tools, tools_for
from core.errors import Unreadable
from core.jobs import events
from core.jobs.checkpoints import DurableSteps
from core.jobs.kinds import JobKind
from core.jobs.steps import DirectSteps, Steps
from core.llm import configured_models, total_usage
from core.store import jobs, threads
from core.store.database import Connection
from core.store.jobs import Job
from core.types import (
    Answer,
    Claim,
    Emit,
    Finished,
    Notice,
    Question,
    Status,
    ThreadStarted,
    Turn,
    Usage,
)


class TurnKind(JobKind[Asked]):
    makes: ClassVar[Literal["answer", "report", "check"]]
    outlives_near_misses = True

    def answer(
        self, question: Asked, earlier: list[Turn], tools: Tools, spent: Callable[[], Usage]
    ) -> Answer:
        """The workflow. `spent` reads what its calls have used so far."""
        raise NotImplementedError

    def directly(
        self, owner_id: str, question: Asked, open_thread: Callable[[Connection], None], emit: Emit
    ) -> Answer:
        turn_id, began = str(uuid.uuid4()), time.monotonic()
        answer = self._outcome(owner_id, turn_id, question, DirectSteps(), emit)
        answer = self._completed(answer, question, turn_id, time.monotonic() - began)
        with self._db.transaction() as connection:
            open_thread(connection)
            told = _as_told(connection, question, answer)
            _add_turn(connection, owner_id, turn_id, question, answer)
        emit(Finished(**dict(told)))
        return told

    def run(self, job: Job, steps: DurableSteps) -> None:
        try:
            answer = self._outcome(job.owner_id, job.id, self.given(job), steps, steps.log.add)
            steps.log.flush()
            self._finish(job, answer)
        finally:
            # A stop saves the turn before the call that it broke off is on record.
            threads.set_usage(self._db, job.id, self._usage(job.id))

    def fail(self, job: Job, reason: str) -> None:
        lost = updated(self._so_far(job), status="failed", error=reason, text="", claims=[])
        self._finish(job, lost)

    def stop(self, job: Job) -> None:
        """Keeps what was written so far."""
        words = f"You stopped this {self.makes} before it was finished."
        so_far, stopped = self._so_far(job), Notice("stopped", words)
        answer = merged(so_far, unchecked(so_far.text, Ledger(hits_of(so_far.sources))))
        claims = _claims_to_keep(answer, so_far.claims)
        if claims is None:
            self.fail(job, words)
            return
        text, claims = with_mended_citations(answer.text, claims)
        self._finish(job, updated(answer, [stopped], mode=so_far.mode, text=text, claims=claims))

    def _outcome(
        self, owner_id: str, turn_id: str, question: Asked, steps: Steps, emit: Emit
    ) -> Answer:
        thread_id = question.thread_id or ""
        emit(ThreadStarted(thread_id=thread_id))
        if question.attachments:
            emit(Status(text="Reading the attached files"))
            try:
                question = with_attachments(self._db, owner_id, question)
            except Unreadable as error:
                return updated(self._blank(question), status="failed", error=str(error))
        thread = threads.find(self._db, owner_id, thread_id)
        earlier = takewhile(lambda t: t.id != question.replaces, thread.turns if thread else [])
        meter = self._core.meter(owner_id, turn_id, self.name)
        tools = tools_for(self._core, owner_id, question, steps, meter, emit)
        return self.answer(question, list(earlier), tools, partial(self._usage, turn_id))

    def _blank(self, question: Asked) -> Answer:
        models = configured_models(self._core.settings())
        return Answer(
            status="answered",
            kind=self.makes,
            mode="model" if models else "extractive",
            thread_id=question.thread_id or "",
            documents=question.documents,
            model=question.model or next(iter(models), None),
        )

    def _so_far(self, job: Job) -> Answer:
        question, draft = self.given(job), events.draft_of(self._db, job.id)
        searched = draft.searches and self.makes == "answer"
        told = ("text", "claims", "sources", "searches", "plan", "steps", "estimate", "table")
        return updated(
            self._blank(question),
            query=draft.searches[0].query if searched else question.text,
            **{name: getattr(draft, name) for name in told},
        )

    def _finish(self, job: Job, answer: Answer) -> None:
        question, seconds = self.given(job), (datetime.now(UTC) - job.created_at).total_seconds()
        answer = self._completed(answer, question, job.id, max(0.0, seconds))
        with self._db.transaction() as connection:
            if threads.hold(connection, answer.thread_id):
                last = Finished(**dict(_as_told(connection, question, answer)))
                if jobs.end(connection, job.id, last):
                    _add_turn(connection, job.owner_id, job.id, question, answer)
        events.announce(job.id)

    def _completed(self, answer: Answer, question: Asked, turn_id: str, seconds: float) -> Answer:
        """With what limited it, and what it took."""
        limits = question.within(question.scope)
        return updated(
            answer,
            filter=limits.filter,
            web=limits.web,
            documents=list(
                dict.fromkeys(answer.documents + attached(self._db, limits.attachments))
            ),
            usage=self._usage(turn_id),
            seconds=seconds,
        )

    def _usage(self, turn_id: str) -> Usage:
        return total_usage(jobs.calls_of(self._db, turn_id))


def _as_told(connection: Connection, question: Question, answer: Answer) -> Answer:
    """The notice is not saved, since the user may yet choose this version."""
    if not question.replaces or threads.gives_way(connection, question.replaces, answer):
        return answer
    words = f"The earlier {answer.kind} stays in the thread. This one is kept as a version of it."
    return updated(answer, [Notice("not_replaced", words)])


def _add_turn(
    connection: Connection, owner_id: str, turn_id: str, question: Question, answer: Answer
) -> None:
    kept = as_kept(answer)
    threads.add_turn(connection, owner_id, turn_id, question.text, kept, question.replaces)


def _claims_to_keep(answer: Answer, checked: list[Claim]) -> list[Claim] | None:
    """A stopped text's claims, with the verdicts that it has. None if it is not worth keeping."""
    if answer.kind == "report":
        # Its own remarks cite nothing, and a table's claims are finer than its rows.
        rest = [c for c in answer.claims if c.citations and not _overlaps(c, checked)]
        return sorted(checked + rest, key=lambda claim: claim.start) or None
    by_place = {(claim.start, claim.end): claim for claim in checked}
    claims = [by_place.get((claim.start, claim.end), claim) for claim in answer.claims]
    return claims if answer.text.strip() else None


def _overlaps(claim: Claim, others: list[Claim]) -> bool:
    return any(claim.start < other.end and other.start < claim.end for other in others)
