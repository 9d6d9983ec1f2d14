"""What all kinds of job have in common, and what earlier versions stored of them."""

import threading

import pytest

from core.engine.agent.caps import Caps, Meter, Metered
from core.engine.walk.gather import Gathered
from core.jobs import events
from core.jobs.kinds import kinds_of
from core.jobs.steps import DirectSteps
from core.llm import Model
from core.store import jobs
from core.types import Answer, Finished, Notice, Plan, ResearchQuestion
from tests.researching import PLAN, script
from tests.waiting import eventually

QUESTION = ResearchQuestion(text="What links the bridge and the ferry?")


def stored_job(app, kind, given):
    with app.context.db.transaction() as connection:
        return jobs.create(connection, app.accounts.owner().id, kind, given, "hold")


def test_the_stored_kinds_are_all_in_the_table(open_app):
    queued = {name: kind.queued for name, kind in kinds_of(open_app().context).items()}
    at_once = dict.fromkeys(["ask", "index", "plan"], False)
    waiting = dict.fromkeys(["research", "explain", "digest", "eval", "draft cases"], True)
    assert queued.items() >= (at_once | waiting).items()


def test_a_plan_is_its_job_s_result_and_can_be_stopped(open_app, model):
    app, release = open_app(**model.env()), threading.Event()
    owner = app.accounts.owner()
    script(model)
    app.start_worker()
    job = app.research.start_plan(owner, QUESTION)
    *_, last = app.chat.follow(owner, job)
    assert (last.type, last.plan, last.usage.calls) == ("plan_result", PLAN, 1)
    assert app.research.planned(owner, job).plan == PLAN

    model.responder = None
    model.reply("never ending", hold=release, hold_after=0)
    job = app.research.start_plan(owner, QUESTION)
    eventually(lambda: len(model.calls) == 2)
    app.chat.stop(owner, job)
    release.set()
    assert "You stopped" in list(app.chat.follow(owner, job))[-1].error


def test_a_plan_that_was_stored_as_an_answer_s_text_opens(open_app):
    app = open_app()
    job = stored_job(app, "plan", QUESTION.model_dump(mode="json"))
    text = '{"plan": ["When?"], "table": false, "documents": 0, "notices": ["No plan was made."]}'
    events.end_with(app.context.db, job, Finished(status="answered", mode="model", text=text))
    planned = app.research.planned(app.accounts.owner(), job)
    assert planned == Plan(plan=["When?"], notices=["No plan was made."])


@pytest.mark.parametrize("side_by_side", [1, 3])
def test_a_stopped_job_pays_for_no_call_in_a_step_s_threads(open_app, model, side_by_side):
    app = open_app(**model.env())
    job, db = stored_job(app, "research", {}), app.context.db
    meter = app.context.meter(app.accounts.owner().id, job, "research")

    def call():
        messages = [{"role": "user", "content": "Hello"}]
        Model(app.settings(), "mid", None, meter).complete(messages, purpose="choose")
        return Metered()

    model.responder = lambda _: "Hello."
    works = {f"step {n}": call for n in range(side_by_side)}
    with jobs.holding(job, "hold"), events.EventLog(db, job, "hold").onlooker().present():
        Meter(Caps(steps=9), DirectSteps()).together(Metered, works)
        db.run("update jobs set running = false")
        with pytest.raises(events.JobEnded):
            Meter(Caps(steps=9), DirectSteps()).together(Metered, works)
    assert len(model.calls) == side_by_side


def test_a_checkpoint_keeps_its_notices_codes_and_they_stay_strings():
    found = Gathered(notices=[Notice("scope", "You stopped this train."), Notice("query", "b")])
    assert found.model_dump(mode="json")["notices"] == ["You stopped this train.", "b"]
    read = Gathered.model_validate_json(found.model_dump_json())
    assert read.notice_codes == read.model_copy(deep=True).notice_codes == ["scope", "query"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("You stopped this report before it was finished.", "stopped"),
        ("The answer is cut off: the model reached its output limit.", "cut_off"),
        ("A part of the report is cut off at the model's output limit.", "cut_off"),
        ("A row is cut off at the model's output limit.", "cut_off"),
        ("The reading stopped at the cap of 3 steps (RESEARCH_MAX_STEPS), so the report…", "cap"),
        ("Purged after a document was removed: 1 source.", "purged"),
        ("Purged.md: page 2 gave no text.", "other"),
    ],
)
def test_a_notice_that_was_stored_without_a_code_gets_one(text, code):
    answer = Answer.model_validate({"status": "answered", "mode": "model", "notices": [text]})
    assert answer.model_dump()["notice_codes"] == [code]
