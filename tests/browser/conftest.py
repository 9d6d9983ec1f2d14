"""One browser for all. A module gets a real server of its own, or shares `site_with_a_model`."""

import threading
from contextlib import closing
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from core.app import App
from tests.browser.driver import PASSWORD, Visitor, launch
from tests.browser.writer import Writer
from tests.servers.sourcebook import Served
from tests.servers.web import TavilyServer

CLIPBOARD = ["clipboard-read", "clipboard-write"]


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def more_env():
    """A module overrides this to configure its server."""
    return {}


def served(new_database, tmp_path_factory, more_env):
    env = {
        "SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")),
        "DATABASE_URL": new_database(),
        "ACCESS_PASSWORD": PASSWORD,
    }
    return Served(env | more_env)


@pytest.fixture(scope="module")
def site(new_database, tmp_path_factory, more_env):
    with served(new_database, tmp_path_factory, more_env) as server:
        yield server


@pytest.fixture(scope="package")
def writer():
    with Writer() as server:
        yield server


@pytest.fixture(scope="package")
def harbour_web():
    with TavilyServer() as server:
        server.add("https://ferry.example/times", "Timetable", "The Skerrow ferry leaves at six.")
        server.add(
            "https://www.harbour.example/",
            "Harbour <b>news</b> :red[today]",
            "The Skerrow ferry leaves from pier two and costs $5, or $9 return.",
        )
        yield server


@pytest.fixture(scope="package")
def site_with_a_model(new_database, tmp_path_factory, writer, harbour_web):
    """Modules that make this their `site` share it, and must not count on each other's data."""
    env = writer.env() | harbour_web.env() | {"LLM_MODEL_STRONG": "strong-model"}
    with served(new_database, tmp_path_factory, env) as server:
        yield server


@pytest.fixture
def hold():
    """Keeps a scripted reply unfinished until it is set."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture(scope="package")
def visitor_of(browser):
    return cache(lambda url: Visitor(browser, url, permissions=CLIPBOARD))


@pytest.fixture
def stranger(visitor_of, site):
    visitor = visitor_of(site.url)
    yield visitor
    outside = visitor.outside
    visitor.start_afresh()
    assert outside == []
    assert "Uncaught app" not in site.output


@pytest.fixture
def visitor(stranger, site):
    """Signed in, with no page open yet."""
    with closing(App.open(site.env)) as app:
        ticket = app.accounts.sign_in("owner", PASSWORD, None)
    post, origin = stranger.context.request.post, {"Origin": site.url}
    assert post("/auth/session", data={"ticket": ticket}, headers=origin).ok
    return stranger
