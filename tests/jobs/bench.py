"""Research jobs that are disturbed in one worker and ended by another."""

import uuid
from collections import Counter
from contextlib import closing, contextmanager

from dbos import DBOS

from core.app import App
from core.store import threads
from core.types import Answer
from tests.conftest import CACHE
from tests.fakes import FAKE_MODELS
from tests.jobs.parking import SAVING, Parking
from tests.jobs.script import QUESTIONS, STEPS, TOLLS, Outside
from tests.library import stock
from tests.servers.sourcebook import WorkerProcess
from tests.waiting import eventually

SIDE_BY_SIDE = [
    {"tool 1", "tool 2", "tool 3", "tool 4"},
    {"choose 1.1", "choose 1.2", "choose 1.3"},
    {"tool 5", "tool 6"},
    {"choose 2.1", "choose 2.2"},
    {"row 1", "row 2", "row 3", "row 4", "row 5"},
    {"finding 1", "finding 2", "finding 3"},
]


class Bench:
    """This process queues the jobs and is the successor. The victim is `sourcebook worker`."""

    def __init__(self, stack, url, folders):
        self.outside, self._folders = Outside(stack), folders
        self.env = {"DATABASE_URL": url, "WORKER_JOBS": "100", **CACHE, **FAKE_MODELS}
        self.env |= self.outside.env()
        self.open()
        stack.callback(lambda: self.app.close())
        stock(self.app, folders.mktemp("documents"), TOLLS)
        self.parking = stack.enter_context(closing(Parking(url)))
        self.undisturbed, self.paid, self.steps = {}, {}, {}
        for run in QUESTIONS:
            mark, thread = len(self.outside.paid), self.new_thread(run)
            self.undisturbed[run] = self.ending(self.start(run, thread), thread)
            self.paid[run], self.steps[run] = self.outside.since(mark), self.checkpointed(thread)

    def with_a_new_home(self):
        return self.env | {"SOURCEBOOK_HOME": str(self._folders.mktemp("home"))}

    def open(self):
        self.app = App.open(self.with_a_new_home())
        self.owner = self.app.accounts.owner()
        self.app.start_worker()

    def new_thread(self, run):
        """The report is a follow-up, so that it has every step that a report can have."""
        thread = uuid.uuid4().hex
        if run == "report":
            earlier = Answer(status="answered", mode="model", thread_id=thread, query="Aldmoor")
            with self.app.context.db.transaction() as connection:
                threads.open_thread(connection, self.owner.id, thread, "Aldmoor", "web", "default")
                threads.add_turn(connection, self.owner.id, thread, "Aldmoor", earlier, None)
        return thread

    def start(self, run, thread):
        question = QUESTIONS[run].model_copy(update={"thread_id": thread})
        return self.app.research.start(self.owner, question)

    def checkpointed(self, thread):
        return self.parking.checkpointed(thread)

    def ending(self, job, thread):
        """The saved report, and what a page that follows the job shows just before it."""
        eventually(lambda: not self.app.chat.thread(self.owner, thread).running, 300)
        turns = self.app.chat.thread(self.owner, thread).turns
        [report] = [turn.answer for turn in turns if turn.answer.kind == "report"]
        events = list(self.app.chat.follow(self.owner, job))
        assert [event.type for event in events].count("result") == 1
        draft = self.app.chat.draft(self.owner, job)
        shown = draft.model_dump(include={"plan", "steps", "text", "sources"})
        return report.model_dump(exclude={"thread_id", "usage", "seconds"}), shown

    @contextmanager
    def victim_at(self, parked=(), held=None):
        """A worker that has one job at each (run, step), while this process has no worker.

        A `parked` step has done its work and not saved it. The `held` one is in mid-call.
        """
        DBOS.retrieve_queue("jobs").set_worker_concurrency(0)
        self.places = {self.new_thread(each[0]): each for each in filter(None, [*parked, held])}
        for thread, place in self.places.items():
            if place != held:
                self.parking.park(thread, place[1])
        self.jobs = {thread: self.start(run, thread) for thread, (run, _) in self.places.items()}
        self.app.close()
        self.outside.hold(held)
        with WorkerProcess(self.with_a_new_home()) as victim:
            eventually(lambda: not self.parking.on_the_way(), 300)
            assert not held or self.outside.holding.wait(300)
            for thread, place in self.places.items():
                eventually(lambda t=thread, p=place: self.checkpointed(t) == saved_by(*p))
            self.mark = len(self.outside.paid)
            yield victim

    def assert_jobs_end_as_if_undisturbed(self):
        for thread, (run, step) in self.places.items():
            assert self.ending(self.jobs[thread], thread) == self.undisturbed[run], (run, step)
            assert self.checkpointed(thread) == STEPS[run]

    def assert_only_unsaved_calls_were_made(self):
        assert self.outside.since(self.mark) == Counter(
            call
            for run, step in self.places.values()
            for call in self.paid[run]
            if call[1] not in saved_by(run, step)
        )

    def kill_at(self, parked=(), held=None):
        with self.victim_at(parked, held) as victim:
            victim.stop(kill=True)
        self.parking.release()
        self.parking.db.run("update jobs set seen_at = 'epoch' where running")
        self.open()
        self.assert_jobs_end_as_if_undisturbed()
        self.assert_only_unsaved_calls_were_made()


def saved_by(run, step):
    """The steps before this one, and those beside it."""
    if step == SAVING:
        return STEPS[run]
    beside = next((group for group in SIDE_BY_SIDE if step in group), {step})
    last = max(place for place, name in enumerate(STEPS[run]) if name in beside)
    return [name for name in STEPS[run][: last + 1] if name != step]
