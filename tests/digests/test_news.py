"""What a run counts as new, on the page's data, in the feed and in the commands."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import feedparser
import pytest
from fastapi.testclient import TestClient

from core.api.guard import Guard
from core.api.routes import create_api
from core.cli import run
from core.config import ROOT
from core.errors import Conflict
from core.types.digests import DigestRequest
from core.workflows.digest.job import DigestJob
from tests.library import BRIDGE, FERRY, stock
from tests.servers.models import prompt_of
from tests.waiting import eventually

QUESTION = "What does a ticket for the Skerrow ferry cost?"
WINTER = "# Winter fares\n\nFrom November a ticket for the Skerrow ferry costs 15 crowns."


def watch(app, **more):
    """The digest, and a way to run it."""
    owner = app.accounts.owner()
    digest = app.digests.create(owner, DigestRequest(question=QUESTION, **more))
    return digest, lambda: app.digests.run(owner, digest.id)


def names(made):
    return [source.name for source in made.answer.sources]


def test_without_a_model_only_unseen_sentences_are_quoted(app, owner, tmp_path):
    _, again = watch(app)
    assert again().summary == "Nothing new"
    stock(app, tmp_path, {"ferry.md": FERRY})
    assert "costs 12 crowns" in again().answer.text
    assert again().summary == "Nothing new"
    stock(app, tmp_path, {"bridge.md": BRIDGE, "copy.md": FERRY})
    assert again().summary == "Nothing new"

    child = "A child's ticket for the ferry costs 5 crowns."
    stock(app, tmp_path, {"ferry.md": f"{FERRY.rstrip()} {child}", "winter.md": WINTER})
    made = again()
    assert made.summary == "New: 2 quotations and 2 sources"
    assert {claim.text for claim in made.answer.claims} == {child, WINTER.split("\n")[-1]}
    assert "12 crowns" not in made.answer.model_dump_json()
    assert app.chat.threads(owner) == []


def report(*items, beside=()):
    news = [{"sentences": [number], "text": text} for number, text in items]
    return json.dumps({"news": news, "beside_the_point": beside})


def test_a_model_reads_only_what_is_new_and_a_failure_loses_nothing(open_app, model, db, tmp_path):
    app = open_app(**model.env())
    _, again = watch(app)
    stock(app, tmp_path, {"ferry.md": "An adult ticket for the ferry costs 12 crowns."})
    model.reply(report((1, "An adult ticket for the ferry costs 12 crowns.")))
    assert again().summary == "New: 1 claim and 1 source"
    stock(app, tmp_path, {"bridge.md": BRIDGE})
    assert again().outcome == "nothing_new" and len(model.calls) == 1

    stock(app, tmp_path, {"winter.md": WINTER})
    model.reply("No such key.", status=401)
    assert again().outcome == "failed"
    model.reply(report((1, "From November a ticket costs 15 crowns."), (7, "Penguins steer it.")))
    made = again()
    assert (made.answer.text, names(made)) == (
        "From November a ticket costs 15 crowns [1].",
        ["winter.md"],
    )
    assert made.answer.claims[0].verdict == "supported" and made.answer.usage.calls == 1
    assert "12 crowns" not in prompt_of(model.calls[-1])

    stock(app, tmp_path, {"notice.md": "The ferry's adult ticket costs 12 crowns."})
    model.reply(report((1, "An adult ticket for the ferry costs 12 crowns.")))
    assert again().summary == "Nothing new: 1 source only repeated old news"
    kinds = [row["job_kind"] for row in db.rows("select job_kind from model_calls")]
    assert kinds == ["digest"] * 4


def test_what_a_model_omits_or_gets_wrong_is_quoted(open_app, model, tmp_path):
    app = open_app(**model.env())
    _, again = watch(app)
    riders = ("child", "student", "pensioner", "dog", "bicycle", "lorry")
    fares = [f"A {who} ticket for the ferry costs {n} crowns." for n, who in enumerate(riders, 3)]
    stock(app, tmp_path, {"fares.md": "\n\n".join([*fares, "The ferry was painted."])})
    model.reply(report((1, fares[0]), (2, fares[1].replace("4", "40")), (3, fares[2]), beside=[7]))
    answer = again().answer
    assert sorted(claim.text for claim in answer.claims) == sorted(fares)
    assert answer.text.count("“") == 4 and "painted" not in answer.text
    assert all(c.text[:-1] in answer.text[c.start : c.end] for c in answer.claims)
    assert again().outcome == "nothing_new" and len(model.calls) == 1

    stock(app, tmp_path, {"winter.md": WINTER})
    for _ in range(2):
        model.reply("I would rather chat.")
    answer = again().answer
    assert "“From November" in answer.text and answer.notice_codes == ["incomplete"]


@pytest.mark.parametrize("scope", ["documents", "web"])
def test_what_does_not_fit_is_counted_and_carried_on(
    open_app, tavily, tmp_path, monkeypatch, scope
):
    monkeypatch.setattr("core.workflows.digest.workflow.MOST_SENTENCES", 4)
    monkeypatch.setattr("core.workflows.digest.workflow._DEPTH", 2 if scope == "documents" else 9)
    app = open_app(**tavily.env())
    fares = [f"A ferry ticket for zone {n} costs {n + 20} crowns." for n in range(10)]
    stock(app, tmp_path, {f"{n}.md": fare for n, fare in enumerate(fares)})
    tavily.add("https://ferry.example/", "Fares", "\n\n".join(fares))
    _, again = watch(app, scope=scope)
    runs = [again().answer]
    # The page is not found again.
    monkeypatch.setattr("core.workflows.digest.workflow.candidates", lambda *_: [])
    runs += [again().answer for _ in range(3)]
    assert [len(run.claims) for run in runs] == [4, 4, 2, 0]
    assert sorted(claim.text for run in runs for claim in run.claims) == fares
    assert "6 more new sentences" in runs[0].notices[-1] and "partial" not in runs[2].notice_codes


@pytest.mark.real_models
def test_news_is_found_by_meaning_without_a_model(app, owner, tmp_path):
    lines = (ROOT / "fixtures" / "digests" / "wordings.jsonl").read_text("utf-8").splitlines()
    tally, texts = Counter(), []
    for number, case in enumerate(map(json.loads, lines)):
        name, text = f"c{number}", "\n\n".join([*case["other"], *case["news"]])
        stock(app, tmp_path / name, {"new.md": f"# {case['title']}\n\n{text}"}, name)
        request = DigestRequest(question=case["question"], collection=name)
        texts.append(app.digests.run(owner, app.digests.create(owner, request).id).answer.text)
        for kind in ("news", "other"):
            tally[case["part"], kind, "of"] += len(case[kind])
            tally[case["part"], kind, "shown"] += sum(each in texts[-1] for each in case[kind])
        print("missed:", [each for each in case["news"] if each not in texts[-1]])
    print(tally)
    assert "The trustees voted to cancel the heat pump." in texts[0]
    for part in ("tuning", "held out"):
        assert tally[part, "news", "shown"] >= 0.8 * tally[part, "news", "of"]
        assert tally[part, "other", "shown"] <= 0.2 * tally[part, "other", "of"]


def test_a_failed_web_search_is_not_taken_for_nothing_new(open_app, tavily):
    app = open_app(**tavily.env())
    tavily.add("https://ferry.example/", "Fares", "A ticket for the Skerrow ferry costs 12 crowns.")
    _, again = watch(app, scope="web")
    tavily.fail(401)
    assert again().outcome == "failed"
    tavily.response = None
    assert names(again()) == ["https://ferry.example/"]
    assert again().outcome == "nothing_new"


def test_a_second_run_is_refused_and_a_lost_collection_fails(open_app, model, tmp_path):
    app, release = open_app(**model.env()), threading.Event()
    stock(app, tmp_path, {"winter.md": WINTER}, "harbour")
    _, again = watch(app, collection="harbour")
    model.reply(report((1, "From November a ticket costs 15 crowns.")), hold=release)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(again)
        eventually(lambda: model.calls)
        with pytest.raises(Conflict, match="under way"):
            again()
        release.set()
    assert names(first.result()) == ["winter.md"]
    app.erasing.collection(app.accounts.owner(), "harbour")
    assert "harbour" in again().answer.error


def test_a_killed_command_does_not_block_the_next(app, owner, db, tmp_path):
    stock(app, tmp_path, {"winter.md": WINTER})
    digest, again = watch(app)
    DigestJob(app.context)._created(digest.id, None, here=True)
    db.run("update jobs set seen_at = now() - interval '1 minute'")
    assert names(again()) == ["winter.md"]


@pytest.fixture
def client(app, owner):
    token = app.accounts.create_token(owner, "tests")
    return TestClient(Guard(create_api(app), app), headers={"Authorization": f"Bearer {token}"})


def test_a_feed_reader_gets_the_news_at_a_replaceable_address(app, owner, client, tmp_path):
    question = f"{QUESTION} <b>&\x1b\0"
    asked = {"question": question, "schedule": "weekly fri 17:30", "timeZone": "Europe/Oslo"}
    digest = client.post("/api/digests", json=asked).json()
    route, reader = f"/api/digests/{digest['id']}", TestClient(client.app)

    def feed(address=digest["feed_url"]):
        reply = reader.get(address)
        parsed = feedparser.parse(reply.content, response_headers=reply.headers)
        assert not parsed.bozo and parsed.version == "atom10"
        return parsed

    assert feed().entries == [] and "not run yet" in feed().feed.subtitle
    for files in ({"ferry.md": FERRY}, {"winter.md": WINTER}, {"bridge.md": BRIDGE}):
        stock(app, tmp_path, files)
        app.digests.run(owner, digest["id"])
    winter, first = feed().entries
    assert feed().feed.title.startswith(f"{QUESTION} <b>&")
    assert feed().feed.subtitle.endswith("Nothing new.")
    assert "15 crowns" in winter.content[0].value and "12 crowns" not in winter.content[0].value
    assert winter.id != first.id and winter.updated_parsed >= first.updated_parsed
    assert winter.link == f"http://testserver/digests?digest={digest['id']}"

    app.erasing.documents(owner, ["winter.md"], "default", purge=True)
    replaced = client.post(f"{route}/feed").json()["feed_url"]
    assert reader.get(digest["feed_url"]).status_code == 404
    assert "15 crowns" not in str(feed(replaced).entries)
    assert client.patch(route, json={"paused": True}).json()["next_run_at"] is None
    assert len(client.get(route).json()["runs"]) == 3
    for wrong in ({"question": " "}, {"schedule": "often"}, {"timeZone": ""}, {"scope": "web"}):
        assert client.post("/api/digests", json=asked | wrong).status_code == 400
    assert client.post("/api/digests", json=asked | {"collection": "none"}).status_code == 404
    client.delete(route)
    assert reader.get(replaced).status_code == 404 and client.get("/api/digests").json() == []


def test_failures_in_a_row_are_one_entry_without_their_reason(open_app, tavily):
    app = open_app(**tavily.env())
    digest, again = watch(app, scope="web")
    tavily.fail(401)
    for _ in range(2):
        assert "Tavily" in again().answer.error
    (entry,) = feedparser.parse(app.digests.feed(digest.feed_path.split("/")[-1])).entries
    assert entry.title.startswith("The run failed") and "Tavily" not in entry.content[0].value


def test_the_commands_need_no_server(app, env, tmp_path, monkeypatch, capsys):
    for name, value in env.items():
        monkeypatch.setenv(name, value)

    def command(*arguments):
        assert run(["digest", *arguments]) == 0
        return capsys.readouterr().out

    stock(app, tmp_path, {"winter.md": WINTER})
    key = json.loads(command("add", QUESTION, "--schedule", "hourly", "--json"))["id"]
    assert "15 crowns" in command("run", key)
    assert json.loads(command("run", key, "--json"))["outcome"] == "nothing_new"
    assert "Nothing new" in command("show", key) and "paused" in command("pause", key)
    assert "Every day at 06:15 (UTC), paused" in command("reschedule", key, "daily 6:15")
    assert command("resume", key) == command("list") != command("new-feed", key)
    command("delete", key)
    assert run(["digest", "show", key]) == 1
    assert run(["digest", "add", QUESTION, "--schedule", "often"]) == 2


def test_the_feed_names_no_folder(app, tmp_path):
    digest, again = watch(app)
    stock(app, tmp_path, {"takeover/ferry.md": FERRY})
    assert names(again()) == ["takeover/ferry.md"]
    feed = app.digests.feed(digest.feed_path.rpartition("/")[2])
    assert b"ferry.md" in feed and b"takeover" not in feed
