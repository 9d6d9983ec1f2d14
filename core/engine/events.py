"""Writes a running job's events to Postgres, and reads them back for whoever watches."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from weakref import WeakValueDictionary

from core.errors import Unavailable
from core.store import jobs
from core.store.database import Database
from core.types import Draft, Event, Finished, Token

_BATCH_SECONDS = 0.08
_POLL_SECONDS = 0.25

# Watchers in this process are woken at once; those elsewhere poll.
_news: WeakValueDictionary[str, threading.Condition] = WeakValueDictionary()


class JobEnded(BaseException):
    """The job was stopped, deleted, taken over or cut off from the database: work here must end.

    It is no `Exception`, so that neither a handler nor DBOS saves it as the job's failure.
    """


def announce(job_id: str) -> None:
    if news := _news.get(job_id):
        with news:
            news.notify_all()


class EventLog:
    """Tokens are joined and written in batches, other events at once. Threads may share it."""

    def __init__(self, db: Database, job_id: str, hold: str) -> None:
        self._db, self._job_id, self._hold = db, job_id, hold
        self._lock = threading.RLock()
        self._waiting: list[Event] = []
        self._written_at = 0.0
        self._ended = self._progressed = False

    def check(self) -> None:
        """Raise `JobEnded` unless the job is still this worker's to run."""
        try:
            held = not self._ended and jobs.is_held(self._db, self._job_id, self._hold)
        except Unavailable as error:
            raise JobEnded from error
        if not held:
            raise JobEnded

    def progressed(self) -> None:
        """Note that this attempt finished some work, so it is not held against the job."""
        if not self._progressed:
            with suppress(Unavailable):
                jobs.note_progress(self._db, self._job_id, self._hold)
                self._progressed = True

    def add(self, event: Event) -> None:
        with self._lock:
            if not isinstance(event, Token):
                self._waiting.append(event)
                self._flush_if_possible()
            elif self._waiting and isinstance(last := self._waiting[-1], Token):
                last.text += event.text
            else:
                self._waiting.append(event.model_copy())
                wait = self._written_at + _BATCH_SECONDS - time.monotonic()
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
    draft = Draft()
    for _, event in jobs.events_after(db, job_id, 0):
        draft.apply(event)
    return draft


def follow(db: Database, job: jobs.Job) -> Iterator[Event]:
    """Every event of the job, from its first to its result."""
    news = _news.setdefault(job.id, threading.Condition())
    position = 0
    while True:
        events = jobs.events_after(db, job.id, position)
        for position, event in events:  # noqa: B007
            yield event
            if isinstance(event, Finished):
                return
        if not events:
            with news:
                woken = news.wait(_POLL_SECONDS)
            if not woken and not jobs.owned(db, job.owner_id, job.id).running:
                yield from (event for _, event in jobs.events_after(db, job.id, position))
                return
