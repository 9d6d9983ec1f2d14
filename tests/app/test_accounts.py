import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from core.errors import BadInput, Conflict, Forbidden, NotFound

HERE = "127.0.0.1"


def cookie_for(app, password):
    return app.accounts.open_session(app.accounts.sign_in("owner", password, HERE))


def refusal(app, password="wrong", address=HERE, name="owner"):
    with pytest.raises(Forbidden) as refused:
        app.accounts.sign_in(name, password, address)
    return str(refused.value)


def test_the_generated_password_and_a_session_survive_a_restart(open_app, env, db):
    first = open_app()
    password = first.accounts.prepare()
    cookie = cookie_for(first, password)
    second = open_app()
    assert second.accounts.prepare() == password
    assert second.accounts.cookie_name == first.accounts.cookie_name
    assert second.accounts.user_for_cookie(cookie).is_owner
    assert password not in str(db.rows("select * from users") + db.rows("select * from settings"))
    if os.name == "posix":
        assert Path(env["SOURCEBOOK_HOME"], "password").stat().st_mode & 0o777 == 0o600


def test_starts_at_once_agree_on_one_password(open_app):
    apps = [open_app() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        (password,) = set(pool.map(lambda app: app.accounts.prepare(), apps))
    assert cookie_for(apps[0], password)


def test_losing_the_home_keeps_the_password_and_sessions(app, open_app, tmp_path):
    password = app.accounts.prepare()
    cookie = cookie_for(app, password)
    moved = open_app(SOURCEBOOK_HOME=str(tmp_path))
    assert moved.accounts.prepare() is None
    assert moved.accounts.user_for_cookie(cookie)
    assert cookie_for(moved, password)


def test_access_password_wins_and_changing_it_ends_sessions(open_app):
    def start(**env):
        app = open_app(**env)
        app.accounts.prepare()
        return app

    generated = open_app().accounts.prepare()
    first = start(ACCESS_PASSWORD="first one")
    assert "Wrong" in refusal(first, generated)
    cookie = cookie_for(first, "first one")
    assert start(ACCESS_PASSWORD="first one").accounts.user_for_cookie(cookie)
    assert not start(ACCESS_PASSWORD="second one").accounts.user_for_cookie(cookie)
    with pytest.raises(Conflict, match="ACCESS_PASSWORD"):
        first.accounts.set_password(first.accounts.owner())
    unset = start()
    assert "Wrong" in refusal(unset, "second one")
    assert cookie_for(unset, generated)


def test_a_chosen_password_of_any_length_replaces_the_generated_one(app, owner, env):
    cookie = cookie_for(app, app.accounts.prepare())
    with pytest.raises(BadInput):
        app.accounts.set_password(owner, "short")
    long = "pässwörd " * 20
    app.accounts.set_password(owner, long)
    assert app.accounts.user_for_cookie(cookie) is None
    assert app.accounts.prepare() is None
    assert not Path(env["SOURCEBOOK_HOME"], "password").exists()
    assert "Wrong" in refusal(app, long[:-1])
    assert cookie_for(app, long)


def test_tickets_work_once_and_expire_as_sessions_do(app, db):
    password = app.accounts.prepare()
    spent, stale = (app.accounts.sign_in("", password, None) for _ in range(2))
    cookie = app.accounts.open_session(spent)
    with pytest.raises(Forbidden):
        app.accounts.open_session(spent)
    db.run("update sign_in_tickets set expires_at = now()")
    db.run("update sessions set expires_at = now()")
    assert app.accounts.user_for_cookie(cookie) is None
    with pytest.raises(Forbidden):
        app.accounts.open_session(stale)


def test_only_a_cookie_signed_with_our_secret_counts(app, open_app):
    cookie = cookie_for(app, app.accounts.prepare())
    for value in (None, "", cookie.partition(".")[0], "x" + cookie, "é.é", "\x00."):
        assert app.accounts.user_for_cookie(value) is None
    assert open_app(COOKIE_SECRET="another").accounts.user_for_cookie(cookie) is None


def test_two_installations_use_different_cookies(app, open_app, new_database):
    assert open_app(DATABASE_URL=new_database()).accounts.cookie_name != app.accounts.cookie_name


def test_parallel_guesses_get_five_attempts(app):
    app.accounts.prepare()
    with ThreadPoolExecutor(20) as pool:
        messages = list(pool.map(lambda n: refusal(app, name="owner" * (n % 2)), range(20)))
    assert sum("Wrong" in message for message in messages) == 5


def test_the_wait_is_bounded_and_spares_other_addresses(app, db):
    password = app.accounts.prepare()
    refusal(app, address="2001:db8::1")
    db.run("update sign_in_attempts set attempts = 100000")
    assert "Wrong" in refusal(app, address="2001:db8::2")
    assert "Too many" in refusal(app, password, address="2001:db8::3")
    assert app.accounts.sign_in("owner", password, HERE)
    db.run("update sign_in_attempts set next_at = next_at - interval '5 minutes'")
    assert app.accounts.sign_in("owner", password, "2001:db8::3")
    assert db.rows("select * from sign_in_attempts") == []


def test_an_unknown_name_is_refused_even_with_the_password(app):
    assert refusal(app, app.accounts.prepare(), name="some\x00one") == refusal(app)


def test_tokens_are_hashed_named_and_revocable(app, owner, db):
    token = app.accounts.create_token(owner, "laptop")
    assert app.accounts.user_for_token(token) == owner
    assert token not in str(db.rows("select * from api_tokens"))
    assert [each.name for each in app.accounts.tokens(owner)] == ["laptop"]
    with pytest.raises(Conflict):
        app.accounts.create_token(owner, "laptop")
    with pytest.raises(BadInput):
        app.accounts.create_token(owner, " ")
    app.accounts.revoke_token(owner, "laptop")
    assert app.accounts.user_for_token(token) is None
    with pytest.raises(NotFound):
        app.accounts.revoke_token(owner, "laptop")
