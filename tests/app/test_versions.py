"""What is finished is replaced only by what is finished, and no version is lost."""

import threading

import pytest

from core.app.backup import back_up, restore
from core.errors import Conflict, NotFound
from core.types import Question, ResearchQuestion
from core.types.usage import Budget
from tests import researching
from tests.library import ask, stock
from tests.servers.models import Scripted
from tests.team import add_member
from tests.waiting import eventually

OPENED, DESIGNED = "When did the Aldmoor Bridge open?", "Who designed the Aldmoor Bridge?"
WHOLE, REDONE = "It opened in 1932 [1].", "The year was 1932 [1]. Tova Lindqvist designed it [1]."


@pytest.fixture
def app(open_app, model, tmp_path):
    app = open_app(**model.env())
    stock(app, tmp_path)
    model.responder = lambda _: WHOLE
    return app


def turns(app, user=None):
    return app.chat.thread(user or app.accounts.owner(), "t").turns


def asked(app, text, replaces=None):
    ask(app, text, thread_id="t", replaces=replaces)
    return turns(app)[-1].id


def ids(app):
    return [turn.id for turn in turns(app)]


def test_however_a_redo_ends_early_the_thread_and_its_link_stay(app, owner, model, db):
    tova = add_member(app, "tova")
    app.people.share_collection(owner, "default")
    app.start_worker()
    for text in (OPENED, DESIGNED):
        app.chat.ask(tova, Question(text=text, thread_id="t", collection="owner/default"))
    before = [(turn.id, turn.answer) for turn in turns(app, tova)]
    token = app.sharing.share_thread(tova, "t").path.rpartition("/")[2]
    shared = app.sharing.page(token)
    redo = Question(text=OPENED + " Edited.", thread_id="t", replaces=before[0][0])

    def midway(end):
        model.reply(REDONE, hold=threading.Event(), hold_after=7)
        job = app.chat.start(tova, redo)
        eventually(lambda: "[1]" in app.chat.draft(tova, job).text)
        with pytest.raises(Conflict):
            app.chat.restore_version(tova, "t", turns(app, tova)[0].versions[0].id)
        end(job)
        return app.chat.draft(tova, job).result

    def directly(**script):
        model.responder = lambda _: Scripted(REDONE, **script)
        return app.chat.ask(tova, redo)

    def disable(_job):
        app.people.disable(owner, "tova")
        app.people.enable(owner, "tova")

    def over_budget():
        app.usage.set_budget(owner, "default", Budget(tokens=1))
        return list(app.chat.follow(tova, app.chat.start(tova, redo)))[-1]

    for reason, attempt in [
        ("cut off", lambda: directly(cut_off=True)),
        ("stopped", lambda: midway(lambda job: app.chat.stop(tova, job))),
        ("disabled", lambda: midway(disable)),
        ("", lambda: directly(drop_after=5)),
        ("budget", over_budget),
    ]:
        assert "not_replaced" in attempt().notice_codes
        assert [(turn.id, turn.answer) for turn in turns(app, tova)] == before
        assert reason in turns(app, tova)[0].versions[-1].unfinished
        assert app.sharing.page(token) == shared
    assert app.chat.thread(tova, "t").title == OPENED
    stopped = eventually(lambda: (v := turns(app, tova)[0].versions[1]).usage.calls and v)
    assert db.rows("select 1 from model_calls where job_id = %s", stopped.id)
    app.chat.restore_version(tova, "t", stopped.id)
    [fragment] = turns(app, tova)
    assert fragment.answer.notice_codes == ["stopped"]


def test_a_report_that_loses_a_part_or_is_cancelled_does_not_replace_a_whole_one(app, owner, model):
    researching.script(model)
    researching.report(app, thread_id="t")
    [whole] = ids(app)
    replies = iter([Scripted("No.", status=400)])
    researching.script(model, finding=lambda request: next(replies, researching.copied(request)))
    again = app.research.run(owner, ResearchQuestion(text=OPENED, thread_id="t", replaces=whole))
    assert {"incomplete", "not_replaced"} <= set(again.notice_codes)
    assert ids(app) == [whole]

    link = app.sharing.share_thread(owner, "t", whole)
    researching.script(model, finding=Scripted(REDONE, hold=threading.Event()))
    app.start_worker()
    job = app.research.start(owner, ResearchQuestion(text=OPENED, thread_id="t", replaces=whole))
    eventually(lambda: app.chat.draft(owner, job).sources)
    app.chat.stop(owner, job)
    assert (ids(app), app.sharing.links(owner)) == ([whole], [link])


def test_a_failure_gives_way_to_a_fragment_but_not_the_reverse(app, model):
    model.reply("No.", status=400)
    failed = asked(app, OPENED)
    model.reply(REDONE, cut_off=True)
    fragment = asked(app, OPENED, failed)
    model.reply("No.", status=400)
    assert asked(app, OPENED, fragment) == fragment != failed


def test_versions_come_back_with_their_later_turns_and_are_deleted_with_them(app, owner, db):
    first, second = asked(app, OPENED), asked(app, DESIGNED)
    second_again = asked(app, DESIGNED + " Zebra.", second)
    edited = asked(app, "How long is the span?", first)
    [earlier] = turns(app)[0].versions
    assert (ids(app), earlier.id, earlier.later_turns) == ([edited], first, 1)
    assert [turn.id for turn in app.chat.version(owner, "t", first)] == [first, second_again]
    assert app.chat.thread(owner, "t").title == "How long is the span?"
    assert app.chat.threads(owner, "zebra") == []
    assert b"Zebra" not in app.exports.thread(owner, "t", "md").data
    assert b"Zebra" in app.exports.thread(owner, "t", "md", second_again).data
    with pytest.raises(Conflict):
        app.chat.restore_version(owner, "t", second)

    for _ in range(2):
        app.chat.restore_version(owner, "t", first)
        assert (ids(app), app.chat.thread(owner, "t").title) == ([first, second_again], OPENED)
    app.chat.restore_version(owner, "t", second)
    assert ids(app) == [first, second]
    app.chat.rename(owner, "t", "When did")
    app.chat.restore_version(owner, "t", edited)
    assert app.chat.thread(owner, "t").title == "When did"

    with pytest.raises(Conflict):
        app.chat.delete_version(owner, "t", edited)
    with pytest.raises(NotFound):
        app.chat.delete_version(add_member(app, "tova"), "t", first)
    app.chat.delete_version(owner, "t", first)
    assert db.rows("select id::text from turns") == [{"id": edited}]


def test_a_backup_keeps_versions(app, owner, env, open_app, new_database, tmp_path):
    first = asked(app, OPENED)
    second = asked(app, DESIGNED)
    asked(app, "Hello", first)
    back_up(tmp_path / "backup", env)
    elsewhere = {"DATABASE_URL": new_database(), "SOURCEBOOK_HOME": str(tmp_path / "elsewhere")}
    restore(tmp_path / "backup", env | elsewhere)
    restored = open_app(**elsewhere)
    assert turns(restored) == turns(app)
    restored.chat.restore_version(owner, "t", first)
    assert ids(restored) == [first, second]


def test_a_purge_and_a_deletion_reach_earlier_versions(app, owner, model, db):
    first = asked(app, OPENED)
    asked(app, "Hello", first)
    [stays] = app.erasing.documents(owner, ["bridge.md"]).stays
    assert [place.id for place in stays.places] == ["t"]
    app.erasing.purge(owner, ["bridge.md"])
    assert "1932" not in app.chat.version(owner, "t", first)[0].answer.model_dump_json()
    app.erasing.thread(owner, "t")
    assert db.rows("select 1 from turns") == []


def test_search_wants_every_word_in_any_order_and_turn(app, owner):
    asked(app, OPENED), asked(app, "Is it 100% steel?")
    found = ["bridge ALDMOOR", "steel, 1932?", "  ", "100%", "“aldmoor bridge” open", "aldm"]
    missed = ["bridge tunnel", '"bridge aldmoor"', "_", "\\"]
    assert [each for each in found + missed if app.chat.threads(owner, each)] == found


def test_a_cited_document_is_known_to_be_replaced_removed_or_unshared(app, owner, tmp_path):
    sources, tova = ask(app, OPENED).sources[:1], add_member(app, "tova")

    def missing(user=owner):
        return [(m.reason, m.current_id) for m in app.chat.missing_originals(user, sources)]

    assert (missing(), missing(tova)) == ([], [("unshared", None)])
    stock(app, tmp_path, {"bridge.md": "The Aldmoor Bridge opened in 1933."})
    [newer] = app.library.documents(owner, search="bridge.md")
    assert (missing(), missing(tova)) == ([("replaced", newer.id)], [("removed", None)])
    app.erasing.documents(owner, ["bridge.md"])
    assert missing() == [("removed", None)]
