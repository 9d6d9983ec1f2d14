"""Each module gets a real server of its own; each test, a new browser profile."""

import threading
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import PASSWORD, Visitor, launch
from tests.browser.writer import Writer
from tests.servers.sourcebook import Served
from tests.servers.web import TavilyServer


@pytest.fixture(scope="module")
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


@pytest.fixture(scope="session")
def writer():
    with Writer() as server:
        yield server


@pytest.fixture(scope="session")
def harbour_web():
    with TavilyServer() as server:
        server.add("https://ferry.example/times", "Timetable", "The Skerrow ferry leaves at six.")
        server.add(
            "https://www.harbour.example/",
            "Harbour <b>news</b> :red[today]",
            "The Skerrow ferry leaves from pier two and costs $5, or $9 return.",
        )
        yield server


@pytest.fixture(scope="session")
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


@pytest.fixture
def stranger(browser, site):
    visitor = Visitor(browser, site.url, permissions=["clipboard-read", "clipboard-write"])
    yield visitor
    visitor.close()
    assert visitor.outside == []
    assert "Uncaught app" not in site.output


@pytest.fixture(scope="module")
def session_cookies(browser, site):
    with closing(Visitor(browser, site.url)) as visitor:
        visitor.sign_in()
        assert visitor.outside == []
        return visitor.context.cookies()


@pytest.fixture
def visitor(stranger, session_cookies):
    """Signed in, with no page open yet. The module's tests share the session."""
    stranger.context.add_cookies(session_cookies)
    return stranger
