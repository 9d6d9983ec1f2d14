"""Workers that are stopped or paused, or that lose their database. These wait in real time."""

import signal
import time
from contextlib import ExitStack

import pytest

from core.config import parse_settings
from core.store import local_postgres
from tests.conftest import CACHE
from tests.jobs.bench import Bench
from tests.servers.pooler import pooled
from tests.waiting import eventually

pytestmark = pytest.mark.live

WRITING = ("report", "finding 2")


@pytest.fixture
def postgres(tmp_path_factory):
    """A server of the test's own, since it may be stopped."""
    settings = parse_settings({"SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("pg")), **CACHE})
    yield settings
    local_postgres.stop(settings)


@pytest.fixture
def bench(request, postgres, tmp_path_factory):
    with ExitStack() as stack:
        url = local_postgres.start(postgres)
        if request.param == "pooled":
            url = stack.enter_context(pooled(url))
        yield Bench(stack, url, tmp_path_factory)


def silence(bench):
    sql = "select extract(epoch from now() - seen_at) as seconds from jobs where running"
    return bench.parking.db.row(sql)["seconds"]


@pytest.mark.parametrize(
    ("bench", "number"), [("direct", signal.SIGINT), ("pooled", signal.SIGTERM)], indirect=["bench"]
)
def test_a_worker_that_is_stopped_hands_its_job_over(bench, number):
    with bench.victim_at(held=WRITING) as worker:
        worker.process.send_signal(number)
        assert worker.process.wait(60) == 0
        assert "traceback" not in worker.output.lower()
    assert silence(bench) > 3600
    bench.open()
    bench.assert_jobs_end_as_if_undisturbed()
    bench.assert_only_unsaved_calls_were_made()


@pytest.mark.parametrize("bench", ["pooled"], indirect=True)
def test_a_paused_worker_loses_its_job_and_adds_nothing_when_it_wakes(bench):
    with bench.victim_at(held=WRITING) as worker:
        worker.process.send_signal(signal.SIGSTOP)
        try:
            bench.open()
            bench.assert_jobs_end_as_if_undisturbed()
        finally:
            worker.process.send_signal(signal.SIGCONT)
        bench.outside.release.set()
        time.sleep(5)
        assert (worker.stop(), "traceback" in worker.output.lower()) == (0, False)
    bench.assert_jobs_end_as_if_undisturbed()
    bench.assert_only_unsaved_calls_were_made()


@pytest.mark.parametrize("bench", ["direct"], indirect=True)
def test_a_restart_of_postgres_costs_no_call_and_moves_no_job(bench, postgres):
    with bench.victim_at(held=WRITING) as worker:
        bench.open()
        local_postgres.stop(postgres)
        # The call ends while its result cannot be saved, and the job looks abandoned afterwards.
        bench.outside.release.set()
        time.sleep(12)
        local_postgres.start(postgres)
        eventually(bench.parking.db.answers)
        eventually(bench.app.healthy)
        bench.assert_jobs_end_as_if_undisturbed()
        assert "traceback" not in worker.output.lower()
    assert WRITING not in bench.outside.since(bench.mark)
