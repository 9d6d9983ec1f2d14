"""Schedules as people write them, as cron fields, and as the time of the next tick."""

import re
from datetime import datetime, time
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from core.errors import BadInput
from core.types.digests import DAYS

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


def cron_of(schedule: str) -> str:
    """Named schedules run at 08:00, and on Monday, unless they say otherwise."""
    words = " ".join(schedule.lower().split())
    if words == "hourly":
        return "0 * * * *"
    if found := _NAMED.fullmatch(words):
        days = {"daily": "*", "weekdays": "mon-fri"}.get(found["every"], found["day"] or "mon")
        days = days if found["every"] else days[:3]
        return f"{int(found['minute'] or 0)} {int(found['hour'] or 8)} * * {days}"
    fields = words.split()
    if len(fields) != 5 or not all(map(_FIELD.fullmatch, fields)):
        raise _no_schedule(words)
    return words


def named(cron: str) -> tuple[str, str, time] | None:
    """How often, on which day and at what time, if a named schedule gives exactly these fields."""
    if cron == cron_of("hourly"):
        return "hourly", DAYS[0], time(8)
    if not (timed := _AT_A_TIME.fullmatch(cron)) or re.search(r"\b0[0-9]", cron):
        return None
    day = next((day for day in DAYS if day[:3].lower() == timed[3]), DAYS[0])
    every = {"*": "daily", "mon-fri": "weekdays"}.get(timed[3], "weekly")
    return every, day, time(int(timed[2]), int(timed[1]))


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
