"""What reaches the model. The scripted one proves the plumbing, not the quality of answers."""

import json
from contextlib import closing

import pytest

from core.app import App
from core.engine.walk.answering import MOST_ROUNDS
from core.types import Question
from tests.conftest import CACHE
from tests.documents.test_pdf_tables import pdf_of
from tests.library import ask, events_of, stock
from tests.servers.model_protocols import Scripted
from tests.servers.models import ModelServer, prompt_of, tools_of

STOCK = [f"Crate of {n} eels" for n in range(40)]
TOPICS = "staff training, harbour dues, the fleet's engines, winter storms, net repairs, ice"
COMPARE = "Which has more debt, Kestrel or Osprey?"
SOLVENT = "Was Kestrel Fisheries solvent in 2024?"
BUDGET = 2000


def report(name, year, loans):
    filler = "\n\n".join(
        f"## Notes on {topic}\n\n" + f"The board discussed {topic} at its meeting. " * 20
        for topic in TOPICS.split(", ")
    )
    rows = "\n".join(f"| {item} | {700 + n} | {600 + n} |" for n, item in enumerate(STOCK))
    return (
        f"# {name} Fisheries, annual report {year}\n\n{filler}\n\n"
        f"## Borrowing\n\nThe company's debt to its banks is {loans} crowns.\n\n"
        f"## Inventory\n\n(In thousands)\n\n| Item | Bought | Sold |\n|---|---|---|\n{rows}\n\n"
        f"## Canteen\n\nThe canteen serves {name.lower()} pie on Fridays."
    )


@pytest.fixture(scope="module")
def library(new_database, migrated_template, tmp_path_factory):
    env = {
        "SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")),
        "DATABASE_URL": new_database(migrated_template),
        "ANSWER_CONTEXT_TOKENS": str(BUDGET),
        "LLM_CONTEXT_WINDOW": "128000",
        **CACHE,
    }
    files = {
        "a.md": report("Kestrel", 2020, 111),
        "b.md": report("Kestrel", 2024, 222),
        "c.md": report("Osprey", 2024, 333),
    }
    with closing(App.open(env)) as app:
        stock(app, tmp_path_factory.mktemp("files"), files)
    return env


@pytest.fixture
def env(library):
    return library


@pytest.fixture
def app(open_app, model):
    model.responder = lambda _: "The sources do not say."
    return open_app(**model.env())


def plan(*searches):
    listed = [{"query": query, "documents": documents} for query, documents in searches]
    return json.dumps({"searches": listed, "every_row": False})


def source_text(call):
    return "".join(
        part.partition("</source>")[0] for part in prompt_of(call).split("<source>\n")[1:]
    )


def test_a_plain_question_takes_one_call_and_the_named_period_comes_first(app, model):
    answer = ask(app, "What is the debt to its banks of Kestrel Fisheries in 2020?")
    [call] = model.calls
    assert "[1] Kestrel Fisheries, annual report 2020 · a.md" in prompt_of(call)
    assert "111 crowns" in answer.sources[0].passages[0].text
    assert "333 crowns" not in prompt_of(call)


def test_each_subject_gets_its_share_of_a_budget_that_holds_with_no_help(app, model):
    answer = ask(app, f"{COMPARE} Round the meeting of the board to two places.")
    _, writer = model.calls
    assert all(f"{loans} crowns" in prompt_of(writer) for loans in (222, 333))
    assert BUDGET * 2 < len(source_text(writer)) <= BUDGET * 4
    assert answer.notices == []


def test_planned_searches_are_shown_and_bring_a_whole_table_under_one_scale(app, model):
    model.reply(plan(("inventory bought and sold", [1]), ("", []), ("debt to banks", [1, 99])))
    answer = ask(app, SOLVENT)
    planner, writer = map(prompt_of, model.calls)
    assert "1. Kestrel Fisheries, annual report 2024 · b.md" in planner
    assert [s.query for s in answer.searches] == [
        SOLVENT,
        "inventory bought and sold",
        "debt to banks",
    ]
    table = writer[writer.index(STOCK[0]) : writer.index(STOCK[-1])]
    assert all(item in table for item in STOCK[:-1])
    assert "Scale" not in table
    assert "222 crowns" in writer


def test_a_failed_plan_costs_only_a_notice_and_quick_makes_none(app, model):
    model.reply("no such model", status=404)
    model.reply("Its debt is 222 crowns [1].")
    answer = ask(app, SOLVENT)
    assert answer.status == "answered"
    assert "Only the question's own words" in answer.notices[0]
    quick = ask(app, SOLVENT, depth="quick")
    assert (len(model.calls), len(quick.searches), tools_of(model.calls[-1])) == (3, 1, [])
    assert sum(len(source.passages) for source in quick.sources) <= 8


@pytest.mark.parametrize("provider", ["openai-compatible", "anthropic"])
def test_the_writer_looks_again_and_the_thread_keeps_only_what_it_cited(open_app, model, provider):
    app = open_app(**model.env(provider))
    owner = app.accounts.owner()
    model.reply(plan(("winter storms", [1])))
    model.reply("Let me look.", tools=[("search", {"query": "Osprey canteen pie"})])
    model.reply("The canteen serves osprey pie on Fridays [1].")
    *events, result = events_of(app, Question(text=SOLVENT))
    first, second = (call.json["messages"] for call in model.calls[1:])
    assert second[: len(first)] == first
    assert "osprey pie" in prompt_of(model.calls[2]) and "osprey pie" not in prompt_of(
        model.calls[1]
    )
    assert len(source_text(model.calls[2])) <= BUDGET * 4
    kinds = [event.type for event in events if event.type in ("sources", "token", "reset")]
    assert kinds[0] == "sources" and kinds[kinds.index("reset") + 1] == "sources"
    assert result.searches[-1].query == "Osprey canteen pie"
    kept = app.chat.thread(owner, result.thread_id).turns[0].answer
    [claim], cited = kept.claims, next(s for s in kept.sources if s.name == "c.md")
    assert (claim.verdict, claim.citations) == ("supported", [cited.n])
    span = claim.spans[0]
    assert "osprey pie" in cited.passages[span.index].text[span.start : span.end]
    assert (
        {len(s.passages) for s in kept.sources}
        == {1}
        < {1, *(len(s.passages) for s in result.sources)}
    )


def test_a_writer_that_never_stops_looking_is_made_to_answer(app, model):
    def respond(call):
        calls = [("search", {"query": f"zebra {len(model.calls)}"}), ("nonsense", "{")]
        return Scripted(tools=calls) if tools_of(call) else "Its debt is 222 crowns [1]."

    model.responder = respond
    assert ask(app, SOLVENT).status == "answered"
    assert 3 <= len(model.calls) <= MOST_ROUNDS + 2


def test_a_model_with_no_tools_loses_nothing(open_app):
    with ModelServer() as model:
        model.has_tools, model.responder = False, lambda _: "The debt is 333 crowns [1]."
        answer = ask(open_app(**model.env()), "What is the debt to its banks of Osprey Fisheries?")
    assert [claim.verdict for claim in answer.claims] == ["supported"]


def test_a_chosen_document_is_read_whole_and_marked_for_the_cache(open_app, model):
    app = open_app(**model.env("anthropic"), ANSWER_CONTEXT_TOKENS="20000")
    model.reply("The sources do not say.")
    ask(app, "Is anything amiss?", documents=["a.md", "c.md"])
    [call] = model.calls
    assert all(prompt_of(call).count(f"discussed {topic}") >= 40 for topic in TOPICS.split(", "))
    assert "kestrel pie" in prompt_of(call) and "222 crowns" not in prompt_of(call)
    assert call.json["messages"][-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}


def test_a_follow_up_keeps_cited_passages_until_their_document_changes(app, model, tmp_path):
    files = {"safe.md": "The code of the safe is 4711.", "cat.md": "The cat is called Mabel."}
    stock(app, tmp_path, files, "house")
    model.reply("The code of the safe is 4711 [1].")
    thread = ask(app, "What is the code of the safe?", collection="house").thread_id

    def follow_up():
        before = len(model.calls)
        model.reply("What is the cat called?")
        model.reply("The cat is called Mabel [1].")
        ask(app, "And the cat?", thread_id=thread)
        return model.calls[before:]

    assert "4711" in source_text(follow_up()[-1])
    stock(app, tmp_path, {"safe.md": "The safe was sold."}, "house")
    after = "".join(map(prompt_of, follow_up()))
    assert "4711" not in after and "Mabel" in after


def test_a_name_or_a_year_does_not_shut_out_the_document_that_answers(app, model, tmp_path):
    files = {
        "kestrel-2020.md": "# Kestrel\n\nKestrel's largest trawler is 41 metres long.",
        "bylaws.md": "# Harbour bylaws\n\nNo trawler over 30 metres may moor at the north quay.",
    }
    stock(app, tmp_path, files, "quay")
    for question, depth in [
        ("May Kestrel's largest trawler moor at the north quay?", "thorough"),
        ("Who could moor at the north quay in 2020?", "quick"),
    ]:
        ask(app, question, collection="quay", depth=depth)
        assert "over 30 metres" in source_text(model.calls[-1])


def test_labels_count_towards_the_budget_and_keywords_do_before_vectors(app, model, tmp_path):
    files = {f"{'long-folder/' * 9}{n}.txt": f"Receipt {n} is for rope." for n in range(70)}
    stock(app, tmp_path, files, "receipts")
    app.context.db.run("update collections set search_method = 'bm25' where name = 'receipts'")
    ask(app, "Would anybody happen to have bought some rope lately?", collection="receipts")
    assert BUDGET * 2 < len(source_text(model.calls[-1])) <= BUDGET * 4


def test_an_answer_may_quote_what_looks_like_a_call(app, model):
    model.responder = lambda _: 'Send {"name": "weather", "arguments": {}} to it [1].'
    answer = ask(app, "What is the debt to its banks of Osprey Fisheries?")
    assert ("weather" in answer.text, len(model.calls)) == (True, 1)


def test_a_purge_takes_words_of_passages_that_were_read_and_not_kept(app, model, tmp_path):
    files = {
        "plan.md": "# Plan\n\nThe mill closes in May.\n\n## Buyer\n\nZorblax will buy the mill.",
        "hours.md": "The mill opens at nine.",
    }
    stock(app, tmp_path, files, "mill")
    model.reply("## Before Zorblax\n\nThe mill closes in May [1]. The mill opens at nine [2].")
    thread = ask(app, "When does the mill close?", collection="mill").thread_id
    owner = app.accounts.owner()
    app.erasing.documents(owner, ["plan.md"], "mill", purge=True)
    kept = app.chat.thread(owner, thread).turns[0].answer
    assert "Zorblax" not in kept.model_dump_json() and "opens at nine" in kept.text


def test_a_page_is_read_when_the_question_or_the_writer_asks_for_it(open_app, model, tmp_path):
    app = open_app(**model.env(), ANSWER_CONTEXT_TOKENS="1000")
    pages = [f"The water level gauge {c} is read at noon.\n" * 9 for c in "abcdefghijklmnopqrst"]
    pages[9:9] = ["Moss grows.\n" * 9, "Otters nest here.", "Ferns grow.\n" * 9]
    (tmp_path / "gauge.pdf").write_bytes(pdf_of(*pages))
    stock(app, tmp_path, {"other.txt": "Nothing."}, "gauge")
    model.responder = lambda _: "Otters nest here [1]."
    ask(app, "What is on page 11 of gauge.pdf?", collection="gauge", depth="quick")
    assert "(Page 11)\nOtters" in prompt_of(model.calls[-1])
    asked = []

    def respond(call):
        if not tools_of(call) or asked:
            return "It is read at noon [1]."
        asked.append(next(n for n in range(1, 24) if f"(Page {n})" not in prompt_of(call)))
        return Scripted(tools=[("read_page", {"source": 1, "page": n}) for n in (*asked, 10**30)])

    model.responder = respond
    model.reply(plan(("water level", [])))
    answer = ask(app, "When does anybody look at the water level?", collection="gauge")
    page, refusal = (message["content"] for message in model.calls[-1].json["messages"][-2:])
    assert f"(Page {asked[0]})" in page and "no text on such a page" in refusal
    assert (answer.searches[-1].query, [answer.searches[-1].page]) == ("gauge.pdf", asked)
