"""Schedules in words and cron fields, and DBOS's copy of them, which holds ids and no text."""

import logging
import re
import threading
from collections.abc import Callable, Sequence
from contextvars import Context
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from core.errors import BadInput
from core.types.digests import DAYS, Timing

_SHORT_DAYS = "|".join(day[:3].lower() for day in DAYS)
_LONG_DAYS = "|".join(day.lower() for day in DAYS)
_NAMED = re.compile(
    rf"(?:(?P<every>daily|weekdays)|weekly(?: (?P<day>{_LONG_DAYS}|{_SHORT_DAYS}))?)"
    r"(?: (?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9]))?"
)
_AT_A_TIME = re.compile(rf"([0-9]+) ([0-9]+) \* \* (\*|mon-fri|{_SHORT_DAYS})")
# croniter also takes random fields, on which two workers would disagree.
_FIELD = re.compile(r"(?:[0-9]{1,2}(?![0-9])|[a-z]{3}|[*,/#l-]){1,100}")
_FORMS = (
    "Write hourly, daily, weekdays or weekly, as in 'daily 17:30' or 'weekly fri 09:00', "
    "or five cron fields, as in '0 8 1 * *'."
)

logger = logging.getLogger(__name__)

_WORKFLOW = "tick"
_PREFIX = "digest-"
_EVERY_SECONDS = 2.0
# DBOS gets this long to deliver a tick before it counts as missed.
_GRACE = timedelta(seconds=15)
# A tick takes milliseconds, so one this old has ended or has lost its worker.
_TICK_KEPT = timedelta(seconds=30)


def cron_of(schedule: str) -> str:
    """Named schedules run at 08:00, and on Monday, unless they say otherwise."""
    words = " ".join(schedule.lower().split())
    if words == "hourly":
        return "0 * * * *"
    if named := _NAMED.fullmatch(words):
        days = {"daily": "*", "weekdays": "mon-fri"}.get(named["every"], named["day"] or "mon")
        days = days if named["every"] else days[:3]
        return f"{int(named['minute'] or 0)} {int(named['hour'] or 8)} * * {days}"
    fields = words.split()
    if len(fields) != 5 or not all(map(_FIELD.fullmatch, fields)):
        raise _no_schedule(words)
    return words


def in_words(cron: str) -> str:
    if cron == "0 * * * *":
        return "Every hour"
    if not (timed := _AT_A_TIME.fullmatch(cron)):
        return f"Cron {cron}"
    names = {"*": "day", "mon-fri": "weekday"} | {day[:3].lower(): day for day in DAYS}
    return f"Every {names[timed[3]]} at {int(timed[2]):02}:{int(timed[1]):02}"


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def known_zone(name: str) -> str:
    for zone in time_zones():
        if zone.lower() == name.strip().lower():
            return zone
    raise BadInput(f"{name[:60]!r} is not a time zone. Use a name such as UTC or Europe/Oslo.")


def next_tick(cron: str, time_zone: str, after: datetime) -> datetime:
    """Worked out as DBOS does, so that the two agree."""
    from croniter import CroniterBadDateError, croniter

    try:
        ticks = croniter(cron, after.astimezone(ZoneInfo(time_zone)), second_at_beginning=True)
        tick: datetime = ticks.get_next(datetime)
    except CroniterBadDateError:
        raise BadInput(f"The schedule '{cron}' names a day that never comes.") from None
    except ValueError:
        raise _no_schedule(cron) from None
    return tick


def _no_schedule(words: str) -> BadInput:
    return BadInput(f"{words[:60]!r} is not a schedule. {_FORMS}")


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
