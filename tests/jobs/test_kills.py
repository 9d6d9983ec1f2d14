"""SIGKILL for a worker at every step of a research job, and a successor that ends the job."""

from collections import Counter
from contextlib import ExitStack

import pytest

from core.types import Question
from tests.jobs.bench import Bench
from tests.jobs.parking import SAVING
from tests.jobs.script import FACTS, STEPS

EVERY_STEP = [(run, step) for run in ("report", "table") for step in [*STEPS[run], SAVING]]


@pytest.fixture(scope="module")
def bench(new_database, tmp_path_factory):
    with ExitStack() as stack:
        yield Bench(stack, new_database(), tmp_path_factory)


def test_research_keeps_the_names_and_order_of_its_steps(bench):
    assert bench.steps == STEPS


def test_ask_keeps_the_names_and_order_of_its_steps(bench):
    bench.outside.model.reply("The toll on the Aldmoor Bridge is 1 crowns [1].")
    bench.outside.model.reply("Who built it?")
    question = Question(text="What is the toll on the Aldmoor Bridge?", thread_id="a", suggest=True)
    list(bench.app.chat.follow(bench.owner, bench.app.chat.start(bench.owner, question)))
    steps = ["subject", "rewrite", "gather", "tables", "write", "check", "suggest"]
    assert bench.checkpointed("a") == steps


def test_an_undisturbed_run_pays_once_for_each_step_that_calls_out(bench):
    for run, paid in bench.paid.items():
        # The fetcher has a cache of its own, so the site's log would prove nothing.
        local = {"outset", "documents", "check", "tool 6"}
        local |= {"check summary"} if run == "planned" else set()
        assert paid == Counter((run, step) for step in STEPS[run] if step not in local)
    assert all(fact in bench.undisturbed["report"][0]["text"] for fact in FACTS)
    assert [row["found"] for row in bench.undisturbed["table"][0]["table"]] == [True] * 6


@pytest.mark.parametrize("every", [3, pytest.param(1, marks=pytest.mark.live)])
def test_one_kill_with_jobs_at_many_steps(bench, every):
    assert {(run, step) for run in ("report", "table") for step in bench.steps[run]} < {*EVERY_STEP}
    bench.kill_at(EVERY_STEP[::every], held=("planned", "finding 1"))


@pytest.mark.live
@pytest.mark.parametrize(("run", "step"), EVERY_STEP)
def test_a_kill_at_each_step_in_turn(bench, run, step):
    if (run, step) in bench.paid[run]:
        bench.kill_at(held=(run, step))
    else:
        bench.kill_at([(run, step)])
