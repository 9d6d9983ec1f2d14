import threading

import httpx
import pytest
from streamlit.testing.v1 import AppTest

from core.errors import Conflict, NotFound
from core.store import jobs, threads
from core.types import Question
from tests.library import stock
from tests.servers.model_protocols import Quota
from tests.servers.sourcebook import Served
from tests.servers.web import TavilyServer
from tests.team import add_member
from tests.waiting import eventually

OPENED = "When did the Aldmoor Bridge open?"
REPLY = "It opened in 1932 [1]. Tova Lindqvist designed it [1]."


@pytest.fixture
def app(open_app, model, tmp_path):
    app = open_app(**model.env())
    stock(app, tmp_path)
    return app


def held_midway(app, owner, model):
    release = threading.Event()
    model.reply(REPLY, hold=release, hold_after=7)
    app.start_worker()
    job = app.chat.start(owner, Question(text=OPENED, thread_id="t1"))
    eventually(lambda: "[1]" in app.chat.draft(owner, job).text)
    return job, release


def test_any_number_of_watchers_replay_one_paid_answer(app, owner, model, db):
    job, release = held_midway(app, owner, model)
    assert app.chat.thread(owner, "t1").running.job_id == job
    with pytest.raises(Conflict):
        app.chat.start(owner, Question(text="And then?", thread_id="t1"))
    release.set()
    first, second = (list(app.chat.follow(owner, job)) for _ in range(2))
    assert first == second
    assert (first[-1].text, len(model.calls)) == (REPLY, 1)
    assert app.chat.thread(owner, "t1").running is None
    saved = db.rows("select output from sourcebook_steps.operation_outputs")
    assert all(row["output"].startswith("{") for row in saved)
    assert saved


def test_a_page_reads_each_event_once_and_never_the_thread(app, owner, model, monkeypatch):
    job, release = held_midway(app, owner, model)
    read, events_after = [], jobs.events_after

    def counted(*given):
        read.extend(found := events_after(*given))
        return found

    monkeypatch.setattr("core.ui.shell.following.require_user", lambda: owner)
    monkeypatch.setattr("core.ui.shell.following.running_app", lambda: app)
    monkeypatch.setattr(jobs, "events_after", counted)
    monkeypatch.setattr(threads, "find", None)

    def page(job):
        import streamlit as st

        from core.ui.shell.following import follow_job

        follow_job(job, lambda draft: st.text(draft.text))

    site = AppTest.from_function(page, args=[job], default_timeout=60)
    for _ in range(5):
        assert site.run().text[0].value.startswith("It opened in 1932 [1].")
    places = [place for place, _ in read]
    assert places == sorted(set(places))
    assert site.text[0].value.count("It opened") == 1
    release.set()


def test_stop_keeps_what_was_written(app, owner, model):
    job, release = held_midway(app, owner, model)
    app.chat.stop(owner, job)
    app.chat.stop(owner, job)
    release.set()
    eventually(lambda: app.chat.thread(owner, "t1").turns[0].answer.usage.calls)
    [turn] = app.chat.thread(owner, "t1").turns
    assert turn.answer.text.startswith("It opened in 1932 [1].")
    assert "designed" not in turn.answer.text
    assert turn.answer.claims[0].passages
    assert "stopped" in turn.answer.notices[0]


@pytest.mark.parametrize("waits_for", ["thinking", "a rate limit"])
def test_stop_ends_a_call_that_has_shown_no_text(app, owner, model, waits_for):
    model.reply(REPLY, hold=threading.Event(), hold_after=0, keep_alive=True)
    model.quota = Quota(0, seconds=100) if waits_for == "a rate limit" else None
    app.start_worker()
    job = app.chat.start(owner, Question(text=OPENED, thread_id="t1"))
    eventually(lambda: model.calls)
    if model.quota:
        eventually(lambda: "rate limit was reached. Waiting" in app.chat.draft(owner, job).status)
    app.chat.stop(owner, job)
    eventually(lambda: not app.context.worker._held)
    assert model.quota or model.calls[0].hung_up.wait(10)
    [turn] = app.chat.thread(owner, "t1").turns
    assert (turn.answer.usage.calls, len(model.calls)) == (1, 1)
    assert "stopped" in turn.answer.error


def test_a_thread_deleted_midway_stays_deleted(app, owner, model):
    job, release = held_midway(app, owner, model)
    app.chat.delete(owner, "t1")
    release.set()
    with pytest.raises(NotFound):
        app.chat.draft(owner, job)
    assert app.chat.threads(owner) == []


def test_another_user_reaches_neither_thread_nor_job_nor_document(app, owner, model, db):
    job, release = held_midway(app, owner, model)
    release.set()
    other = add_member(app, "other")
    for attempt in (
        lambda: app.chat.thread(other, "t1"),
        lambda: app.chat.delete(other, "t1"),
        lambda: app.chat.rename(other, "t1", "Mine"),
        lambda: app.chat.stop(other, job),
        lambda: app.chat.start(other, Question(text=OPENED, thread_id="t1")),
        lambda: app.library.original(other, app.library.documents(owner)[0].id),
    ):
        with pytest.raises(NotFound):
            attempt()
    assert app.library.search(other, "bridge") == app.chat.threads(other) == []


def test_a_killed_server_s_answer_is_finished_without_searching_again(app, owner, model, env, db):
    with TavilyServer() as tavily:
        tavily.add("https://bridge.example/", "Bridge", "The Aldmoor Bridge opened in 1932.")
        model.reply(REPLY, hold=threading.Event(), hold_after=7)
        model.reply(REPLY)
        headers = {"Authorization": f"Bearer {app.accounts.create_token(owner, 'test')}"}
        body = {"question": OPENED, "threadId": "t1", "scope": "web"}
        with Served(env | model.env() | tavily.env()) as served:
            url = f"{served.url}/api/chat"
            with httpx.stream("POST", url, json=body, headers=headers, timeout=120) as stream:
                next(line for line in stream.iter_lines() if '"token"' in line)
                served.stop(kill=True)
        job = app.chat.thread(owner, "t1").running.job_id
        db.run("update jobs set seen_at = now() - interval '9 seconds'")
        app.start_worker()
        draft = eventually(lambda: (d := app.chat.draft(owner, job)).result and d)
    assert draft.text == draft.result.text == REPLY
    assert (len(tavily.requests), len(app.chat.thread(owner, "t1").turns)) == (1, 1)
