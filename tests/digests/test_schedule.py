"""Digests on DBOS's real scheduler."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from core.jobs import schedules
from core.types.digests import DigestRequest
from core.workflows.digest.job import DigestJob
from tests.digests.test_news import QUESTION, WINTER
from tests.library import stock
from tests.servers.sourcebook import WorkerProcess
from tests.team import add_member
from tests.waiting import eventually

YEARLY = "0 0 1 1 *"


def create(app, user):
    return app.digests.create(user, DigestRequest(question=QUESTION, schedule=YEARLY)).id


def tick_every(db, digest_id, seconds):
    """Users get no field for seconds, but DBOS has one."""
    sql = "update digests set schedule = %s, due_at = now() where id = %s"
    db.run(sql, f"*/{seconds} * * * * *", digest_id)


def scheduled(db):
    return [row["context"] for row in db.rows("select * from sourcebook_steps.workflow_schedules")]


def ticks(db):
    return db.rows(
        """select s::text || i::text as everything, created_at
        from sourcebook_steps.workflow_status s
        join sourcebook_steps.workflow_input i using (workflow_uuid) where name = 'tick'"""
    )


def outcomes(app, user, digest_id):
    return [run.outcome for run in reversed(app.digests.history(user, digest_id).runs)]


@pytest.fixture
def quick_clock(monkeypatch):
    monkeypatch.setattr(schedules, "_EVERY_SECONDS", 0.1)


def test_dbos_runs_a_digest_and_keeps_nothing_of_it(
    app, owner, db, tmp_path, monkeypatch, quick_clock
):
    # So that no run can come from making up for a missed tick.
    monkeypatch.setattr(schedules, "_GRACE", timedelta(days=1))
    stock(app, tmp_path, {"winter.md": WINTER})
    tova = add_member(app, "tova")
    mine, hers = create(app, owner), create(app, tova)
    tick_every(db, mine, 1)
    app.start_worker()
    eventually(lambda: outcomes(app, owner, mine)[:2] == ["news", "nothing_new"])
    assert sorted(scheduled(db)) == sorted([f'"{mine}"', f'"{hers}"'])
    assert ticks(db) and not any("ferry" in row["everything"] for row in ticks(db))

    app.people.disable(owner, "tova")
    app.digests.change(owner, mine, paused=True, schedule=YEARLY)
    monkeypatch.setattr(schedules, "_TICK_KEPT", timedelta(0))
    eventually(lambda: not scheduled(db) and not ticks(db) and not db.rows("select from jobs"))
    app.people.enable(owner, "tova")
    eventually(lambda: scheduled(db) == [f'"{hers}"'])
    app.erasing.user(owner, "tova")
    eventually(lambda: not scheduled(db))


def test_missed_ticks_and_doubled_ones_make_one_run(open_app, model, db, tmp_path, quick_clock):
    app = open_app(**model.env())
    owner, release = app.accounts.owner(), threading.Event()
    stock(app, tmp_path, {"winter.md": WINTER})
    digest_id = create(app, owner)
    db.run("update digests set due_at = now() - interval '5 years'")
    model.reply("From November a ticket costs 15 crowns [1].", hold=release)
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
            list(pool.map(DigestJob(app.context).on_tick, [digest_id] * 4, [due] * 4))
        eventually(lambda: not app.digests.digest(owner, digest_id).running)
    assert outcomes(app, owner, digest_id) == ["news", "nothing_new"]


@pytest.mark.live
def test_two_worker_processes_run_each_tick_once_and_outlive_each_other(app, owner, db, env):
    seconds, digest_id = 5, create(app, owner)

    def slots():
        runs = app.digests.history(owner, digest_id).runs
        return sorted(run.created_at.timestamp() // seconds for run in runs)

    # The first to start holds DBOS's lock, and so is the one that fires.
    with WorkerProcess(env) as first, WorkerProcess(env):
        tick_every(db, digest_id, seconds)
        eventually(lambda: len(slots()) >= 5 and not app.digests.digest(owner, digest_id).running)
        assert len(slots()) == len(set(slots())) == len(ticks(db)) == slots()[-1] - slots()[0] + 1
        first.stop(kill=True)
        killed_at = datetime.now(UTC).timestamp()
        eventually(lambda: sum(row["created_at"] / 1000 > killed_at for row in ticks(db)) >= 4)
    assert len(slots()) == len(set(slots())) >= 8
    assert set(outcomes(app, owner, digest_id)) == {"nothing_new"}
