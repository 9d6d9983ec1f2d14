import json

import pytest

from core.cli import run
from core.evals.datasets import write_rows

CORPUS = [
    {"_id": "a", "title": "Aldmoor Bridge", "text": "The Aldmoor Bridge opened in 1932."},
    {"_id": "b", "title": "Skerrow ferry", "text": "The ferry leaves at six."},
]


@pytest.fixture
def evaluate(env, monkeypatch, capsys):
    for name, value in env.items():
        monkeypatch.setenv(name, value)

    def call(*arguments):
        status = run(["eval", *map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        return status, json.loads(out), err

    return call


def test_a_beir_folder_is_scored_gated_and_kept(evaluate, tmp_path):
    write_rows(tmp_path / "corpus.jsonl", CORPUS)
    write_rows(tmp_path / "queries.jsonl", [{"_id": "1", "text": "When did the bridge open?"}])
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels" / "test.tsv").write_text("query-id\tcorpus-id\tscore\n1\tb\t1\n1\ta\t0\n")
    retrieval = ("retrieval", "--data", tmp_path)

    status, first, _ = evaluate(*retrieval, "--fail-under", "MRR=0.5", "--ablate", "reranker")
    assert (status, first["metrics"]["ndcg@10"]) == (0, pytest.approx(0.631, abs=0.001))
    gates = ("--fail-under", "mrr=0.6", "--fail-under", "nope=0", "--fail-over", "recall@5=0.9")
    status, second, err = evaluate(*retrieval, *gates)
    assert status == 1
    for words in (
        "mrr is 0.5, which is under 0.6",
        "no metric nope",
        "recall@5 is 1, which is over",
    ):
        assert words in err
    for wrong in ("mrr", "mrr=nan", "=1"):
        assert evaluate(*retrieval, "--fail-under", wrong)[0] == 2

    assert [each["run_id"] for each in evaluate("runs")[1]] == [second["run_id"], first["run_id"]]
    assert evaluate("compare", first["run_id"], second["run_id"])[1]["shared_cases"] == 1
    applied = evaluate("apply", first["run_id"], "--variant", "reranker=on")[1]
    assert applied["changes"] == ["Its search results are reranked."]
    assert run(["eval", "show", first["run_id"]]) == 0


def test_research_reports_the_share_of_needed_documents(evaluate, tmp_path):
    write_rows(tmp_path / "corpus.jsonl", CORPUS)
    question = {"question": "When did the Aldmoor Bridge open?", "answers": ["1932", "in 1933"]}
    write_rows(tmp_path / "questions.jsonl", [question | {"doc_ids": ["a", "gone"]}])
    gate = ("--fail-under", "faithfulness_judged=0")
    status, result, err = evaluate("research", "--data", tmp_path, *gate)
    assert (result["metrics"]["document_recall"], result["metrics"]["correct"]) == (0.5, 1)
    assert (status, "document that is missing" in err) == (1, True)
