"""One server for all API tests, started as users do, with the real local models."""

from contextlib import closing

import httpx
import pytest

from core.app import App
from tests.servers.models import ModelServer
from tests.servers.sourcebook import Served

PASSWORD = "correct horse"


@pytest.fixture(scope="package")
def api_model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="package")
def server(tmp_path_factory, new_database, api_model):
    env = {
        "SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")),
        "DATABASE_URL": new_database(),
        "ACCESS_PASSWORD": PASSWORD,
        "PUBLIC_URL": "https://ask.example.org",
    }
    with Served(env | api_model.env(), cold=True) as served:
        yield served


@pytest.fixture(scope="package")
def served_app(server):
    """The server's data, opened from this process."""
    with closing(App.open(server.env)) as app:
        yield app


@pytest.fixture(scope="package")
def token(served_app):
    return served_app.accounts.create_token(served_app.accounts.owner(), "tests")


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def client(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def ticket(served_app):
    return served_app.accounts.sign_in("owner", PASSWORD, None)


@pytest.fixture
def signed_in(stranger, ticket):
    stranger.post("/auth/session", json={"ticket": ticket}).raise_for_status()
    return stranger
