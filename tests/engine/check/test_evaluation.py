import json

import numpy as np
import pytest

from core.cli import run
from core.config import parse_settings, read_environment
from core.engine.check import Judgement, checker
from core.evals.claims import Labelled, calibration_error, score
from core.evals.claims_changes import paraphrases, score_changes
from core.evals.evaluation import Evaluation


def test_rates_are_means_over_the_sets():
    cases = [("a", True, 0.9), ("a", False, 0.9), ("b", True, 0.9), *[("b", False, 0.1)] * 5]
    rows = [Labelled(dataset=name, claim="", source="", label=label) for name, label, _ in cases]
    judged = [Judgement("supported" if x > 0.5 else "unsupported", x) for _, _, x in cases]
    metrics = score(rows, judged)
    assert (metrics["false_pass"], metrics["false_alarm"]) == (0.5, 0)
    assert metrics["balanced_accuracy"] == 0.75


def test_rates_are_given_for_each_kind():
    cases = [("cell", True), ("cell", False), ("prose", True), (None, False)]
    rows = [Labelled(dataset="a", claim="", source="", label=x, kind=kind) for kind, x in cases]
    metrics = score(rows, [Judgement("supported", 0.9)] * 4)
    assert (metrics["kind_cell_false_pass"], metrics["kind_prose_false_pass"]) == (1, 0)
    assert [name for name in metrics if name.endswith("_claims")] == [
        "kind_cell_claims",
        "kind_prose_claims",
    ]


def test_calibration_error_weighs_bins_by_size():
    scores, labels = np.array([0.75] * 4 + [1.0]), np.array([True] * 3 + [False] * 2)
    assert calibration_error(scores, labels) == pytest.approx(0.2)


def test_changed_paraphrases_are_seeded_and_caught(check):
    changes = paraphrases()
    assert len(changes) == 100
    assert changes == paraphrases() != paraphrases(seed=1)
    rates = score_changes(check, changes[:12])
    assert min(rates["caught"], rates["passed"]) >= 0.9


@pytest.fixture
def in_a_home(env, monkeypatch):
    for name, value in env.items():
        monkeypatch.setenv(name, value)


def test_a_refit_is_saved_and_used(in_a_home, app, owner, tmp_path, monkeypatch, capsys):
    # The reranker stands in as a swapped model, as it is ten times as fast.
    monkeypatch.setenv("CHECK_MODEL", "cross-encoder/ms-marco-MiniLM-L6-v2")
    rows = [
        {"claim": claim, "source": each.source, "label": claim == each.true}
        for each in paraphrases()[:60]
        for claim in (each.true, each.changed)
    ]
    data = tmp_path / "mine.jsonl"
    data.write_text("\n".join(map(json.dumps, rows)))
    assert run(["eval", "claims", "--data", str(data), "--refit", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed.keys() == {"run_id", "metrics"}
    assert printed["metrics"]["mine_balanced_accuracy"] > 0.6
    saved = Evaluation(app).get(owner, printed["run_id"])
    assert sum(each.claims for each in saved.calibration) == printed["metrics"]["claims"] == 120
    balanced = saved.variants[0].figures["balanced_accuracy"]
    assert balanced.low < balanced.value < balanced.high
    assert checker(parse_settings(read_environment())).parameters.fitted_on == {"mine": 120}


def test_a_record_without_a_label_is_named(in_a_home, tmp_path, capsys):
    (tmp_path / "bad.jsonl").write_text('{"claim": "a", "source": "b"}')
    assert run(["eval", "claims", "--data", str(tmp_path)]) == 2
    assert "Record 1" in capsys.readouterr().err
