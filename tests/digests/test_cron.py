from datetime import UTC, datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadInput
from core.jobs.schedules import cron_of, in_words, known_zone, named, next_tick

NOW = datetime(2026, 3, 27, 12, tzinfo=UTC)
FIELDS = [
    "*",
    "*/5",
    "*/0",
    "0",
    "7",
    "31",
    "61",
    "2-1",
    "1,2",
    "mon",
    "fri#2",
    "l",
    "r",
    "xyz",
    "-",
]


@pytest.mark.parametrize(
    ("written", "cron", "words"),
    [
        ("Hourly", "0 * * * *", "Every hour"),
        ("daily", "0 8 * * *", "Every day at 08:00"),
        ("daily 0:05", "5 0 * * *", "Every day at 00:05"),
        ("weekdays 17:30", "30 17 * * mon-fri", "Every weekday at 17:30"),
        ("weekly", "0 8 * * mon", "Every Monday at 08:00"),
        (" weekly  Friday 09:00", "0 9 * * fri", "Every Friday at 09:00"),
        ("0 8 1 MAR *", "0 8 1 mar *", "Cron 0 8 1 mar *"),
    ],
)
def test_schedules_as_people_write_them(written, cron, words):
    assert (cron_of(written), in_words(cron)) == (cron, words)


def test_a_saved_schedule_is_named_only_if_the_name_gives_it_back():
    assert named("37 17 * * fri") == ("weekly", "Friday", time(17, 37))
    assert named("0 0 * * mon-fri") == ("weekdays", "Monday", time(0))
    assert (named("0 * * * *")[0], named("5 10 * * *")[0]) == ("hourly", "daily")
    assert not any(map(named, ("0 8 1 * *", "00 08 * * *", "0 8 * * 5", "*/5 * * * *")))


@pytest.mark.parametrize(
    "written", ["", "often", "daily 24:00", "* * * * * *", "r * * * *", "0 0 31 2 *", "\0\ud800"]
)
def test_a_wrong_schedule_is_refused(written):
    with pytest.raises(BadInput, match="schedule"):
        next_tick(cron_of(written), "UTC", NOW)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FIELDS), min_size=5, max_size=5).map(" ".join))
def test_any_five_fields_tick_later_or_are_refused(written):
    try:
        tick = next_tick(cron_of(written), "Europe/Oslo", NOW)
    except BadInput:
        return
    assert tick > NOW and in_words(written)


def test_a_time_of_day_holds_when_the_clocks_change():
    saturday = next_tick("0 8 * * *", known_zone("europe/oslo"), NOW)
    sunday = next_tick("0 8 * * *", "Europe/Oslo", saturday)
    assert [each.astimezone(UTC).hour for each in (saturday, sunday)] == [7, 6]
    with pytest.raises(BadInput, match="not a time zone"):
        known_zone("Oslo")
