"""Who goes first. The clock is the test's own, so nothing here depends on speed."""

import threading
from contextlib import ExitStack

import pytest

from core.encoders.traffic import Traffic


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


def started_check(traffic):
    ran = threading.Event()

    def check():
        with traffic.check():
            ran.set()

    threading.Thread(target=check, daemon=True).start()
    return ran


def test_a_check_waits_for_a_search(clock):
    traffic = Traffic(2, clock)
    with traffic.search():
        ran = started_check(traffic)
        assert not ran.wait(0.2)
    assert ran.wait(30)


def test_searches_that_never_let_up_do_not_stop_the_checks(clock):
    traffic = Traffic(2, clock)
    with traffic.search():
        ran = started_check(traffic)
        clock.now += 11
        assert ran.wait(30)


def test_no_more_checks_run_than_there_are_cores(clock):
    traffic = Traffic(1, clock)
    with traffic.check():
        ran = started_check(traffic)
        assert not ran.wait(0.2)
    assert ran.wait(30)


def test_a_crowd_includes_its_last_members_and_then_ends(clock):
    traffic = Traffic(2, clock)
    with ExitStack() as waiting:
        for _ in range(8):
            waiting.enter_context(traffic.question())
        assert not traffic.crowded
        waiting.enter_context(traffic.question())
        assert traffic.crowded
    assert traffic.crowded
    clock.now += 3
    assert not traffic.crowded
