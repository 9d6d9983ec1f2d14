"""Chosen documents, attached files and web filters stay with their thread."""

import pytest

from core.app.completions import as_message
from core.errors import LimitGone, NotFound, Unreadable
from core.types import DocumentFilter, Question, ResearchQuestion, WebFilters
from core.types.limits import Choices, Limits
from tests.data import team
from tests.data.reading import traces
from tests.library import FERRY, ask, stock
from tests.team import add_member

OPENED = "When did the Aldmoor Bridge open?"


def read(answer):
    return {source.name for source in answer.sources}


def test_a_follow_up_keeps_what_it_does_not_name(open_app, tavily, tmp_path):
    app = open_app(**tavily.env())
    owner, week = app.accounts.owner(), WebFilters(domains=["ferry.example"], recency="week")
    stock(app, tmp_path)
    ask(app, "hello", thread_id="t", documents=["ferry.md"], web=week)
    kept = ask(app, OPENED, thread_id="t")
    assert "bridge.md" not in read(kept)
    assert "Note: Limited to ferry.md." in as_message(kept)

    on_the_web = ask(app, OPENED, thread_id="t", scope="web")
    assert tavily.requests[-1].json["include_domains"] == ["ferry.example"]
    assert on_the_web.limited_to() == "Limited to web pages from ferry.example, of the past week."
    assert app.chat.thread(owner, "t").limits == Limits(documents=["ferry.md"], web=week)

    by_title = DocumentFilter(title="aldmoor")
    assert read(ask(app, OPENED, thread_id="t", scope="documents", filter=by_title)) == {
        "bridge.md"
    }
    assert "with “aldmoor” in the title" in ask(app, "hello", thread_id="t").limited_to()
    assert ask(app, "hello", thread_id="t", documents=[]).limited_to() == ""
    assert app.chat.thread(owner, "t").limits == Limits(web=week)

    app.library.create_collection(owner, "other")
    ask(app, "hello", thread_id="t", documents=["ferry.md"])
    assert ask(app, "hello", thread_id="t", collection="other").documents == []


def test_attached_files_join_the_limit(app, owner):
    app.start_worker()
    team.upload(app, owner, [("ferry.md", FERRY.encode())])

    def attach(files):
        job = app.library.upload(owner, files)
        return job, ask(app, "hello", thread_id="t", attachments=job)

    assert attach([("a.txt", b"The kiln is blue.")])[1].documents == ["a.txt"]
    job, failed = attach([("b.txt", b"The mill is red."), ("c.bin", bytes(range(256)))])
    assert (failed.status, failed.documents) == ("failed", ["a.txt", "b.txt"])
    follow_up = ask(app, "When does the Skerrow ferry leave?", thread_id="t")
    assert (follow_up.status, follow_up.documents) == ("declined", ["a.txt", "b.txt"])

    app.context.db.run("delete from uploads")
    with pytest.raises(Unreadable, match="Attach them again"):
        app.research.plan(owner, ResearchQuestion(text=OPENED, attachments=job))


def test_a_draft_is_its_owners_and_no_thread_until_it_is_asked(app, owner, tmp_path):
    stock(app, tmp_path)
    chosen = Choices(scope="documents", collection="default", limits=Limits(documents=["ferry.md"]))
    app.chat.choose(owner, "t", chosen)
    ada = add_member(app, "ada")
    assert (app.chat.threads(owner), app.chat.choices(ada, "t")) == ([], None)
    for refused in (lambda: app.chat.thread(owner, "t"), lambda: app.chat.choose(ada, "t", chosen)):
        with pytest.raises(NotFound):
            refused()
    assert ask(app, "hello", thread_id="t").documents == ["ferry.md"]
    assert [(each.title, each.kind) for each in app.chat.threads(owner)] == [("hello", "chat")]


@pytest.mark.parametrize("how", ["at once", "later", "with its collection"])
def test_a_removed_document_is_never_a_search_of_all_and_a_purge_takes_its_name(
    app, owner, tmp_path, how
):
    stock(app, tmp_path / "in", {team.SECRET: team.LIGHTHOUSE, "ferry.md": FERRY}, "coast")
    app.people.share_collection(owner, "coast")
    ada, limits = add_member(app, "ada"), Limits(documents=[team.SECRET])
    place = {"collection": "owner/coast", "scope": "documents"}
    app.chat.ask(ada, Question(text="hello", thread_id="t", **place, **dict(limits)))
    app.chat.choose(owner, "draft", Choices(**place, limits=limits))
    follow_up = Question(text="When does the ferry leave?", thread_id="t")

    if how == "with its collection":
        app.erasing.collection(owner, "coast", purge=True)
        stock(app, tmp_path / "again", {"ferry.md": FERRY}, "coast")
        app.people.share_collection(owner, "coast")
    else:
        erased = app.erasing.documents(owner, [team.SECRET], "coast", purge=how == "at once")
    if how == "later":
        assert [(left.name, left.others) for left in erased.stays] == [(team.SECRET, 1)]
        with pytest.raises(LimitGone, match=f"limited to {team.SECRET}, which has been removed"):
            app.chat.ask(ada, follow_up)
        app.erasing.purge(owner, everything=True)

    assert {place for place in traces(app, ["quillwort"]) if "sourcebook." in place} == set()
    assert app.erasing.leftovers(ada) == []
    with pytest.raises(LimitGone, match="a purged document"):
        app.chat.ask(ada, follow_up)
    assert app.chat.settled(ada, follow_up.model_copy(update={"documents": []})).documents == []
