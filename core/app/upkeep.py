"""What a server does by itself: keep schedules, finish indexing, and clear what is not needed."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from core.app.deletion import finish_erasing
from core.errors import Unavailable
from core.jobs.context import Context
from core.jobs.kinds import kinds_of
from core.jobs.worker import Worker
from core.retrieval.embedding import embed_pending, follow_setting
from core.store.library import collections

logger = logging.getLogger(__name__)

_EVERY_SECONDS = 20
_IDLE_SECONDS = 120
_CLOCK_SECONDS = 2.0
_SECONDS_TO_FINISH = 5


class Upkeep:
    def __init__(self, core: Context, worker: Worker) -> None:
        self._core, self._worker = core, worker
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name="upkeep", daemon=True)
        self._thread.start()
        threading.Thread(target=self._keep_time, name="clock", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self._core.upkeep_due.set()
        # While the database is away, DBOS keeps a chore waiting for ever.
        self._thread.join(_SECONDS_TO_FINISH)

    def _keep_time(self) -> None:
        kinds = kinds_of(self._core).values()
        while not self._closing.wait(_CLOCK_SECONDS):
            for kind in kinds:
                _attempt(kind.queue_due)

    def _repeat(self) -> None:
        chores: list[Callable[[], object]] = [
            self._worker.forget_ended_jobs,
            self._core.sweep_originals,
            *(kind.sweep for kind in kinds_of(self._core).values()),
            partial(finish_erasing, self._core),
            self._embed_what_is_left,
        ]
        _attempt(self._follow_embedding_setting)
        while not self._closing.is_set():
            mark, began = self._write_mark(), time.monotonic()
            all_done = all([_attempt(chore) for chore in chores])  # noqa: C419
            # A round costs traffic, and finds little to do while nothing is written.
            while not self._core.upkeep_due.wait(_EVERY_SECONDS):
                is_idle = all_done and mark and mark == self._write_mark()
                if not is_idle or time.monotonic() - began > _IDLE_SECONDS:
                    break
            self._core.upkeep_due.clear()

    def _write_mark(self) -> str | None:
        with suppress(Unavailable):
            return self._core.db.write_mark()
        return None

    def _follow_embedding_setting(self) -> None:
        for collection in collections.every(self._core.db):
            _attempt(partial(follow_setting, self._core.db, collection, self._core.settings()))

    def _embed_what_is_left(self) -> None:
        db, settings = self._core.db, self._core.settings()
        for collection in collections.with_unembedded_passages(db):
            _attempt(
                partial(embed_pending, db, collection.id, settings, stopping=self._closing.is_set)
            )


def _attempt(chore: Callable[[], object]) -> bool:
    try:
        chore()
    except Exception as error:
        logger.warning("Upkeep failed: %s", error)
        return False
    return True
