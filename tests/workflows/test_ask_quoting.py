import pytest

from core.engine.walk.small_talk import small_talk_reply
from core.engine.walk.subjects import carry_subject
from tests.library import ask, stock


@pytest.fixture
def stocked(app, tmp_path):
    stock(app, tmp_path)
    return app


def test_the_answer_is_a_cited_quotation(stocked):
    answer = ask(stocked, "How much is a ferry ticket for an adult?")
    assert (answer.status, answer.mode, answer.usage.calls) == ("answered", "extractive", 0)
    assert "costs 12 crowns.” [1]" in answer.text
    assert len(answer.suggestions) == 3
    for claim in answer.claims:
        [ref] = claim.passages
        assert claim.text in answer.sources[ref.n - 1].passages[ref.index].text
        assert claim.text in answer.text[claim.start : claim.end]


def test_another_subject_is_declined_with_what_was_searched(stocked):
    answer = ask(stocked, "Who painted the Sistine Chapel?")
    assert (answer.status, answer.sources, answer.claims) == ("declined", [], [])
    assert "your documents for “Who painted the Sistine Chapel?”" in answer.text


def test_an_empty_library_says_what_to_do(app):
    answer = ask(app, "When does the ferry leave?")
    assert answer.status == "declined"
    assert "Add documents" in answer.notices[0]


def test_a_follow_up_keeps_its_subject_across_small_talk(stocked):
    thread = ask(stocked, "When did the Aldmoor Bridge open?").thread_id
    assert ask(stocked, "Thanks!", thread_id=thread).searches == []
    answer = ask(stocked, "Who designed it?", thread_id=thread)
    assert answer.query == "Who designed Aldmoor Bridge?"
    assert "Tova Lindqvist" in answer.text


def test_a_long_sentence_is_cut_to_the_part_that_answers(app, tmp_path):
    filler = "the clerk recorded the weather and the state of the roads, " * 12
    stock(app, tmp_path, {"log.txt": f"That year {filler}and the granary burned down in 1744."})
    answer = ask(app, "When did the granary burn down?")
    assert "1744" in answer.text
    assert len(answer.text) <= 450


def test_a_source_s_own_footnote_is_no_citation(app, tmp_path):
    stock(app, tmp_path, {"mill.txt": "The Marlpit mill was built in 1811 [2] by the parish."})
    assert ask(app, "When was the Marlpit mill built?").text.endswith(r"\[2\] by the parish.” [1]")


@pytest.mark.parametrize(
    ("request_", "name"),
    [("Summarise bridge.md", "bridge.md"), ("Give me a summary of the Skerrow ferry", "ferry.md")],
)
def test_a_summary_reads_the_named_document(stocked, request_, name):
    answer = ask(stocked, request_)
    assert [source.name for source in answer.sources] == [name]
    assert len(answer.claims) >= 3


def test_this_document_is_the_one_last_cited_or_chosen(stocked):
    thread = ask(stocked, "When did the Aldmoor Bridge open?").thread_id
    assert ask(stocked, "Summarise this document", thread_id=thread).sources[0].name == "bridge.md"
    assert ask(stocked, "What is this about?", documents=["ferry.md"]).sources[0].name == "ferry.md"
    assert ask(stocked, "Summarise the Treaty of Utrecht").status == "declined"


def test_only_the_chosen_documents_are_searched(stocked):
    assert ask(stocked, "When did the bridge open?", documents=["ferry.md"]).status == "declined"


@pytest.mark.parametrize(
    "text", ["hi", "Hello there!", "ok, thanks", "Thanks, that is great", "What can you do?"]
)
def test_small_talk(text):
    assert small_talk_reply(text)


@pytest.mark.parametrize(
    "text", ["Hi, when does the ferry leave?", "hello world", "good fats", "?"]
)
def test_not_small_talk(text):
    assert small_talk_reply(text) is None


@pytest.mark.parametrize(
    ("previous", "question", "standalone"),
    [
        (
            "What is functools.lru_cache?",
            "How do I clear it?",
            "How do I clear functools.lru_cache?",
        ),
        ("Who was Tova Lindqvist?", "Where was she born?", "Where was Tova Lindqvist born?"),
        ("When does the ferry leave?", "What is its speed?", "What is ferry's speed?"),
        ("How old is Aldmoor Bridge?", "What about Kettle Dam?", "How old is Kettle Dam?"),
        ("When does the ferry leave?", "And on Sundays?", "When does the ferry leave on Sundays?"),
        ("What was sold in 2024?", "And in 2025?", "What was sold in 2025?"),
        ("Who designed Kettle Dam?", "How long is it?", "How long is Kettle Dam?"),
        ("When does the ferry leave?", "Who built Kettle Dam?", "Who built Kettle Dam?"),
        ("When does the ferry leave?", "Is it possible to swim?", "Is it possible to swim?"),
        ("Who was Tova?", "When did Arne sell his farm?", "When did Arne sell his farm?"),
    ],
)
def test_the_subject_is_carried_only_into_questions_that_lack_one(previous, question, standalone):
    assert carry_subject(question, previous) == standalone


def test_which_document_a_summary_means(app, tmp_path):
    files = ["report.txt", "report-2023.txt", "lease.txt", "newest.txt"]
    for name in files:
        stock(app, tmp_path / name, {name: f"This text is filed as {name} in the archive."})
    meant = {
        "Summarise report.txt": ["report.txt"],
        "Summarise the 2023 report": ["report-2023.txt"],
        "Summarise the lease agreement in 3 bullet points": ["lease.txt"],
        "What does lease.txt say?": ["lease.txt"],
        "Summarise lease.txt and report.txt": ["lease.txt", "report.txt"],
        "Summarise this contract": ["newest.txt"],
        "Summarise this document in plain English": ["newest.txt"],
    }
    for request, names in meant.items():
        answer = ask(app, request)
        assert answer.query.startswith("Summary of"), request
        assert sorted(source.name for source in answer.sources) == names, request


def test_a_near_miss_is_declined_with_the_nearest_passages(stocked):
    answer = ask(stocked, "When did the Aldmoor Bridge close?")
    assert (answer.status, answer.sources[0].name) == ("declined", "bridge.md")
