"""A server's life: a start on a wiped disk or beside others, and a clean stop."""

import shutil
import time

import httpx
import pytest

from core.store.migrate import MIGRATIONS
from tests.conftest import CACHE
from tests.faults.site import Site
from tests.servers.pooler import pooled
from tests.servers.sourcebook import Served, WorkerProcess
from tests.waiting import eventually


def test_a_wiped_server_comes_back_whole_and_stops_cleanly(stack, tmp_path_factory, env):
    """One test, since each start of a server takes ten seconds."""
    site = Site(stack, tmp_path_factory, env)
    accounts = site.app.accounts
    password = accounts.prepare()
    cookie = accounts.open_session(accounts.sign_in("owner", password, None))
    site.save_model_settings()
    with site.served_here():
        site.traffic.one_of_each()
        site.assert_nothing_lost()
    shutil.rmtree(env["SOURCEBOOK_HOME"])

    server = site.serve()
    site.assert_nothing_lost(from_the_start=True)
    assert accounts.sign_in("owner", password, None)
    cookies = {accounts.cookie_name: cookie}
    client = stack.enter_context(httpx.Client(cookies=cookies, trust_env=False))
    assert len(client.get(f"{server.url}/api/threads").json()) == 4

    site.provider.flowing.clear()
    calls, streams = len(site.model.calls), [site.traffic.ask(), site.traffic.ask("research")]
    eventually(lambda: len(site.model.calls) == calls + 2)
    server.process.terminate()
    eventually(lambda: site.health() == 503)
    assert server.process.wait(60) == 0
    assert "traceback" not in server.output.lower()
    for stream in streams:
        assert "Sourcebook is stopping" in stream.wait().events[-1]["error"]
    assert len(site.db.rows("select from jobs where running and seen_at = 'epoch'")) == 2
    site.provider.flowing.set()
    with site.served_here():
        site.assert_nothing_lost()


@pytest.mark.live
def test_processes_that_start_at_once_on_an_empty_database_agree(
    stack, tmp_path_factory, database_url
):
    url = stack.enter_context(pooled(database_url))
    started = [
        kind({"DATABASE_URL": url, "SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home"))} | CACHE)
        for kind in (Served, Served, WorkerProcess, WorkerProcess)
    ]
    for process in started:
        process.launch()
        stack.push(process)
    for process in started:
        process.wait_until_ready()
    site = Site(stack, tmp_path_factory, {"DATABASE_URL": url})
    assert len(site.db.rows("select from migrations")) == len(list(MIGRATIONS.glob("*.sql")))
    for process in started:
        assert '"level": "error"' not in process.output

    # One of them made the password, and a session that either opens is good at both.
    hints = [server.output.partition("Password: ")[2].split()[0] for server in started[:2]]
    [password] = set(hints) - {"unchanged"}
    with httpx.Client(trust_env=False) as browser:
        ticket = site.app.accounts.sign_in("owner", password, None)
        browser.post(f"{started[0].url}/auth/session", json={"ticket": ticket})
        assert browser.get(f"{started[1].url}/api/threads").is_success

    # They were started with no model, and look at the saved settings once a second.
    site.save_model_settings()
    time.sleep(1.5)
    site.use(started[1])
    for receipt in site.traffic.one_of_each():
        receipt.wait()
    site.use(started[0])
    site.assert_nothing_lost()
    assert [process.stop() for process in started] == [0] * 4
