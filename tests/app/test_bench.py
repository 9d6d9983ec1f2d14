"""Quality gates on samples of the public sets, and proof that the benchmarks can fail."""

import math
import os

import pytest

from core.errors import BadInput
from core.evals.bench import bench, scale, search
from core.evals.bench.reach import measure as measure_reach
from core.evals.bench.run import Run
from core.evals.datasets import write_rows
from core.evals.metrics import ndcg
from core.types import no_progress
from tests.documents.test_pdf_tables import pdf_of
from tests.library import BRIDGE, FERRY, write

FACTS = {
    "ferry": ("The Skerrow ferry leaves the harbour at six.", "When does the ferry leave?", "six"),
    "kiln": ("The pottery kiln is fired on Fridays.", "When is the kiln fired?", "Fridays"),
}


def run(suite, folder, size=None):
    return bench(suite, folder, size, os.environ, no_progress)


def small_set(folder, *, swapped=False):
    names = list(FACTS)[:: -1 if swapped else 1]
    corpus = [{"_id": name, "title": name, "text": fact[0]} for name, fact in FACTS.items()]
    questions = [
        {"question": question, "answers": [answer], "doc_ids": [name]}
        for name, (_, question, answer) in zip(names, FACTS.values(), strict=True)
    ]
    write_rows(folder / "corpus.jsonl", corpus)
    write_rows(folder / "questions.jsonl", questions)
    return folder


def test_ndcg_counts_a_document_once():
    assert ndcg(["a", "a", "b"], {"b": 1}) == pytest.approx(1 / math.log2(3))
    assert (ndcg(["a", "b"], {"a": 2, "b": 1}), ndcg(["c"], {"a": 1})) == (1, 0)


def test_wrong_hits_lower_the_score(tmp_path):
    assert run("retrieval", small_set(tmp_path, swapped=True))["ndcg@10"] == 0.6309


def test_a_folder_that_is_no_test_set_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"corpus\.jsonl"):
        run("retrieval", tmp_path)


def test_generated_pdfs_are_read(tmp_path):
    figures = run("pdfs", small_set(tmp_path), 1)
    assert figures["files"] == 1
    assert figures["passages"] >= 10


def test_reading_counts_a_cell_under_another_name_as_wrong(tmp_path):
    with pytest.raises(BadInput, match="no library folder"):
        run("reading", tmp_path)
    page = """
        (In thousands)        2025       2024
        Net income           3,418      2,905
        Grindstones           (487)       120
    """
    (tmp_path / "library").mkdir()
    (tmp_path / "library/mill.pdf").write_bytes(pdf_of(page))
    cell = {"document": "mill.pdf", "page": 1, "row": "Grindstones", "value": "487"}
    right = {"negative": True, "column": ["2025"], "other_columns": ["2024"], "scale": "thousands"}
    wrong = right | {"column": ["2024"], "other_columns": ["2025"], "scale": "millions"}
    write_rows(tmp_path / "cells.jsonl", [cell | each for each in (right, right, right, wrong)])
    figures = run("reading", tmp_path)
    assert (figures["pages"], figures["tenfold_pages"]) == (1, 10)
    assert (figures["cells_right"], figures["cells_wrong"]) == (0.75, 0.25)
    assert (figures["scales_right"], figures["scales_wrong"]) == (0.75, 0.25)


def test_reach_needs_every_place_of_a_questions_evidence(tmp_path):
    write(tmp_path / "library", {"ferry.md": FERRY, "bridge.md": BRIDGE})
    question = {"question": "When did the Aldmoor Bridge open?"}
    write_rows(tmp_path / "questions.jsonl", [question])
    with pytest.raises(BadInput, match="questions with evidence"):
        measure_reach(Run(None, tmp_path, tmp_path, None, no_progress))
    found, missed = {"document": "bridge.md"}, {"document": "ferry.md"}
    cases = [question | {"evidence": evidence} for evidence in ([found], [found, missed])]
    write_rows(tmp_path / "questions.jsonl", cases)
    figures = run("reach", tmp_path)
    assert [figures[f"{way}_reach"] for way in ("reranked", "quick", "thorough")] == [0.5] * 3


@pytest.mark.parametrize(("language", "least"), [("de", 0.93), ("zh", 0.93)])
def test_the_right_paragraph_is_in_the_top_five(shared, language, least):
    assert run("retrieval", shared / "data" / "qa" / f"xquad-{language}")["hit@5"] >= least


def test_answers_with_no_model_on_a_sample(shared):
    figures = run("answers", shared / "data" / "qa" / "xquad-en", 40)
    assert figures["right"] >= 0.85
    assert figures["left_out_declined"] >= 0.95
    assert figures["longest_answer"] <= 450


@pytest.mark.real_models
def test_indexing_is_measured_from_drop_to_ready_and_for_a_revised_pdf(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "has_peer", lambda: False)
    write(tmp_path / "library", {"bridge.md": BRIDGE})
    text = " ".join(f"Boat number {n} moors at the old pier." for n in range(200))
    (tmp_path / "library/boats.pdf").write_bytes(scale.pdf_of(text, 3))
    question = {"question": "When did the Aldmoor Bridge open?"}
    cases = [question | {"evidence": [{"document": name}]} for name in ("bridge.md", "absent.md")]
    write_rows(tmp_path / "questions.jsonl", cases)
    figures = run("indexing", tmp_path)
    assert (figures["questions"], figures["reach"], figures["revised_pages"]) == (1, 1, 3)
    assert figures["peak_memory_mb"] > 50


def test_start_names_a_folder_that_is_no_checkout(tmp_path):
    with pytest.raises(BadInput, match=r"no run\.py"):
        bench("start", None, None, os.environ, no_progress, against=tmp_path)
