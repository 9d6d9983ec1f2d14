"""Writes a running job's events to Postgres, and reads them back for whoever watches."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from weakref import WeakValueDictionary

from core.errors import Unavailable
from core.llm import Onlooker
from core.store import jobs
from core.store.database import Database
from core.types import Draft, Event, Status, Token
from core.types.events import Outcome

# With many streams, batches grow, so that the process writes about this many a second.
_BATCHES_A_SECOND = 60
_SHORTEST_BATCH_SECONDS, _LONGEST_BATCH_SECONDS = 0.08, 0.5
_POLL_SECONDS = 0.25
_QUIET_SECONDS = 1.0


class _News:
    """Watchers in the writer's process are woken at once; those elsewhere poll."""

    def __init__(self) -> None:
        self.arrived = threading.Condition()
        self.count = 0

    def wait(self, seen: int, seconds: float) -> bool:
        with self.arrived:
            return self.arrived.wait_for(lambda: self.count != seen, seconds)


_news: WeakValueDictionary[str, _News] = WeakValueDictionary()
_logs: "WeakValueDictionary[str, EventLog]" = WeakValueDictionary()
_meeting = threading.Lock()


class JobEnded(BaseException):
    """The job was stopped, deleted, taken over or cut off from the database: work here must end.

    It is no `Exception`, so that neither a handler nor DBOS saves it as the job's failure.
    """


def announce(job_id: str) -> None:
    if news := _news.get(job_id):
        with news.arrived:
            news.count += 1
            news.arrived.notify_all()


def end_with(db: Database, job_id: str, result: Outcome) -> None:
    """End a job whose whole outcome is its last event."""
    with db.transaction() as connection:
        jobs.end(connection, job_id, result)
    announce(job_id)


def _batch_seconds() -> float:
    shared = len(_logs) / _BATCHES_A_SECOND
    return min(max(shared, _SHORTEST_BATCH_SECONDS), _LONGEST_BATCH_SECONDS)


class EventLog:
    """Tokens after the first are written in batches, the rest at once. Threads may share it."""

    def __init__(self, db: Database, job_id: str, hold: str) -> None:
        self._db, self._job_id, self._hold = db, job_id, hold
        self._lock = threading.RLock()
        self._waiting: list[Event] = []
        self._written_at = 0.0
        self._ended = self._progressed = self._spoke = False
        _logs[job_id] = self

    def check(self) -> None:
        """Raise `JobEnded` unless the job is still this worker's to run."""
        try:
            held = not self._ended and jobs.is_held(self._db, self._job_id, self._hold)
        except Unavailable as error:
            raise JobEnded from error
        if not held:
            raise JobEnded

    def onlooker(self) -> Onlooker:
        """Ends the job's model calls with it, and makes their waits its status."""

        def check() -> None:
            if jobs.is_lost(self._db):
                raise JobEnded

        return Onlooker(check, lambda status: self.add(Status(text=status)))

    def progressed(self) -> None:
        """Note that this attempt finished some work, so it is not held against the job."""
        if not self._progressed:
            with suppress(Unavailable):
                jobs.note_progress(self._db, self._job_id, self._hold)
                self._progressed = True

    def add(self, event: Event) -> None:
        with self._lock:
            if not (isinstance(event, Token) and self._spoke):
                self._spoke = self._spoke or isinstance(event, Token)
                self._waiting.append(event.model_copy())
                self._flush_if_possible()
            elif self._waiting and isinstance(last := self._waiting[-1], Token):
                last.text += event.text
            else:
                self._waiting.append(event.model_copy())
                wait = self._written_at + _batch_seconds() - time.monotonic()
                timer = threading.Timer(max(wait, 0), self._flush_if_possible)
                timer.daemon = True
                timer.start()
            if self._ended:
                raise JobEnded

    def flush(self) -> None:
        with self._lock:
            if self._waiting:
                stored = jobs.append_events(self._db, self._job_id, self._hold, self._waiting)
                self._ended, self._waiting = not stored, []
                self._written_at = time.monotonic()
                announce(self._job_id)

    def _flush_if_possible(self) -> None:
        # The events stay waiting and go out with the next, so a paid call is not broken off.
        with suppress(Unavailable):
            self.flush()


def draft_of(db: Database, job_id: str) -> Draft:
    catch_up(db, job_id, draft := Draft())
    return draft


def catch_up(db: Database, job_id: str, draft: Draft) -> None:
    for position, event in jobs.events_after(db, job_id, draft.position):
        draft.apply(event)
        draft.position = position


def follow(db: Database, job: jobs.Job) -> Iterator[Event]:
    """Every event of the job, from its first to its result."""
    with _meeting:
        news = _news.setdefault(job.id, _News())
    position, heard_at, running = 0, time.monotonic(), job.running
    while True:
        seen = news.count
        for place, event in jobs.events_after(db, job.id, position):
            position, heard_at = place, time.monotonic()
            yield event
            if isinstance(event, Outcome):
                return
        if not running:
            return
        # Even a job that runs here may be stopped, or deleted, through another process.
        news.wait(seen, _QUIET_SECONDS if job.id in _logs else _POLL_SECONDS)
        if time.monotonic() - heard_at >= _QUIET_SECONDS:
            heard_at, running = time.monotonic(), jobs.owned(db, job.owner_id, job.id).running
