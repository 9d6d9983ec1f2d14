"""Accounts and shared collections. tests/api/test_access.py tries every route and page."""

import pytest

from core.errors import BadInput, Conflict, Forbidden, NotFound
from core.store import jobs, threads
from core.types import Question
from core.web import Fetcher
from tests.servers.base import LoopbackServer, Response
from tests.team import PASSWORD, add_member, cookie_of

OFFICE = "192.0.2.7"
FERRY = "The Skerrow ferry leaves at six.\n\n# Fares\n\n" + "A ticket costs nine crowns. " * 60


@pytest.fixture
def ada(app):
    return add_member(app, "ada")


def waiting_answer(app, user, collection):
    """A job that no worker has taken, and its thread's id."""
    question = app.chat.settled(user, Question(text="When?", collection=collection))
    with app.context.db.transaction() as connection:
        threads.open_thread(connection, user.id, question.thread_id, "T", "documents", collection)
        given = question.model_dump(mode="json")
        jobs.create(connection, user.id, "ask", given, "", question.thread_id)
    return question.thread_id


def test_names_and_passwords_are_checked(app, owner, ada):
    assert (
        app.people.add(owner, " 李雷@Example.org ", PASSWORD, "Li\x00 Lei").name
        == "李雷@example.org"
    )
    assert app.people.account(owner, "李雷@EXAMPLE.org").full_name == "Li Lei"
    for name in ("", "a/b", "a b", ".", "-x", "a\x00", "\ud800", "x" * 65):
        with pytest.raises(BadInput, match="name"):
            app.people.add(owner, name, PASSWORD)
    for name in ("ADA", "owner"):
        with pytest.raises(Conflict):
            app.people.add(owner, name, PASSWORD)
    with pytest.raises(BadInput, match="8 characters"):
        app.people.add(owner, "bo", "short")
    for change in (app.people.disable, app.people.reset):
        with pytest.raises(BadInput, match="owner"):
            change(owner, "owner")
        with pytest.raises(NotFound):
            change(owner, "nobody\x00")


def test_disabling_ends_sessions_tokens_and_jobs_until_enabled(app, owner, ada):
    accounts = app.accounts
    cookie, token = cookie_of(app, "Ada"), accounts.create_token(ada, "script")
    ticket = accounts.sign_in("ada", PASSWORD, None)
    hers, his = waiting_answer(app, ada, "default"), waiting_answer(app, owner, "default")

    app.people.disable(owner, "ada")
    assert accounts.user_for_cookie(cookie) is accounts.user_for_token(token) is None
    assert "disabled" in app.chat.thread(ada, hers).turns[0].answer.error
    assert app.chat.thread(owner, his).running
    with pytest.raises(Forbidden, match="expired"):
        accounts.open_session(ticket)
    for password, reason in ((PASSWORD, "disabled"), ("a guess", "Wrong name or password")):
        with pytest.raises(Forbidden, match=reason):
            accounts.sign_in("ada", password, None)

    app.people.enable(owner, "ada")
    assert accounts.user_for_cookie(cookie) is None
    assert accounts.user_for_token(token) == accounts.user_for_cookie(cookie_of(app, "ada")) == ada


def test_a_change_keeps_one_session_and_a_reset_none(app, owner, ada):
    accounts = app.accounts
    here, elsewhere = cookie_of(app, "ada"), cookie_of(app, "ada")
    with pytest.raises(Forbidden, match="current password"):
        accounts.change_password(ada, "a guess", "her own choice", None, here)
    accounts.change_password(ada, PASSWORD, "her own choice", None, here)
    assert [accounts.user_for_cookie(each) for each in (here, elsewhere)] == [ada, None]
    assert cookie_of(app, "ada", "her own choice")

    generated = app.people.reset(owner, "ada").password
    assert accounts.user_for_cookie(here) is None
    assert cookie_of(app, "ada", generated)
    with pytest.raises(Forbidden):
        cookie_of(app, "ada", "her own choice")


def test_the_owner_changes_a_generated_password_but_not_access_password(app, owner, ada, open_app):
    app.accounts.change_password(owner, app.accounts.prepare(), "his own choice", None)
    assert app.accounts.prepare() is None and cookie_of(app, "", "his own choice")
    fixed = open_app(ACCESS_PASSWORD="from the environment")
    with pytest.raises(Conflict, match="ACCESS_PASSWORD"):
        fixed.accounts.change_password(owner, "from the environment", "something else", None)
    with pytest.raises(Forbidden):
        cookie_of(fixed, "ada", "from the environment")


@pytest.mark.parametrize("typed", ["ada", "adda"])
def test_wrong_passwords_hold_up_only_the_name_that_was_typed(app, ada, typed):
    password, _ = app.accounts.prepare(), add_member(app, "bo")
    for reason in ["Wrong name or password"] * 5 + ["Too many"]:
        with pytest.raises(Forbidden, match=reason):
            app.accounts.sign_in(typed, "a guess", OFFICE)
    assert app.accounts.sign_in("bo", PASSWORD, OFFICE)
    assert app.accounts.sign_in("", password, OFFICE)


def test_a_shared_collection_is_read_by_all_until_it_is_unshared(app, owner, ada, tmp_path):
    library, name = app.library, "ada/default"
    (tmp_path / "ferry.md").write_text(FERRY)
    library.add(ada, [str(tmp_path / "ferry.md")])
    app.people.share_collection(ada, "default")
    listed = [(each.name, each.shared_by) for each in library.collections(owner, team=True)]
    assert listed == [("default", None), (name, "ada")]
    assert library.documents(owner) == []
    [document] = library.documents(owner, name)
    assert library.original(owner, document.id)[2] == FERRY.encode()
    answer = app.chat.ask(owner, Question(text="When does the ferry leave?", collection=name))
    assert "six" in answer.text

    for change in (
        lambda: library.add(owner, [str(tmp_path)], name),
        lambda: library.remove(owner, ["ferry.md"], name),
        lambda: library.delete_collection(owner, name),
        lambda: app.indexing.change_model(owner, name, "another"),
        lambda: app.people.share_collection(owner, name, shared=False),
    ):
        with pytest.raises(Forbidden, match="Only ada"):
            change()

    his, hers = waiting_answer(app, owner, name), waiting_answer(app, ada, name)
    app.people.share_collection(ada, "default", shared=False)
    assert "no longer shared" in app.chat.thread(owner, his).turns[0].answer.error
    assert app.chat.thread(ada, hers).running
    for read in (
        lambda: library.search(owner, "ferry", name),
        lambda: library.text(owner, "ferry.md", name),
        lambda: library.original(owner, document.id),
        lambda: app.chat.ask(owner, Question(text="And the fare?", thread_id=answer.thread_id)),
    ):
        with pytest.raises(NotFound):
            read()
    assert app.chat.thread(owner, answer.thread_id).turns[0].answer.sources == answer.sources
    material = app.explaining.from_thread(owner, answer.thread_id)
    assert "Only the stored passages" in material.notices[0]


def test_a_bare_name_is_ones_own_and_ones_own_name_wins(app, owner, ada):
    library = app.library
    library.create_collection(owner, "older")
    app.context.db.run("update collections set name = 'ada/notes' where name = 'older'")
    for name in ("notes", "reports", "diary"):
        library.create_collection(ada, name)
        app.people.share_collection(ada, name, shared=name != "diary")
    assert library.readable(owner, "ada/notes").owner_id == owner.id
    names = [each.name for each in library.collections(owner, team=True)]
    assert names == ["default", "ada/notes", "ada/reports"]
    with pytest.raises(NotFound, match="'ada/reports'"):
        library.readable(owner, "reports")
    with pytest.raises(NotFound, match=r"named 'diary'\.$"):
        library.readable(owner, "diary")
    with pytest.raises(Conflict):
        library.create_collection(owner, "ada/reports")


def test_a_member_names_no_model_and_sees_no_setting(app, ada, tmp_path):
    for refused in (
        lambda: app.indexing.change_model(ada, "default", str(tmp_path)),
        lambda: app.setup.fields(ada),
        lambda: app.setup.save(ada, {"WEB_SEARCH": "duckduckgo"}),
        lambda: app.setup.test(ada, "model", {}),
        lambda: app.setup.doctor(ada),
        lambda: app.setup.use_found_key(ada, "openai"),
        lambda: app.profile.overview(ada),
    ):
        with pytest.raises(Forbidden, match="Only the owner"):
            refused()


def test_a_cached_page_is_only_its_readers():
    class Site(LoopbackServer):
        def handle(self, request):
            return Response("The ferry leaves at six.")

    with Site() as site:
        fetcher = Fetcher(["127.0.0.1"])
        for user_id in ("ada", "ada", "bo"):
            fetcher.for_user(user_id).download(f"{site.url}/times")
        assert [request.path for request in site.requests].count("/times") == 2
