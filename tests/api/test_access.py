"""Every route and page of access_table.py: as nobody, as another user, and as the holder."""

import re
from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pytest
import streamlit as st
from fastapi.routing import iter_route_contexts
from streamlit.testing.v1 import AppTest

from core.api import create_api
from core.app import set_running_app
from core.config import ROOT
from core.types import User
from core.ui.profile.visitor import VISITOR_PAGE
from tests import team
from tests.api.access_objects import make_objects, rows_of, tidied
from tests.api.access_table import OTHER_GUARDED, PAGES, ROUTES
from tests.api.conftest import PASSWORD


@dataclass
class Person:
    user: User
    client: httpx.Client
    cookie: str
    secret: str
    names: dict


@pytest.fixture(scope="module")
def people(server, served_app, api_model, tmp_path_factory):
    app, owner = served_app, served_app.accounts.owner()
    shared = {"spare": "spare", "no_folder": str(tmp_path_factory.mktemp("data") / "none")}
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(api_model, "responder", lambda _: "The ferry leaves at six [1].")
        set_running_app(app)
        stack.callback(set_running_app, None)
        stack.enter_context(tidied(app, owner))
        team.add_member(app, "spare")
        made = {}
        for role, user, password, secret in (
            ("owner", owner, PASSWORD, "zebrafinch"),
            ("member", team.add_member(app, "imogen"), team.PASSWORD, "quillwort"),
        ):
            headers = {"Authorization": f"Bearer {app.accounts.create_token(user, 'access')}"}
            client = httpx.Client(base_url=server.url, headers=headers, timeout=90, trust_env=False)
            names = make_objects(app, user, stack.enter_context(client), secret) | shared
            made[role] = Person(
                user, client, team.cookie_of(app, user.name, password), secret, names
            )
        yield made


def filled(value, names):
    if isinstance(value, dict):
        return {key: filled(each, names) for key, each in value.items()}
    return value.format(**names) if isinstance(value, str) else value


def send(client, row, names):
    method, path = row.route.split()
    path = re.sub(r":\w+\}", "}", path).format(**names | filled(row.path, names))
    return client.request(method, path, **filled(row.sends, names))


def faults(client, rows, holder, column):
    """Where the replies differ from the table's column."""
    found = []
    for row in rows:
        reply = send(client, row, holder.names)
        shown = holder.secret in (reply.text + str(reply.headers)).lower()
        if reply.status_code != getattr(row, column):
            found.append(f"{row.route} {row.sends}: {reply.status_code} {reply.text[:200]}")
        elif shown if column != "holder" else row.shows and not shown:
            found.append(
                f"{row.route} {row.sends}: the secret is {'shown' if shown else 'missing'}"
            )
    return found


def test_no_route_or_page_is_missing_from_the_table(served_app):
    routes = iter_route_contexts([*create_api(served_app).routes, VISITOR_PAGE])
    served = {f"{method} {route.path}" for route in routes for method in route.methods}
    assert served == {row.route for row in ROUTES}
    assert {file.stem for file in (ROOT / "pages").glob("*.py")} == {visit.page for visit in PAGES}


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer sb_unknown", "Basic b3duZXI6"])
def test_nobody_gets_only_what_is_open(people, served_app, stranger, authorization):
    holder, stranger.headers["Authorization"] = people["owner"], authorization
    before = rows_of(served_app.context.db, holder.user)
    assert faults(stranger, ROUTES, holder, "nobody") == []
    for route in OTHER_GUARDED:
        assert stranger.request(*route.split()).json()["error"]["code"] == "unauthorized", route
    assert rows_of(served_app.context.db, holder.user) == before


@pytest.fixture(scope="module")
def look(people):
    """Runs Home.py for a page, and returns all that it sent for the main area and the sidebar."""

    def clickable(*, data, **_):
        st.html(data["html"])
        return {}

    def look(cookie, visit, names):
        patch.setattr("core.ui.shell.session.session_cookie", lambda: cookie)
        site.switch_page(f"{ROOT}/pages/{visit.page}.py")
        site.query_params = filled(visit.query, names)
        assert not site.run().exception, visit
        return [
            " ".join(str(getattr(node, "proto", "")) for node in part)
            for part in (site.main, site.sidebar)
        ]

    # Beside a pages/ folder, AppTest would run a page's file in Home.py's place.
    script = f"import runpy; runpy.run_path({str(ROOT / 'Home.py')!r})"
    site = AppTest.from_string(script, default_timeout=60)
    with pytest.MonkeyPatch.context() as patch:
        # AppTest has no browser for our scripts, and no cookies.
        patch.setattr("core.ui.shell.widgets._clickable", clickable)
        patch.setattr("core.ui.shell.frame._page_script", lambda **_: None)
        patch.setattr("core.ui.shell.session.session_cookie", lambda: None)
        site.run()
        yield look


@pytest.mark.parametrize("visit", PAGES, ids=lambda visit: "-".join([visit.page, *visit.query]))
def test_a_page_shows_only_what_is_the_visitors(people, look, visit):
    owner, member = people["owner"], people["member"]
    main, sidebar = look(None, visit, owner.names)
    assert "Sign in" in main and owner.secret not in main and "Sign out" not in sidebar

    # One page state serves all of these, as if each user had signed in where the last left off.
    main, sidebar = look(owner.cookie, visit, owner.names)
    assert owner.secret in sidebar and (owner.secret in main or not visit.shows)
    assert visit.for_owner in main
    main, sidebar = look(member.cookie, visit, owner.names)
    assert member.secret in sidebar and owner.secret not in main + sidebar
    assert not visit.for_owner or visit.for_owner not in main
    assert member.secret not in "".join(look(owner.cookie, visit, member.names))


@pytest.mark.parametrize(("holder", "other"), [("owner", "member"), ("member", "owner")])
def test_another_user_sees_and_changes_nothing(people, served_app, holder, other):
    holder, other, db = people[holder], people[other], served_app.context.db
    rows = [row for row in ROUTES if not (row.owner_only and other.user.is_owner)]
    before = rows_of(db, holder.user), served_app.people.listing(people["owner"].user)
    assert faults(other.client, rows, holder, "other") == []
    assert (rows_of(db, holder.user), served_app.people.listing(people["owner"].user)) == before


def test_a_disabled_user_is_nobody_and_their_addresses_are_dead(people, served_app, stranger):
    owner, member = people["owner"].user, people["member"]
    addresses = [f"/shared/{member.names['token']}", f"/feeds/{member.names['feed_token']}"]
    for switch, statuses in (
        (served_app.people.disable, [401, 404, 404]),
        (served_app.people.enable, [200, 200, 200]),
    ):
        switch(owner, "imogen")
        replies = [member.client.get("/api/threads"), *map(stranger.get, addresses)]
        assert [reply.status_code for reply in replies] == statuses
    member.cookie = team.cookie_of(served_app, "imogen")


def test_the_holder_can_do_all_of_it(people):
    """Last, since it deletes. Without it, a 404 above might only mean a mistake in the table."""
    holder = people["owner"]
    assert faults(holder.client, ROUTES, holder, "holder") == []
