"""The API behind its guard in this process, and a made-up member beside the owner."""

import pytest
from starlette.testclient import TestClient

from core.api import Guard, create_api
from tests.team import add_member


@pytest.fixture
def app(open_app, model):
    """Each reply uses 150 tokens, of a model whose price is unknown."""
    model.responder = lambda _: "Ready."
    return open_app(**model.env())


@pytest.fixture
def member(app):
    return add_member(app, "wren")


@pytest.fixture
def clients():
    """For one server of `app`: a client for each user, or for each address of a stranger."""

    def connect(app, *callers):
        site = Guard(create_api(app), app)
        return [
            TestClient(site, client=(each, 50000))
            if isinstance(each, str)
            else TestClient(
                site, headers={"Authorization": f"Bearer {app.accounts.create_token(each, 't')}"}
            )
            for each in callers
        ]

    return connect
