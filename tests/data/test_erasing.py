"""Canary words: after a deletion, no column of either schema and no file of the home has them."""

import json
import threading
from contextlib import closing

import pytest

from core.app import App, deletion, with_references
from core.cli import run
from core.engine.citations.markers import find_markers
from core.engine.walk import tables as ask_tables
from core.errors import BadInput, Forbidden, NotFound
from core.evals.evaluation import Evaluation
from core.types import Question
from core.types.digests import DigestRequest
from core.types.evaluation import RunRequest
from tests.conftest import CACHE
from tests.data import team
from tests.data.reading import every_row, traces
from tests.data.team import CANARIES, LIGHTHOUSE, LIT, SECRET
from tests.documents.making import zipped
from tests.library import BRIDGE, ask, found, stock
from tests.servers.models import ModelServer
from tests.servers.storage import error
from tests.waiting import eventually

PRIVATE = "Owner's private title"


@pytest.fixture(scope="module")
def settled(tmp_path_factory, new_database, migrated_template):
    """A database whose server stopped in mid-answer, with every checkpoint still there."""
    url = new_database(migrated_template)
    env = {"SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")), "DATABASE_URL": url, **CACHE}
    with pytest.MonkeyPatch.context() as patch, ModelServer() as model:
        patch.setattr("core.jobs.worker.Worker.forget_ended_jobs", lambda _: None)
        with closing(App.open(env | model.env())) as app:
            _, ada = team.settle_in(app, model)
            question = Question(text=LIT, thread_id="running", collection="coast")
            team.held_midway(app, model, ada, question)
    with closing(App.open(env)) as app:
        [row] = app.context.db.rows(
            """select current_database() as name, count(pg_terminate_backend(pid))
            from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"""
        )
    return row["name"]


@pytest.fixture
def stopped(settled, new_database, tmp_path):
    """A copy of it, with no worker."""
    env = {"SOURCEBOOK_HOME": str(tmp_path), "DATABASE_URL": new_database(settled), **CACHE}
    with closing(App.open(env)) as app:
        ada = app.accounts.user_named("ada")
        app.library.search(ada, "lighthouse", "coast")
        yield app, app.accounts.owner(), ada


def tables(places):
    return {place.removeprefix("sourcebook.").partition("/")[0] for place in places}


def assert_sound(app, user, thread_id):
    """Every pointer of the answer leads somewhere, and it can be exported."""
    answer = app.chat.thread(user, thread_id).turns[0].answer
    passages = {source.n: source.passages for source in answer.sources}
    assert {marker.n for marker in find_markers(answer.text)} <= set(passages)
    for claim in answer.claims:
        assert claim.text.rstrip(".") in answer.text[claim.start : claim.end]
        assert all(passages[ref.n][ref.index] for ref in (*claim.passages, *claim.spans))
    assert with_references(answer).startswith(answer.text)
    assert "Purged after a document was removed" in answer.notices[-1]
    return answer


def test_a_removed_document_stays_only_where_the_reply_says_until_it_is_purged(stopped):
    app, owner, ada = stopped
    assert tables(traces(app, CANARIES)) >= {
        *("documents", "passages", "original_parts", "uploads", "job_events", "eval_results"),
        *("sourcebook_steps.operation_outputs", "indexes"),
    }

    erased = app.library.remove(ada, [SECRET], "coast")

    [left] = erased.stays
    assert [(place.kind, place.title) for place in left.places if place.kind != "thread"] == [
        ("digest", LIT),
        ("explainer", app.chat.thread(ada, "both").title),
        ("test case", team.BOTH),
        ("test case", LIT),
    ]
    assert {p.id for p in left.places if p.kind == "thread"} == {"both", "report", "table", "check"}
    assert (left.name, left.others, erased.purged) == (SECRET, 1, [])
    assert PRIVATE not in erased.model_dump_json()
    holders = {"turns", "explainers", "digest_runs", "eval_cases", "eval_results"}
    assert tables(traces(app, CANARIES)) == holders
    assert not any(row.get("passages") for row in transcripts(app, ada) if SECRET in str(row))
    [failed] = app.chat.thread(ada, "running").turns
    assert failed.answer.error == deletion.REMOVED_MEANWHILE
    assert app.erasing.leftovers(ada) == [left]

    purged = app.erasing.purge(ada, [SECRET])

    assert (purged.purged, purged.stays, app.erasing.leftovers(owner)) == ([left], [], [])
    assert traces(app, CANARIES) == set()
    both = assert_sound(app, ada, "both")
    assert [claim.text for claim in both.claims] == ["The Aldmoor Bridge opened in 1932."]
    assert both.text.startswith("## Aldmoor Bridge")
    assert [row.document for row in assert_sound(app, ada, "table").table] == ["bridge.md"]
    assert_sound(app, ada, "report")
    check = assert_sound(app, ada, "check")
    assert check.text.startswith("The lighthouse was first lit in 1871. The Skerrow ferry")
    assert (check.claims[0].verdict, check.claims[0].evidence) == ("unchecked", None)
    assert "leaves the harbour at six" in check.claims[1].evidence
    assert_sound(app, owner, "borrowed")
    [link] = app.sharing.links(ada)
    assert b"opened in 1932" in app.sharing.page(link.path.rpartition("/")[2])
    [digest] = app.digests.listing(ada)
    feed = app.digests.feed(digest.feed_path.rpartition("/")[2])
    assert b"opened in 1932" in feed and b"1871" not in feed
    for format in ("md", "html", "csv", "table"):
        assert app.exports.thread(ada, "table", format).data
    assert [case.facts for case in Evaluation(app).cases.list(ada, "coast")] == [["Tova"]]
    assert [hit.name for hit in app.library.search(ada, "bridge", "coast")] == ["bridge.md"]


def transcripts(app, user):
    [evaluated] = Evaluation(app).history(user)
    return json.loads(Evaluation(app).export(user, evaluated.run_id, "json").data)["results"]


def test_a_teammate_purges_only_their_own_copy(stopped):
    app, owner, ada = stopped
    with pytest.raises(NotFound):
        app.erasing.purge(owner, [SECRET])
    app.library.remove(ada, [SECRET], "coast")
    [left] = app.erasing.purge(owner, everything=True).purged
    assert ([place.title for place in left.places], left.others) == ([PRIVATE], 0)
    deletion.finish_erasing(app.context)
    [left] = app.erasing.leftovers(ada)
    assert (len(left.places), left.others) == (8, 0)


def test_a_deleted_collection_can_still_be_purged_from_teammates(stopped):
    app, _, ada = stopped
    assert app.library.delete_collection(ada, "coast").stays
    app.erasing.purge(ada, everything=True)
    assert traces(app, [*CANARIES, "lindqvist"]) == set()


@pytest.mark.parametrize("at_once", [True, False])
def test_a_deleted_user_leaves_nothing_after_a_purge(stopped, at_once):
    app, owner, ada = stopped
    with pytest.raises(Forbidden):
        app.erasing.user(ada, "ada")
    with pytest.raises(BadInput):
        app.erasing.user(owner, "owner")
    erased = app.erasing.user(owner, "ada", purge=at_once)
    if not at_once:
        assert SECRET in [each.name for each in erased.stays]
        assert tables(traces(app, CANARIES)) == {"turns"}
        app.erasing.purge(owner, everything=True)
    assert traces(app, [*CANARIES, ada.id, "fictional", "lindqvist"]) == set()
    assert not list((app.settings().sourcebook_home / "indexes").iterdir())
    assert found(app, "ferry")[0] == "ferry.md"


def test_a_deleted_thread_takes_its_jobs_and_offers_what_was_made_from_it(stopped):
    app, owner, ada = stopped
    question = ["lit, and when"]
    assert tables(traces(app, question)) >= {"jobs", "sourcebook_steps.operation_outputs"}
    [left] = app.chat.delete(ada, "both").stays
    assert [place.kind for place in left.places] == ["explainer", "test case"]
    assert tables(traces(app, question)) == {"explainers", "eval_cases", "eval_results"}
    assert app.sharing.links(ada) == []
    with pytest.raises(NotFound):
        app.erasing.purge(owner, threads=["both"])
    app.erasing.purge(ada, threads=["both"])
    assert traces(app, question) == set()


@pytest.mark.parametrize("what", ["document", "thread", "user"])
def test_a_job_in_mid_answer_saves_nothing_afterwards(open_app, model, storage, what):
    app = open_app(**model.env(), **storage.env())
    app.start_worker()
    owner = app.accounts.owner()
    ada = app.people.add(owner, "ada", team.PASSWORDS["ada"])
    team.upload(app, ada, [("coast.zip", zipped({SECRET: LIGHTHOUSE}))])
    job, release = team.held_midway(app, model, ada, Question(text=LIT, thread_id="t"))
    assert "storage" in tables(traces(app, CANARIES, storage))

    if what == "document":
        app.library.remove(ada, app.library.names(ada))
        assert list(app.chat.follow(ada, job))[-1].error == deletion.REMOVED_MEANWHILE
    elif what == "thread":
        app.chat.delete(ada, "t")
    else:
        app.erasing.user(owner, "ada")
    release.set()
    eventually(lambda: not app.context.worker._held)

    left = tables(traces(app, CANARIES, storage))
    document = {"documents", "passages", "uploads", "storage", "indexes"}
    assert left == (document if what == "thread" else set())
    assert what == "thread" or not storage.objects
    assert every_row(app.context.db)["sourcebook_steps.operation_outputs"] == []


def test_a_running_evaluation_loses_its_copies(stopped):
    app, _, ada = stopped

    def remove_midway(task, done, total):
        if task == "Running cases" and app.library.count(ada, "coast") == 2:
            app.library.remove(ada, [SECRET], "coast", purge=True)

    evaluated = Evaluation(app).run(
        ada, RunRequest(suite="retrieval", collection="coast"), remove_midway
    )
    assert evaluated.error == deletion.REMOVED_MEANWHILE
    assert traces(app, CANARIES) == set()


def test_an_answer_saved_after_the_purge_is_purged_by_the_upkeep(app, owner, tmp_path):
    stock(app, tmp_path / "files", {SECRET: LIGHTHOUSE})

    def remove_once_found(event):
        if event.type == "sources":
            app.library.remove(owner, [SECRET], purge=True)

    assert (
        "Ozymund" in app.chat.ask(owner, Question(text=LIT, thread_id="t"), remove_once_found).text
    )
    deletion.finish_erasing(app.context)
    assert traces(app, CANARIES) == set()
    answer = assert_sound(app, owner, "t")
    assert (answer.claims, answer.sources) == ([], [])


def test_an_earlier_version_goes_only_by_name_or_with_its_document(app, owner, tmp_path):
    stock(app, tmp_path / "files", {"a.md": LIGHTHOUSE})
    ask(app, LIT)
    stock(app, tmp_path / "files", {"a.md": BRIDGE})
    [left] = app.erasing.purge(owner, everything=True).stays
    assert (left.name, left.replaced) == ("a.md", True)
    assert app.library.remove(owner, ["a.md"], purge=True).purged
    assert traces(app, CANARIES) == set()


def test_what_cannot_go_at_once_is_reported_and_goes_later(
    open_app, storage, tmp_path, monkeypatch
):
    app = open_app(**storage.env())
    stock(app, tmp_path / "files", {SECRET: LIGHTHOUSE, "bridge.md": BRIDGE})
    monkeypatch.setattr(deletion, "_REBUILT_BY_A_COMMAND", 0)
    storage.failures["DELETE"] = error(500, "internal", "Storage is away")
    notices = app.library.remove(app.accounts.owner(), [SECRET]).notices
    assert ("Storage still holds 1 original" in notices[0], "index" in notices[1]) == (True, True)
    assert tables(traces(app, CANARIES, storage)) == {"storage", "indexes"}
    assert found(app, "lighthouse") == ["bridge.md"]
    assert len(app.erasing.purge(app.accounts.owner(), everything=True).notices) == 1
    assert traces(app, CANARIES, storage) == set()
    assert found(app, "bridge") == ["bridge.md"]


def test_the_commands_say_what_stays(app, env, tmp_path, monkeypatch, capsys):
    def command(*arguments):
        return run(list(arguments)), capsys.readouterr().out

    for name, value in env.items():
        monkeypatch.setenv(name, value)
    stock(app, tmp_path / "files", {SECRET: LIGHTHOUSE})
    ask(app, LIT)
    assert f"What stays:\n  {SECRET}: thread “{LIT}”" in command("remove", SECRET)[1]
    assert json.loads(command("purge", "--json")[1])["stays"][0]["name"] == SECRET
    assert command("purge", "typo.md")[0] == 1
    assert command("purge", SECRET)[1].startswith("Purged:")
    assert command("purge") == (0, "Nothing is left to purge.\n")


def test_a_removed_document_is_purged_with_all_though_its_name_is_in_use_again(
    app, owner, tmp_path
):
    stock(app, tmp_path / "files", {"a.md": LIGHTHOUSE})
    ask(app, LIT)
    app.library.remove(owner, ["a.md"])
    stock(app, tmp_path / "files", {"a.md": BRIDGE})
    assert app.erasing.purge(owner, everything=True).stays == []
    assert traces(app, CANARIES) == set()
    assert found(app, "bridge") == ["a.md"]


def test_an_answer_outlives_a_near_miss_unless_it_is_purged_and_a_replaced_source(
    app, tmp_path, monkeypatch
):
    searched, release = threading.Semaphore(0), threading.Semaphore(0)
    look = ask_tables.look_at_tables

    def held_after_the_search(*given):
        searched.release()
        release.acquire(timeout=60)
        return look(*given)

    # Only a search for quotations keeps what it passed over, and there no model can hold the job.
    monkeypatch.setattr(ask_tables, "look_at_tables", held_after_the_search)
    app.start_worker()
    owner, folder = app.accounts.owner(), tmp_path / "files"
    for purge, status in ((False, "answered"), (True, "failed")):
        stock(app, folder, {SECRET: LIGHTHOUSE, "bread.md": "Knead the snorfle dough twice."})
        job = app.chat.start(owner, Question(text=LIT))
        assert searched.acquire(timeout=60)
        assert "sourcebook_steps.operation_outputs" in tables(traces(app, ["snorfle"]))
        stock(app, folder, {SECRET: f"{LIGHTHOUSE}It is white."})
        app.library.remove(owner, ["bread.md"], purge=purge)
        release.release()
        assert list(app.chat.follow(owner, job))[-1].status == status
        deletion.finish_erasing(app.context)
        assert traces(app, ["snorfle"]) == set()


def test_a_digest_says_that_its_run_lost_a_document(open_app, model, tmp_path):
    app = open_app(**model.env())
    app.start_worker()
    owner = app.accounts.owner()
    stock(app, tmp_path / "files", {SECRET: LIGHTHOUSE})
    digest = app.digests.create(owner, DigestRequest(question=LIT))
    model.reply("It was lit in 1871 [1].", hold=(release := threading.Event()))
    app.digests.start(owner, digest.id)
    eventually(lambda: model.calls)
    app.library.remove(owner, [SECRET])
    release.set()
    [made] = app.digests.history(owner, digest.id).runs
    assert made.answer.error == deletion.REMOVED_MEANWHILE
