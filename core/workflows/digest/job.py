"""Starts a digest's runs, carries them out, and saves each outcome once."""

import time
from datetime import UTC, datetime

from pydantic import BaseModel

from core.engine.walk.tools import tools_for
from core.errors import SourcebookError
from core.jobs.kinds import JobKind
from core.jobs.schedules import next_tick
from core.jobs.steps import DirectSteps, Steps
from core.jobs.worker import is_abandoned, run_here
from core.llm import total_usage
from core.store import digests, jobs
from core.store.database import Connection
from core.store.digests import Saved
from core.store.jobs import Job
from core.store.library import collections
from core.types import DEFAULT_COLLECTION, Answer, Question
from core.workflows.digest.workflow import News, find_news


class DigestInput(BaseModel):
    digest: str


class DigestJob(JobKind[DigestInput]):
    name, input = "digest", DigestInput

    def queue_due(self) -> None:
        """One run covers all the ticks that were missed."""
        for digest_id in digests.due(self._db, now := datetime.now(UTC)):
            self.queue(digest_id, now)

    def queue(self, digest_id: str, tick: datetime | None = None) -> None:
        if job_id := self._created(digest_id, tick, here=False):
            self.begin(job_id)

    def directly(self, saved: Saved) -> str | None:
        """Run it in the caller's thread. The run's id; None if another is under way."""
        if saved.job_id and is_abandoned(self._db, saved.job_id):
            self.fail(jobs.owned(self._db, saved.owner_id, saved.job_id), "No worker finished it.")
        if job_id := self._created(saved.id, None, here=True):
            run_here(self._db, self, job_id, lambda job, _: self.run(job, DirectSteps()))
        return job_id

    def _created(self, digest_id: str, tick: datetime | None, *, here: bool) -> str | None:
        """A new job, unless one is under way or this tick has had its run."""
        with self._db.transaction() as connection:
            saved = digests.locked(connection, digest_id)
            if not saved or (tick and not _take_tick(connection, saved, tick)) or saved.running:
                return None
            job_id = self.create(
                connection, saved.owner_id, DigestInput(digest=saved.id), here=here
            )
            digests.set_job(connection, saved, job_id)
            return job_id

    def run(self, job: Job, steps: Steps) -> None:
        saved = digests.owned(self._db, job.owner_id, self.given(job).digest)
        self._finish(job, self._news(saved, job.id, steps))

    def fail(self, job: Job, reason: str) -> None:
        news = _failure(reason)
        news.answer.usage = total_usage(jobs.calls_of(self._db, job.id))
        self._finish(job, news)

    def _finish(self, job: Job, news: News) -> None:
        with self._db.transaction() as connection:
            saved = digests.locked(connection, self.given(job).digest)
            if jobs.end(connection, job.id):
                digests.forget_job(connection, job.id)
                if saved and news.outcome != "failed":
                    at = news.found
                    digests.move_baseline(connection, saved, at.keys, at.read_through, at.carried)
                if saved:
                    digests.add_run(connection, saved, job.id, news.outcome, news.answer)

    def _news(self, saved: Saved, run_id: str, steps: Steps) -> News:
        began = time.monotonic()
        question = Question(text=saved.question, scope=saved.scope, collection=saved.collection)
        meter = self._core.meter(saved.owner_id, run_id, self.name)
        try:
            tools = tools_for(self._core, saved.owner_id, question, steps, meter)
            needs_one = saved.scope != "web" and saved.collection != DEFAULT_COLLECTION
            if needs_one and tools.collection is None:
                raise collections.missing(self._db, saved.owner_id, saved.collection)
            news = find_news(saved, question, tools)
        except SourcebookError as error:
            # A job is resumed once the database is back, so that is no outcome.
            if jobs.database_was_away(error):
                raise
            news = _failure(str(error))
            news.answer.error_code = error.code
        news.answer.usage = total_usage(jobs.calls_of(self._db, run_id))
        news.answer.seconds = time.monotonic() - began
        return news


def _take_tick(connection: Connection, saved: Saved, tick: datetime) -> bool:
    following = next_tick(saved.schedule, saved.time_zone, max(tick, datetime.now(UTC)))
    return digests.take_tick(connection, saved.id, tick, following)


def _failure(reason: str) -> News:
    return News(outcome="failed", answer=Answer(status="failed", mode="extractive", error=reason))


KINDS = [DigestJob]
