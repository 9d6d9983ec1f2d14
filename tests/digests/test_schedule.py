"""Digests on a worker's real clock."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from core.app import upkeep
from core.types.digests import DigestRequest
from core.workflows.digest.job import DigestJob
from tests.digests.test_news import QUESTION, WINTER, report
from tests.library import stock
from tests.servers.sourcebook import WorkerProcess
from tests.team import add_member
from tests.waiting import eventually

YEARLY = "0 0 1 1 *"


def create(app, user):
    return app.digests.create(user, DigestRequest(question=QUESTION, schedule=YEARLY)).id


def tick_every(db, digest_id, seconds):
    """Users get no field for seconds, but croniter has one."""
    sql = "update digests set schedule = %s, due_at = now() where id = %s"
    db.run(sql, f"*/{seconds} * * * * *", digest_id)


def outcomes(app, user, digest_id):
    return [run.outcome for run in reversed(app.digests.history(user, digest_id).runs)]


@pytest.fixture
def quick_clock(monkeypatch):
    monkeypatch.setattr(upkeep, "_CLOCK_SECONDS", 0.1)


def test_a_digest_runs_on_time_unless_it_is_paused_or_its_user_disabled(
    app, owner, db, tmp_path, quick_clock
):
    stock(app, tmp_path, {"winter.md": WINTER})
    tova = add_member(app, "tova")
    mine, paused, hers = create(app, owner), create(app, owner), create(app, tova)
    app.digests.change(owner, paused, paused=True)
    app.people.disable(owner, "tova")
    for digest_id in (mine, paused, hers):
        tick_every(db, digest_id, 1)
    app.start_worker()
    eventually(lambda: outcomes(app, owner, mine)[:2] == ["news", "nothing_new"])
    assert outcomes(app, owner, paused) == outcomes(app, tova, hers) == []
    app.people.enable(owner, "tova")
    eventually(lambda: outcomes(app, tova, hers))


def test_missed_ticks_and_doubled_ones_make_one_run(open_app, model, db, tmp_path, quick_clock):
    app = open_app(**model.env())
    owner, release = app.accounts.owner(), threading.Event()
    stock(app, tmp_path, {"winter.md": WINTER})
    digest_id = create(app, owner)
    db.run("update digests set due_at = now() - interval '5 years'")
    model.reply(report((1, "From November a ticket costs 15 crowns.")), hold=release)
    app.start_worker()
    eventually(lambda: model.calls)
    app.digests.start(owner, digest_id)
    release.set()
    eventually(lambda: not app.digests.digest(owner, digest_id).running)
    assert outcomes(app, owner, digest_id) == ["news"]

    due = app.digests.digest(owner, digest_id).next_run_at
    assert due > datetime.now(UTC)
    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(DigestJob(app.context).queue, [digest_id] * 4, [due] * 4))
        eventually(lambda: not app.digests.digest(owner, digest_id).running)
    assert outcomes(app, owner, digest_id) == ["news", "nothing_new"]


@pytest.mark.live
def test_two_worker_processes_run_each_tick_once_and_outlive_each_other(app, owner, db, env):
    seconds, digest_id = 5, create(app, owner)

    def slots():
        runs = app.digests.history(owner, digest_id).runs
        return sorted(run.created_at.timestamp() // seconds for run in runs)

    with WorkerProcess(env) as first, WorkerProcess(env):
        tick_every(db, digest_id, seconds)
        eventually(lambda: len(slots()) >= 5 and not app.digests.digest(owner, digest_id).running)
        assert len(slots()) == len(set(slots())) == slots()[-1] - slots()[0] + 1
        first.stop(kill=True)
        killed_at = datetime.now(UTC).timestamp()
        eventually(lambda: sum(slot > killed_at // seconds for slot in slots()) >= 4)
    assert len(slots()) == len(set(slots())) >= 8
    assert set(outcomes(app, owner, digest_id)) == {"nothing_new"}
