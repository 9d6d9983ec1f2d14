"""One database with the sample profile. Each test opens the app on it with settings of its own."""

from contextlib import ExitStack, closing

import pytest
from starlette.testclient import TestClient

from core.api import Guard, create_api
from core.app import App
from tests.conftest import CACHE
from tests.servers.xai import XaiServer


class Site:
    """The real guard and routes, in this process."""

    def __init__(self, app):
        self.app, self.owner = app, app.accounts.owner()
        self._api = Guard(create_api(app), app)

    def client(self, address="203.0.113.7"):
        return TestClient(self._api, client=(address, 50000))

    def post(self, question, address="203.0.113.7", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.client(address).post("/api/cv/qa", json={"question": question}, headers=headers)

    def ask(self, question, address="203.0.113.7", **headers):
        reply = self.post(question, address, **headers)
        assert reply.status_code == 200, reply.text
        return reply.json()


@pytest.fixture(scope="session")
def sample_env(new_database, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    env = {"SOURCEBOOK_HOME": str(home), "DATABASE_URL": new_database(), **CACHE}
    with closing(App.open(env)) as app:
        app.profile.edit.load_sample(app.accounts.owner())
    return env


@pytest.fixture
def open_site(sample_env):
    with ExitStack() as opened:

        def open_(**env):
            given = sample_env | {"PROFILE_PUBLISHED": "true"} | env
            return Site(opened.enter_context(closing(App.open(given))))

        db = open_().app.context.db
        for table in ("profile_answers", "profile_unanswered", "profile_requests", "model_calls"):
            db.run(f"delete from {table}")
        yield open_


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture
def xai(monkeypatch):
    monkeypatch.setattr("core.llm.attempts.FIRST_WAIT_SECONDS", 0)
    with XaiServer() as server:
        yield server
