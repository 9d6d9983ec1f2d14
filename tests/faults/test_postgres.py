"""Postgres stopped, crashed, frozen or killed, with one of each kind of work in flight."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.store import local_postgres
from tests.faults.site import Site, end_postgres, own_postgres
from tests.servers.pooler import pooled
from tests.servers.postgres import postmaster
from tests.waiting import eventually

pytestmark = pytest.mark.live

FAST, IMMEDIATE = signal.SIGINT, signal.SIGQUIT


def in_mid_run(site):
    """Each job is in the middle of a model's reply, and an upload is being read."""
    site.provider.flowing.clear()
    calls = len(site.model.calls)
    asked = [site.traffic.ask(), site.traffic.ask("research")]
    site.traffic.explain().wait()
    eventually(lambda: len(site.model.calls) >= calls + 3 and all(each.events for each in asked))
    assert site.traffic.upload(files=40).wait().acknowledged
    return asked


def slowest_refusal_of_health(site, crowd=0):
    """The crowd's requests wait for the database, and take every thread that the routes have."""
    with ThreadPoolExecutor(crowd + 1) as threads:
        waiting = [threads.submit(site.traffic.client.get, "/api/threads") for _ in range(crowd)]
        seconds = []
        for _ in range(3):
            began = time.monotonic()
            assert site.health() == 503
            seconds.append(time.monotonic() - began)
    assert {each.result().status_code for each in waiting} <= {503}
    return max(seconds)


@pytest.mark.parametrize("pooler", [False, True], ids=["direct", "pooled"])
def test_restarts_and_an_outage_lose_nothing(stack, tmp_path_factory, pooler):
    postgres, url = own_postgres(stack, tmp_path_factory.mktemp("pg"))
    url = stack.enter_context(pooled(url)) if pooler else url
    site = Site(stack, tmp_path_factory, {"DATABASE_URL": url}, delay=0.02)
    server, worker = site.serve(), site.work()
    for number, long in ((FAST, False), (IMMEDIATE, False), (IMMEDIATE, True)):
        asked = in_mid_run(site)
        end_postgres(postgres, number)
        ended = time.monotonic()
        site.provider.flowing.set()
        refusal = slowest_refusal_of_health(site, crowd=50) if long else 0
        time.sleep(max(0, ended + 60 * long - time.monotonic()))
        local_postgres.start(postgres)
        back = time.monotonic()
        eventually(lambda: site.health() == 200)
        healthy = time.monotonic() - back
        site.assert_nothing_lost()
        results = [each.events[-1] for each in asked]
        print(
            f"{number.name}, away for {back - ended:.0f} s: 503 within {refusal:.1f} s, healthy "
            f"after {healthy:.1f} s, whole after {time.monotonic() - back:.0f} s, streams "
            f"{[result['error'] or result['status'] for result in results]}"
        )
        for result in results:
            assert result["status"] == "answered" or "database is not available" in result["error"]
            assert result["status"] == "answered" or long or pooler
    assert (server.stop(), worker.stop()) == (0, 0)


def test_a_frozen_database_makes_the_server_unhealthy_until_it_wakes(stack, tmp_path_factory):
    postgres, url = own_postgres(stack, tmp_path_factory.mktemp("pg"))
    site = Site(stack, tmp_path_factory, {"DATABASE_URL": url})
    site.serve()
    in_mid_run(site)
    family = [postmaster(postgres), *postmaster(postgres).children()]
    try:
        for process in family:
            process.suspend()
        site.provider.flowing.set()
        print(f"503 within {slowest_refusal_of_health(site):.1f} s")
    finally:
        for process in family:
            process.resume()
    site.assert_nothing_lost()


def test_a_server_restarts_its_own_postgres_but_not_one_that_was_stopped(stack, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    postgres, _ = own_postgres(stack, home)
    site = Site(stack, tmp_path_factory, {"SOURCEBOOK_HOME": str(home)})
    server = site.serve()
    for number in (signal.SIGKILL, IMMEDIATE):
        asked = in_mid_run(site)
        end_postgres(postgres, number)
        ended = time.monotonic()
        site.provider.flowing.set()
        eventually(lambda: postmaster(postgres) and site.health() == 200)
        print(f"{number.name}: healthy after {time.monotonic() - ended:.1f} s")
        site.assert_nothing_lost()
        assert [each.events[-1]["status"] for each in asked] == ["answered"] * 2
    assert server.output.count("had died, and was started again") == 2

    asked = in_mid_run(site)
    local_postgres.stop(postgres)
    slowest_refusal_of_health(site)
    assert postmaster(postgres) is None
    began = time.monotonic()
    assert server.stop() == 0
    print(f"SIGTERM with no database: exit after {time.monotonic() - began:.1f} s")
    assert [each.wait().events[-1]["status"] for each in asked] == ["failed"] * 2
    site.provider.flowing.set()
    server.start()
    site.assert_nothing_lost()
