"""What one process holds of the database: nothing waits for a second connection."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from core.config import parse_settings
from core.store.database import Database
from core.store.library import collections, documents
from core.types.digests import DigestRequest
from tests.faults.test_database import cut_connections
from tests.servers.counting import CountingProxy
from tests.servers.embeddings import EmbeddingServer
from tests.waiting import eventually


def test_a_thread_that_holds_the_only_connection_gets_it_again(db):
    with closing(Database(db.url, max_connections=1)) as one, one.transaction() as outer:
        assert one.row("select pg_backend_pid() as pid") == {"pid": outer.info.backend_pid}
        with pytest.raises(RuntimeError, match="may not wait"), one.try_lock("a"):
            pass


def test_many_locks_share_one_connection_and_keep_everyone_else_out(db):
    def is_free(where, key):
        with where.try_lock(key) as mine:
            return mine

    with closing(Database(db.url, max_connections=2)) as small:
        with ExitStack() as held:
            assert all(held.enter_context(small.try_lock(key)) for key in [*"abcdefgh", (8, 1)])
            assert small.rows("select 1")
            assert not any(is_free(each, key) for each in (small, db) for key in ("a", (8, 1)))
            cut_connections(db.url)
            assert is_free(small, "z")
        assert all(is_free(each, "a") for each in (small, db))


def test_writers_that_wait_for_a_long_change_hold_no_connection(app, owner):
    db, found = app.context.db, app.library.find(owner, "default")
    with ThreadPoolExecutor(21) as threads, collections.changing(db, found.id):
        writers = [threads.submit(documents.remove, db, found.id, []) for _ in range(20)]
        eventually(lambda: all(writer.running() for writer in writers))
        waiting = threads.submit(db.rows, "select from pg_locks where not granted")
        assert waiting.result(10) == []
    assert collections.current(db, found.id).version == found.version + 21


def test_many_collections_embed_at_once_while_others_are_served(open_app, monkeypatch):
    from core.retrieval import embedding

    arrived, embedder_of = threading.Barrier(13), embedding.embedder_of

    def slow(*given):
        arrived.wait(60)
        arrived.wait(60)
        return embedder_of(*given)

    monkeypatch.setattr(embedding, "embedder_of", slow)
    with EmbeddingServer() as hosted:
        app = open_app(EMBEDDING_BASE_URL=hosted.url, EMBEDDING_MODEL="openai-compatible/m")
        app.start_worker()
        owner = app.accounts.owner()
        jobs = [app.library.upload(owner, [("a.txt", b"Elm %d." % n)], f"c{n}") for n in range(12)]
        arrived.wait(60)
        assert len(app.library.collections(owner)) == 13
        arrived.wait(60)
        reports = [app.library.wait(owner, job) for job in jobs]
    assert [(len(each.added), each.embedding_error) for each in reports] == [(1, None)] * 12


def test_a_worker_keeps_to_its_limit_gives_connections_back_and_idles_quietly(
    open_app, env, monkeypatch
):
    monkeypatch.setattr("core.store.database._SPARE_SECONDS", 0.3)
    with CountingProxy(env["DATABASE_URL"]) as proxy:
        app = open_app(DATABASE_URL=proxy.url, DATABASE_MAX_CONNECTIONS="4")
        app.start_worker()
        owner, db = app.accounts.owner(), app.context.db
        digest = app.digests.create(owner, DigestRequest(question="News?", schedule="0 0 1 1 *"))
        with ThreadPoolExecutor(20) as threads:
            burst = [threads.submit(db.rows, "select pg_sleep(0.1)") for _ in range(20)]
            app.digests.start(owner, digest.id)
        assert all(each.result() for each in burst)
        eventually(lambda: app.digests.history(owner, digest.id).runs)
        assert proxy.most == 4
        eventually(lambda: proxy.open == 2)

        def bytes_a_second():
            received, began = proxy.received, time.monotonic()
            time.sleep(3)
            return (proxy.received - received) / (time.monotonic() - began)

        # 1 GB a month is 380, with the headers of TLS and TCP, which are not counted here.
        eventually(lambda: 0 < bytes_a_second() < 200)
        app.close()


def test_by_default_two_processes_fit_in_supabases_free_pooler():
    assert 2 * parse_settings({"DATABASE_URL": "postgresql:///a"}).max_connections <= 15
