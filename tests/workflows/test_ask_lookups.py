"""Answers with no language model that are more, or more exact, than the best sentence."""

import json
from contextlib import closing

import pytest

from core.app import App
from core.config import ROOT
from core.engine.citations.purging import purged
from core.engine.citations.references import answer_label
from core.export.public import public_answer
from tests.conftest import CACHE
from tests.library import ask, stock

MISREADS = ROOT / "fixtures/misreads"
LINES = (MISREADS / "expected.jsonl").read_text(encoding="utf-8").splitlines()
QUESTIONS = [case for case in map(json.loads, LINES) if "question" in case]
FICTIONAL = ROOT / "fixtures/evaluation/library"
ALIKE = """incident-grey-petrel incident-grey-plover agreement-brannock-tannery manual-marlin-r5
manual-tidewell-k60 trial-aurora-barley erratum-crop-station"""
CONTRACT = """# Flour supply contract

## Article 2 Delivery

2.1 The Supplier delivers every Tuesday, as clause 2.2 allows.

2.2 The Buyer may reject Goods that are:

(a) damp or mouldy; or

(b) delivered in torn sacks.

2.20 Rejected Goods are collected free of charge.
"""
STEPS = [
    f"{n}. Turn the valve that is marked with the number {n} by half a turn." for n in range(1, 21)
]


@pytest.fixture(scope="module")
def library(new_database, migrated_template, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("home"), new_database(migrated_template)
    with closing(App.open({"SOURCEBOOK_HOME": str(home), "DATABASE_URL": url, **CACHE})) as app:
        owner = app.accounts.owner()
        files = [str(path) for path in MISREADS.iterdir() if path.name != "expected.jsonl"]
        app.library.add(owner, files, "default")
        valves = "# Boiler manual\n\n## Draining the boiler\n\n" + "\n".join(STEPS)
        stock(app, home / "own", {"contract.md": CONTRACT, "boiler.md": valves}, "own")
        app.library.add(owner, [str(FICTIONAL / f"{name}.md") for name in ALIKE.split()], "alike")
        yield app


@pytest.mark.parametrize("case", QUESTIONS, ids=lambda case: case["file"])
def test_an_awkward_question_is_answered(library, case):
    answer = ask(library, case["question"])
    assert (answer.status, answer.sources[0].name) == ("answered", case["file"])
    assert not [words for words in case["answer_contains"] if words not in answer.text]
    cited = answer.sources[0].passages[answer.claims[0].passages[0].index]
    assert cited.page == case.get("page", cited.page)


@pytest.mark.parametrize(
    ("collection", "question", "has", "lacks"),
    [
        ("default", "Who placed order 1004?", "Cedar Inn", "1007"),
        ("default", "Which orders did Cedar Inn place?", "1007", "1001"),
        ("default", "How many assistant posts does the Oxmoor branch have?", "13", "Kelby"),
        ("default", "Summarise the last page of lido-handbook.pdf", "drained", "gates"),
        ("default", "What does section 6 of the tenancy terms say?", "Dogs", "deposit"),
        ("own", "What does clause 2.2 say?", "torn sacks", "free of charge"),
        ("own", "Quote 2.2(a)", "mouldy", "torn"),
        ("own", "When may the buyer reject goods?", "mouldy; or\n(b)", "Tuesday"),
        ("alike", "Who was captain of the Grey Petrel?", "Corrowan", "Hallane"),
        ("alike", "How many tonnes a hectare did Aurora barley give?", "5.08", "138"),
        ("alike", "What is the dry weight of the pump at Brannock Tannery?", "132.4", "104.8"),
        ("alike", "What is the dry weight of the pump with a gunmetal impeller?", "104.8", "132.4"),
    ],
)
def test_what_was_asked_for_is_quoted_and_not_its_neighbour(
    library, collection, question, has, lacks
):
    answer = ask(library, question, collection=collection)
    assert answer.status == "answered" and has in answer.text and lacks not in answer.text
    for claim in answer.claims:
        [ref] = claim.passages
        assert claim.text in answer.sources[ref.n - 1].passages[ref.index].text


@pytest.mark.parametrize(
    ("collection", "question", "said"),
    [
        ("default", "What is the status of order 1009?", "I searched"),
        ("default", "What is on page 9 of the lido handbook?", "ends on page 4"),
        ("default", "What is on page sixteen of the lido handbook?", "ends on page 4"),
        ("default", "What is on page 2?", "Which document"),
        ("default", "What does clause 7.3 say?", "no clause 7.3"),
        ("alike", "Who was captain of the Grey Heron?", "No document mentions “Grey Heron”"),
        ("alike", "What is the dry weight of the Marlin R4?", "No document mentions “Marlin R4”"),
    ],
)
def test_what_is_not_there_is_declined(library, collection, question, said):
    answer = ask(library, question, collection=collection)
    assert answer.status == "declined" and said in answer.text


def test_a_list_is_whole_across_passages(library):
    answer = ask(library, "How do I drain the boiler?", collection="own")
    assert len(answer.claims) > 1
    assert [answer.text.count(step) for step in STEPS] == [1] * len(STEPS)


def test_a_follow_up_keeps_the_document_and_changes_the_number(library):
    thread = ask(library, "How often is chlorine tested?").thread_id
    assert "28 days" in ask(library, "What is on page 3?", thread_id=thread).text
    thread = ask(library, "What is the status of order 1005?").thread_id
    assert "Order: 1002" in ask(library, "What about order 1002?", thread_id=thread).text


def test_no_dictionary_is_loaded_for_an_empty_collection(app, monkeypatch):
    monkeypatch.delattr("core.workflows.ask.extractive.spelling._dictionary")
    assert ask(app, "When is the depossit retruned?", scope="documents").status == "declined"


def test_a_respelt_question_says_what_was_searched_for(library):
    answer = ask(library, "When is the depossit retruned?")
    assert answer.query == "When is the deposit returned?" and "21 days" in answer.text
    assert f"Searched for “{answer.query}”" in answer.notices[0]
    # "Kilt" is one letter from "kiln", but it is a word.
    assert ask(library, "Where is the kilt kept?").query == "Where is the kilt kept?"


def test_the_web_gets_the_question_as_typed(open_app, tavily, tmp_path):
    app = open_app(**tavily.env())
    stock(app, tmp_path)
    answer = ask(app, "When does the Skerow ferry leave?", scope="both")
    assert [search.query.split()[3] for search in answer.searches] == ["Skerrow", "Skerow"]


def test_the_closest_passages_are_shown_but_neither_shared_nor_kept_by_a_purge(library):
    question = "How many lorries was the Grey Petrel carrying?"
    answer = ask(library, question, collection="alike")
    assert (answer.status, answer_label(answer)) == ("declined", "Closest passages")
    assert "143 passengers" in answer.text
    assert "143" not in public_answer(answer).model_dump_json()
    assert "143" not in purged(answer, question, answer.sources).model_dump_json()
    elsewhere = ask(library, "Who painted the Sistine Chapel?", collection="alike")
    assert answer_label(elsewhere) == "Not found in the sources"


@pytest.mark.parametrize(
    "question",
    ["How often is chlorine tested?", "Who placed order 1004?", "How long must the kiln cool?"],
)
def test_the_cited_document_answers_each_suggestion(library, question):
    answer = ask(library, question)
    assert answer.suggestions
    for suggestion in answer.suggestions:
        following = ask(library, suggestion, thread_id=answer.thread_id)
        assert following.status == "answered"
        assert following.sources[0].name == answer.sources[0].name
