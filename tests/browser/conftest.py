"""Each module gets a real server of its own; each test, a new browser profile."""

from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import PASSWORD, Visitor, launch
from tests.servers.sourcebook import Served


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def more_env():
    """A module overrides this to configure its server."""
    return {}


@pytest.fixture(scope="module")
def site(new_database, tmp_path_factory, more_env):
    env = {
        "SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")),
        "DATABASE_URL": new_database(),
        "ACCESS_PASSWORD": PASSWORD,
    }
    with Served(env | more_env) as served:
        yield served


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
