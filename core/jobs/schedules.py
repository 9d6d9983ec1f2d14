"""Keeps DBOS's schedules in step with ours. A schedule and its ticks hold an id and no text."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextvars import Context
from datetime import UTC, datetime, timedelta

from core.types.digests import Timing

logger = logging.getLogger(__name__)

_WORKFLOW = "tick"
_PREFIX = "digest-"
_EVERY_SECONDS = 2.0
# DBOS gets this long to deliver a tick before it counts as missed.
_GRACE = timedelta(seconds=15)
# A tick takes milliseconds, so one this old has ended or has lost its worker.
_TICK_KEPT = timedelta(seconds=30)


class Clock:
    """Make it before the worker, which may find ticks waiting as it launches; start it after.

    `on_tick` is given a timing's id and the tick's time. It may be called twice for one tick.
    """

    def __init__(
        self, timings: Callable[[], Sequence[Timing]], on_tick: Callable[[str, datetime], None]
    ) -> None:
        from dbos import DBOS

        @DBOS.workflow(name=_WORKFLOW)
        def tick(at: datetime | str, timing_id: str) -> None:
            # In an empty context, or DBOS would make the job a child of this workflow.
            Context().run(on_tick, timing_id, datetime.fromisoformat(str(at)))

        self._tick, self._timings, self._on_tick = tick, timings, on_tick
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name="clock", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        # While the database is away, DBOS keeps a call waiting for ever.
        self._thread.join(_EVERY_SECONDS)

    def _repeat(self) -> None:
        while not self._closing.is_set():
            try:
                self._keep_time()
            except Exception as error:
                if not self._closing.is_set():
                    logger.warning("Schedules could not be updated: %s", type(error).__name__)
            self._closing.wait(_EVERY_SECONDS)

    def _keep_time(self) -> None:
        timings, now = self._timings(), datetime.now(UTC)
        # DBOS's own backfill would run every tick that was missed. One run covers them all.
        for timing in timings:
            if timing.due_at < now - _GRACE:
                self._on_tick(timing.id, now)
        self._mirror(timings)
        _forget_ticks(now - _TICK_KEPT)

    def _mirror(self, timings: Sequence[Timing]) -> None:
        from dbos import DBOS

        listed = DBOS.list_schedules(schedule_name_prefix=_PREFIX)
        known = {row["schedule_name"]: (row["schedule"], row["cron_timezone"]) for row in listed}
        wanted = {_PREFIX + timing.id: timing for timing in timings}
        for name in known.keys() - wanted.keys():
            DBOS.delete_schedule(name)
        for name, timing in wanted.items():
            if known.get(name) != (timing.schedule, timing.time_zone):
                DBOS.apply_schedules(
                    [
                        {
                            "schedule_name": name,
                            "workflow_fn": self._tick,
                            "schedule": timing.schedule,
                            "cron_timezone": timing.time_zone,
                            "context": timing.id,
                        }
                    ]
                )


def _forget_ticks(before: datetime) -> None:
    from dbos import DBOS

    old = DBOS.list_workflows(
        name=_WORKFLOW, end_time=before.isoformat(), load_input=False, load_output=False
    )
    if old:
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])
