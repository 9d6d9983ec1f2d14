"""The queue and the checkpoints, with jobs whose work each test writes itself."""

import threading
from collections import Counter
from contextlib import closing
from functools import partial

import pytest
from psycopg import OperationalError

from core.errors import ModelFailed, Unavailable
from core.jobs import events, worker
from core.store import jobs
from core.store.database import Database
from core.store.migrate import migrate
from core.types import Finished, Status, Token
from tests.waiting import eventually


class Shop:
    """A worker with room for two queued jobs. A job's outcome is what its function returns."""

    queued = True

    def __init__(self, db):
        self.db, self.works, self.left = db, {}, Counter()
        self.owner = db.row("insert into users (name) values ('someone') returning id::text")["id"]
        self.open()

    def open(self):
        self.worker = worker.Worker(self.db, {"test": self}, 2)

    def create(self, work):
        with self.db.transaction() as connection:
            job = jobs.create(connection, self.owner, "test", {}, self.worker.id)
            self.works[job] = work
        return job

    def enqueue(self, work):
        self.worker.enqueue(job := self.create(work))
        return job

    def run(self, job, steps):
        try:
            self.end(job.id, text=self.works[job.id](steps))
        finally:
            self.left[job.id] += 1

    def fail(self, job, reason):
        self.end(job.id, error=reason)

    def end(self, job, **outcome):
        with self.db.transaction() as connection:
            last = Finished(status="answered", mode="model", thread_id="", **outcome)
            jobs.end(connection, job, last)

    def events(self, job):
        return [event for _, event in jobs.events_after(self.db, job, 0)]

    def outcome(self, job):
        result = eventually(lambda: events.draft_of(self.db, job).result)
        return result.error or result.text

    def fall_silent(self, job):
        """As if the job's worker had not been heard from for a long time."""
        self.db.run("update jobs set worker = 'silent', seen_at = 'epoch' where id = %s", job)


@pytest.fixture(scope="module")
def shop(new_database):
    with pytest.MonkeyPatch.context() as patch, closing(Database(new_database())) as db:
        patch.setattr(worker, "_HEARTBEAT_SECONDS", 0.05)
        patch.setattr(worker, "_WAITING_AFTER_SECONDS", 0.3)
        migrate(db)
        shop = Shop(db)
        yield shop
        shop.worker.close()


class Work:
    """Steps that count their runs. Those named in `held` wait for `release` on their first."""

    def __init__(self, *held):
        self.held, self.runs, self.release = held, Counter(), threading.Event()

    def step(self, name):
        self.runs[name] += 1
        if name in self.held and self.runs[name] == 1:
            self.release.wait(60)
            return Token(text="late")
        return Token(text=name)

    def together(self, steps, names):
        results = steps.together(Token, {name: partial(self.step, name) for name in names})
        return "".join(result.text for result in results)


def checkpoints(shop, job):
    sql = "select function_name from sourcebook_steps.operation_outputs where workflow_uuid = %s"
    return {row["function_name"] for row in shop.db.rows(sql, job)}


def test_steps_that_finished_beside_an_interrupted_one_do_not_run_again(shop):
    work = Work("a", "c")
    job = shop.enqueue(lambda steps: work.together(steps, "abcdefg") + work.together(steps, "h"))
    eventually(lambda: checkpoints(shop, job) == set("bdefg"))
    shop.fall_silent(job)
    assert shop.outcome(job) == "abcdefgh"
    work.release.set()
    eventually(lambda: shop.left[job] == 2)
    assert work.runs == Counter("abcdefgh" + "ac")


def test_a_failed_step_lets_the_others_finish_and_is_raised(shop):
    def fail():
        raise ModelFailed("The model is down.")

    job = shop.enqueue(
        lambda steps: steps.together(Token, {"a": fail, "b": lambda: Token(text="")})
    )
    assert shop.outcome(job) == "The model is down."
    assert checkpoints(shop, job) == {"a", "b"}


def test_events_from_side_by_side_steps_all_arrive_in_each_step_s_order(shop):
    def tell(steps, name):
        for n in range(10):
            steps.log.add(Token(text=name))
            steps.log.add(Status(text=f"{name}{n}"))
        return Token(text="")

    def work(steps):
        steps.together(Token, {name: partial(tell, steps, name) for name in "abcde"})
        return "done"

    job = shop.enqueue(work)
    assert shop.outcome(job) == "done"
    assert Counter(events.draft_of(shop.db, job).text) == Counter("abcde" * 10)
    told = [event.text for event in shop.events(job) if isinstance(event, Status)]
    for name in "abcde":
        assert [text for text in told if text[0] == name] == [f"{name}{n}" for n in range(10)]


def test_jobs_beyond_the_limit_wait_say_so_and_are_not_taken_for_abandoned(shop):
    work = Work("a", "b")
    first, second, third, stopped, deleted = (
        shop.enqueue(partial(work.together, names=name)) for name in "abcde"
    )
    eventually(lambda: len(work.runs) == 2)
    shop.db.run("update jobs set seen_at = now() - interval '1 hour' where attempts = 0")
    eventually(lambda: events.draft_of(shop.db, deleted).status == worker.WAITING)
    shop.end(stopped, error="Stopped.")
    shop.db.run("delete from jobs where id = %s", deleted)
    # A question does not wait behind them.
    shop.worker.start(direct := shop.create(partial(work.together, names="f")))
    assert shop.outcome(direct) == "f"
    assert work.runs == Counter("abf")
    work.release.set()
    assert [shop.outcome(job) for job in (first, second, third)] == ["late", "late", "c"]
    assert shop.outcome(shop.enqueue(lambda steps: "last")) == "last"
    assert work.runs == Counter("abcf")
    assert [event.text for event in shop.events(third)] == [worker.WAITING, "Starting", "c"]
    shop.worker.forget_ended_jobs()
    assert not checkpoints(shop, first)


def test_a_stopped_job_starts_no_further_step(shop):
    work = Work(*"abcde")
    job = shop.enqueue(lambda steps: work.together(steps, "abcdef") + work.together(steps, "g"))
    eventually(lambda: len(work.runs) == 5)
    shop.end(job, error="Stopped.")
    work.release.set()
    eventually(lambda: shop.left[job])
    assert (work.runs, shop.outcome(job)) == (Counter("abcde"), "Stopped.")


def test_a_worker_that_wakes_after_a_takeover_saves_nothing(shop):
    gates, woken = [threading.Event(), threading.Event()], []

    def work(steps):
        woken.append(attempt := len(woken))
        gates[attempt].wait(60)
        return f"attempt {attempt}"

    job = shop.enqueue(work)
    eventually(lambda: woken)
    shop.fall_silent(job)
    eventually(lambda: len(woken) == 2)
    gates[0].set()
    eventually(lambda: shop.left[job])
    gates[1].set()
    assert shop.outcome(job) == "attempt 1"
    assert sum(isinstance(event, Finished) for event in shop.events(job)) == 1


def interrupt_until_it_ends(shop, job):
    attempts = 0
    while True:
        eventually(lambda n=attempts: shop.left[job] > n or not running(shop, job))
        if not running(shop, job):
            return attempts
        shop.fall_silent(job)
        attempts += 1


def running(shop, job):
    return jobs.owned(shop.db, shop.owner, job).running


@pytest.mark.parametrize(
    ("cut_off", "interruptions", "outcome"),
    [("abcdef", 6, "abcdef"), ("b" * 9, 5, "This job was interrupted too many times.")],
)
def test_only_attempts_without_progress_count_against_a_job(shop, cut_off, interruptions, outcome):
    failures, runs = list(cut_off), Counter()

    def step(name):
        if failures[:1] == [name]:
            failures.pop(0)
            raise Unavailable("The database is not available.") from OperationalError()
        runs[name] += 1
        return Token(text=name)

    def work(steps):
        return "".join(steps.together(Token, {n: partial(step, n)})[0].text for n in "abcdef")

    job = shop.enqueue(work)
    assert interrupt_until_it_ends(shop, job) == interruptions
    assert (shop.outcome(job), set(runs.values())) == (outcome, {1})


def test_a_job_waits_out_a_full_disk_and_runs_no_step_meanwhile(shop, monkeypatch):
    work = Work("a")
    job = shop.enqueue(lambda steps: work.together(steps, "a"))
    eventually(lambda: work.runs["a"])
    monkeypatch.setattr(jobs, "_TAKE_A_MEGABYTE", "do $$ begin raise disk_full; end $$")
    for attempt in range(2, 8):
        shop.fall_silent(job)
        sql = "select 1 from jobs where id = %s and attempts = %s and fruitless = 1"
        eventually(lambda n=attempt, sql=sql: shop.db.row(sql, job, n))
        eventually(lambda: list(shop.worker._held.values()).count(job) == 1)
    assert work.runs["a"] == 1
    monkeypatch.undo()
    shop.fall_silent(job)
    assert shop.outcome(job) == "a"
    work.release.set()
    eventually(lambda: shop.left[job] == 2)


@pytest.mark.parametrize("change", ["name", "result"])
def test_a_job_whose_steps_have_changed_goes_on_from_the_first_that_differs(shop, change):
    work = Work("c")
    job = shop.enqueue(lambda steps: "".join(work.together(steps, name) for name in "abc"))
    eventually(lambda: work.runs["c"])

    def upgraded(steps):
        first = work.together(steps, "a")
        if change == "name":
            return first + work.together(steps, "x")
        return first + steps.together(Status, {"b": lambda: Status(text="x")})[0].text

    shop.works[job] = upgraded
    shop.fall_silent(job)
    assert shop.outcome(job) == "ax"
    work.release.set()
    assert work.runs["a"] == 1


def test_a_job_whose_creator_died_before_queueing_it_still_runs(shop):
    shop.fall_silent(job := shop.create(lambda steps: "done"))
    assert shop.outcome(job) == "done"


def test_a_closing_worker_hands_its_jobs_over(shop, monkeypatch):
    monkeypatch.setattr(worker, "_ABANDONED_AFTER_SECONDS", 3600)
    work = Work("b")
    job = shop.enqueue(partial(work.together, names="ab"))
    eventually(lambda: checkpoints(shop, job) == {"a"})
    shop.worker.close()
    shop.open()
    assert shop.outcome(job) == "ab"
    work.release.set()
    assert work.runs == Counter("abb")
