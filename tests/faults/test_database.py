"""The pool and the upload job when connections break, and the keeper of a local Postgres."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from core.errors import Unavailable
from core.store import jobs, local_postgres
from core.store.database import Database
from core.store.local_postgres import revive
from tests.faults.site import end_postgres, own_postgres
from tests.waiting import eventually


def cut_connections(url):
    with psycopg.connect(url) as connection:
        connection.execute(
            """select pg_terminate_backend(pid, 5000) from pg_stat_activity
            where datname = current_database() and pid <> pg_backend_pid()"""
        )


def test_a_pool_full_of_broken_connections_serves_the_next_write(db):
    together = threading.Barrier(10)

    def hold(_):
        with db.connection():
            together.wait(20)

    with ThreadPoolExecutor(10) as threads:
        list(threads.map(hold, range(10)))
    cut_connections(db.url)
    assert db.run("update users set name = name") == 1


@pytest.mark.parametrize("is_read", [True, False])
def test_only_a_read_is_tried_again_when_its_connection_breaks(db, is_read):
    lock = "pg_advisory_xact_lock(1)"
    sql = f"select {lock}" if is_read else f"update users set name = name returning {lock}"
    waiting = "select pg_terminate_backend(pid) from pg_locks where objid = 1 and not granted"
    with ThreadPoolExecutor(1) as thread, db.transaction() as holder:
        holder.execute(f"select {lock}")
        asked = thread.submit(db.rows, sql)
        eventually(lambda: holder.execute(waiting).fetchall())
    if is_read:
        assert len(asked.result()) == 1
    else:
        assert jobs.database_was_away(asked.exception())


def test_a_database_that_refuses_the_first_connection_counts_as_away(database_url):
    with pytest.raises(Unavailable, match="does not exist") as refusal:
        Database(database_url.replace("/test_", "/none_"))
    assert jobs.database_was_away(refusal.value)


def test_a_file_is_not_blamed_for_a_database_that_went_away(app, owner, monkeypatch):
    originals, cut = app.context.originals, threading.Event()

    def get(*which):
        if not cut.is_set():
            cut.set()
            app.context.db.run("select pg_terminate_backend(pg_backend_pid())")
        return type(originals).get(originals, *which)

    monkeypatch.setattr(originals, "get", get)
    monkeypatch.setattr("core.jobs.worker._ABANDONED_AFTER_SECONDS", 1.0)
    monkeypatch.setattr("core.jobs.worker._WAITING_AFTER_SECONDS", 0.3)
    monkeypatch.setattr("core.jobs.worker._HEARTBEAT_SECONDS", 0.05)
    app.start_worker()
    report = app.library.wait(owner, app.library.upload(owner, [("a.txt", b"Alder trees.")]))
    assert cut.is_set() and (len(report.added), report.skipped) == (1, [])


def test_a_local_server_is_revived_if_it_died_and_not_if_it_was_stopped(stack, tmp_path):
    settings, url = own_postgres(stack, tmp_path)
    db = stack.enter_context(closing(Database(url)))
    assert db.answers() and not revive(settings)
    end_postgres(settings)
    assert revive(settings)
    assert db.row("select 1 as one") == {"one": 1}
    local_postgres.stop(settings)
    assert not revive(settings)
