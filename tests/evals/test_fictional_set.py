"""What makes the shipped fictional set a fair test."""

import json
from collections import Counter

import pytest

from core.config import ROOT
from core.documents import split_passages
from core.documents.readers import File, read_here

FOLDER = ROOT / "fixtures" / "evaluation"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def library():
    paths = (FOLDER / "library").iterdir()
    return {path.name: read_here(File(path.read_bytes(), path.name)) for path in paths}


def passages(library, size, overlap):
    return [
        (name, passage.text.casefold())
        for name, document in library.items()
        for passage in split_passages(document, size, overlap)
    ]


def test_there_are_enough_cases_of_every_kind():
    kinds = Counter(case["kind"] for case in CASES)
    assert len({case["question"] for case in CASES}) == len(CASES) >= 40
    assert set(kinds) == {"direct", "reworded", "two-step", "table", "superseded", "unanswerable"}
    assert min(kinds.values()) >= 5
    for case in CASES:
        assert case["answerable"] == bool(case["facts"]) == (case["kind"] != "unanswerable")
        assert len(case["documents"]) == {"two-step": 2, "unanswerable": 0}.get(case["kind"], 1)


def test_five_passages_are_a_small_share_and_chunk_size_changes_them(library):
    large, small = len(passages(library, 2000, 200)), len(passages(library, 500, 50))
    assert large >= 150
    assert small > 2 * large


@pytest.mark.parametrize(("size", "overlap"), [(500, 50), (2000, 200)])
def test_each_fact_is_in_a_passage_of_its_documents_and_of_no_other(library, size, overlap):
    texts = passages(library, size, overlap)
    for case in CASES:
        holders = [
            {name for name, text in texts if fact.casefold() in text} for fact in case["facts"]
        ]
        assert all(holders), case
        assert set().union(*holders) == set(case["documents"]), case
        assert not any(fact.casefold() in case["question"].casefold() for fact in case["facts"])


def test_nothing_names_what_the_unanswerable_cases_ask_for(library):
    whole = " ".join(text for _, text in passages(library, 2000, 200))
    asked = " ".join(case["question"] for case in CASES if not case["answerable"]).casefold()
    for word in ("grey heron", "shipyard", "brewery", "k50", "decibel", "protein"):
        assert word in asked
        assert word not in whole
