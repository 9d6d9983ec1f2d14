import json
import shutil
import threading
from contextlib import closing
from unittest.mock import Mock

import pytest

from core.app import App
from core.config import ROOT
from core.errors import BadInput, Conflict
from core.evals.datasets import write_rows
from core.evals.evaluation import Evaluation
from core.evals.suites import answers
from core.types.evaluation import RunRequest
from tests.conftest import CACHE
from tests.evaluating import CASES, HONEST, INVENTED, answering, is_grading, with_cases
from tests.library import BRIDGE, ask, write
from tests.servers.models import ModelServer, Scripted, prompt_of
from tests.waiting import eventually

ANSWERS = RunRequest(suite="answers", collection="default")


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def env(tmp_path_factory, new_database, model):
    home = str(tmp_path_factory.mktemp("home"))
    return {"SOURCEBOOK_HOME": home, "DATABASE_URL": new_database(), **CACHE, **model.env("openai")}


@pytest.fixture(scope="module")
def app(env, tmp_path_factory):
    with closing(App.open(env)) as app:
        yield with_cases(app, tmp_path_factory.mktemp("files"))


def run_with(app, model, responder, **more):
    model.responder = responder
    return Evaluation(app).run(app.accounts.owner(), ANSWERS.model_copy(update=more))


def test_invented_facts_show_as_falling_scores(app, owner, model):
    honest, invented = (run_with(app, model, answering(each)) for each in (HONEST, INVENTED))
    for name in ("fact_coverage", "fact_coverage_judged", "faithfulness", "faithfulness_judged"):
        assert (honest.metrics[name], invented.metrics[name]) == (1, 0)
    assert (honest.metrics["correct"], honest.metrics["right_declines"]) == (1, 1)
    case = Evaluation(app).transcript(owner, invented.run_id, 1)
    assert (case.passed, case.judged_claims, case.passages[0].facts) == (False, [False], ["1932"])
    assert "1951" in case.answer.text
    assert app.chat.threads(owner) == []
    assert (honest.usage.calls, honest.estimate.calls) == (4, 9)
    assert 0 < 3 * honest.metrics["cost_usd"] < honest.usage.cost_usd < honest.estimate.cost_usd


@pytest.mark.parametrize("grade", ["Looks fine to me.", '{"facts": [true, true], "claims": []}'])
def test_a_grade_that_cannot_be_read_is_unscored(app, model, grade):
    run = run_with(app, model, answering(HONEST, grade=grade), size=1)
    for name in ("fact_coverage_judged", "faithfulness_judged"):
        assert (name in run.metrics, run.variants[0].figures[name].unscored) == (False, 1)
    assert run.metrics["fact_coverage"] == 1


def test_repair_is_compared_and_marked_circular(app, owner, model):
    run = run_with(app, model, answering(HONEST, mark=""), ablations=["repair"], judge=False)
    on, off = (variant.figures for variant in run.variants)
    assert (on["citation_recall"].value, off["citation_recall"].value) == (1, 0)
    assert (on["faithfulness"].circular, off["faithfulness"].circular) == (True, False)
    assert "faithfulness_judged" not in on
    Evaluation(app).apply(owner, run.run_id, "default", "repair=off")
    assert ask(app, CASES[0].question).claims[0].citations == []
    Evaluation(app).apply(owner, run.run_id, "default", "baseline")
    assert ask(app, CASES[0].question).claims[0].citations == [1]


def test_without_the_model_the_agent_and_reranker_are_compared(app, model):
    calls = len(model.calls)
    run = run_with(app, model, None, use_model=False, ablations=["agent", "reranker"], size=2)
    figures = {variant.key: variant.figures for variant in run.variants}
    assert [each["document_recall"].value for each in figures.values()] == [1, 1, 1]
    assert figures["reranker=off"]["sources"].value > figures["baseline"]["sources"].value
    assert (figures["agent=on"]["faithfulness"].value, len(model.calls)) == (1, calls)


def test_a_run_whose_model_only_fails_says_why(app, model):
    run = run_with(app, model, lambda _: Scripted("Incorrect API key", status=401), size=2)
    assert (run.state, run.metrics["failed"], run.metrics["correct"]) == ("failed", 1, 0)
    assert "key" in run.error


def test_a_turn_is_saved_as_a_case(app, owner, model):
    model.responder = answering(HONEST)
    thread_id = ask(app, "In which year did the bridge open?").thread_id
    [turn] = app.chat.thread(owner, thread_id).turns
    case = Evaluation(app).case_from_turn(owner, thread_id, turn.id)
    assert ("1932" in case.facts, case.documents, case.origin) == (True, ["bridge.md"], "chat")
    assert Evaluation(app).case_from_turn(owner, thread_id, turn.id) == case
    with pytest.raises(Conflict):
        Evaluation(app).cases.update(owner, case.id, CASES[0])
    Evaluation(app).cases.remove(owner, [case.id])


def held_at_second_answer(model):
    release, respond, first = threading.Event(), answering(HONEST), len(model.calls)

    def holding(request):
        held = "ticket cost" in prompt_of(request) and not is_grading(request)
        return Scripted(respond(request), hold=release if held else None)

    model.responder = holding
    return release, lambda: model.calls[first:]


def test_jobs_resume_stop_and_draft(app, owner, model, env):
    release, calls = held_at_second_answer(model)
    with closing(App.open(env)) as first:
        first.start_worker()
        run_id = Evaluation(first).start(owner, ANSWERS).run_id
        eventually(lambda: len(calls()) == 3)
    assert (Evaluation(app).get(owner, run_id).state, len(Evaluation(app).rows(owner, run_id))) == (
        "running",
        1,
    )
    release.set()
    with closing(App.open(env)) as second:
        second.start_worker()
        evaluation = Evaluation(second)
        eventually(lambda: evaluation.get(owner, run_id).state != "running")
        run = evaluation.get(owner, run_id)
        assert (run.state, run.metrics["correct"]) == ("done", 1)
        assert sum("Bridge open?" in prompt_of(call) for call in calls()) == 2

        release, calls = held_at_second_answer(model)
        run_id = evaluation.start(owner, ANSWERS).run_id
        eventually(lambda: len(calls()) == 3)
        evaluation.stop(owner, run_id)
        release.set()
        eventually(lambda: not app.context.db.rows("select from collections where not listed"))
        run = evaluation.get(owner, run_id)
        assert (run.state, run.variants[0].figures["correct"].cases, len(calls())) == (
            "stopped",
            1,
            3,
        )

        draft = {
            "question": "Who designed the Aldmoor Bridge?",
            "facts": ["Tova Lindqvist", "Rome"],
        }
        model.responder = lambda _: json.dumps(draft)
        with pytest.raises(BadInput):
            evaluation.drafts.queue(owner, "default", 0)
        job_id = evaluation.drafts.queue(owner, "default", 5)
        eventually(lambda: not evaluation.drafts.progress(owner, job_id).running)
        assert evaluation.drafts.progress(owner, job_id).status.startswith("Added 1 of 3")
        case = evaluation.cases.list(owner, "default")[-1]
        assert (case.facts, case.documents, case.origin) == (
            ["Tova Lindqvist"],
            ["bridge.md"],
            "model-written",
        )
        evaluation.cases.remove(owner, [case.id])


def test_a_folder_with_evidence_pages_gives_reach_by_depth(
    app, owner, model, tmp_path, monkeypatch
):
    (tmp_path / "library").mkdir()
    shutil.copy(ROOT / "fixtures/documents/ferry-conditions.pdf", tmp_path / "library/terms.pdf")
    write(tmp_path / "library", {"bridge.md": BRIDGE})
    fare, opened = "What does a tandem bicycle cost on the ferry?", CASES[0].question
    evidence = [
        (fare, "12 crowns", [{"document": "terms.pdf", "page": 1}]),
        (fare, 40, [{"document": "terms.pdf", "page": 1}, {"document": "terms.pdf", "page": 90}]),
        (opened, "1932", [{"document": "bridge.md", "text": "Bridge opened in 1932."}]),
        (opened, "1932", [{"document": "bridge.md", "text": "It was painted red."}]),
    ]
    rows = [dict(zip(("question", "answer", "evidence"), row, strict=True)) for row in evidence]
    write_rows(tmp_path / "questions.jsonl", rows)

    def respond(request):
        if not is_grading(request):
            return answering(HONEST)(request)
        agrees = "Reference answer: 40" not in prompt_of(request)
        return json.dumps({"facts": [], "claims": [True], "agrees": agrees})

    monkeypatch.setattr(answers, "ask", asked := Mock(wraps=answers.ask))
    run = run_with(app, model, respond, collection=None, data=str(tmp_path), ablations=["depth"])
    assert (run.metrics["reach"], run.metrics["correct_judged"]) == (0.5, 0.75)
    assert (run.headline, "correct" in run.metrics) == ("correct_judged", False)
    assert Evaluation(app).transcript(owner, run.run_id, 2).reached == [True, False]
    [table] = run.ablations
    assert (table.metric, list(table.rows.values())) == ("reach", ["Quick", "Thorough"])
    assert [call.args[0].depth for call in asked.call_args_list] == ["thorough"] * 4 + ["quick"] * 4
    assert run.metrics["characters_read"] > run.metrics["characters"]
    with pytest.raises(BadInput, match="nor is depth"):
        Evaluation(app).apply(owner, run.run_id, "default", "depth=quick")

    rows[0]["evidence"][0]["page"] = 0
    write_rows(tmp_path / "questions.jsonl", rows)
    with pytest.raises(BadInput, match=r"Line 1 .* evidence page"):
        run_with(app, model, respond, collection=None, data=str(tmp_path))
