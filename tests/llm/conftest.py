import socket
import time
from types import SimpleNamespace

import pytest

from core.config import parse_settings
from core.llm import Meter, Model, Onlooker, attempts
from tests.servers.models import ModelServer


@pytest.fixture
def server(monkeypatch):
    """A model server. A test that tries to connect anywhere else is stopped, and fails."""
    elsewhere = []
    resolve = socket.getaddrinfo

    def only_the_server(host, port, *args, **kwargs):
        if (host, port) != ("127.0.0.1", running.port):
            elsewhere.append((host, port))
            raise OSError("not the test's server")
        return resolve(host, port, *args, **kwargs)

    with ModelServer() as running:
        monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
        # A later server may get this one's port.
        monkeypatch.setattr("core.llm.model._refused", set())
        monkeypatch.setattr("core.llm.limits._listings", {})
        attempts._paces.clear()
        yield running
    assert elsewhere == []


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, which pass at once."""
    asked = []
    clock = SimpleNamespace(sleep=asked.append, monotonic=lambda: time.monotonic() + sum(asked))
    monkeypatch.setattr("core.llm.attempts.time", clock)
    monkeypatch.setattr("core.llm.attempts._CHECK_SECONDS", 0.05)
    return asked


@pytest.fixture
def calls():
    return []


class Watching(Meter):
    def __init__(self, record):
        super().__init__(record)
        self.statuses, self.reserved, self.ending = [], [], lambda: None

    def admit(self, at_most):
        self.reserved.append(at_most())
        return super().admit(at_most)


@pytest.fixture
def meter(calls):
    watching = Watching(calls.append)
    with Onlooker(lambda: watching.ending(), watching.statuses.append).present():
        yield watching


@pytest.fixture
def connect(server, meter):
    """Makes a model on the server; a setting given as None is left out."""

    def make(provider="openai-compatible", **more):
        values = {name: value for name, value in (server.env(provider) | more).items() if value}
        return Model(parse_settings(values), meter=meter)

    return make


def pieces(model, messages, **how):
    heard = []
    model.complete(messages, purpose="answer", on_text=heard.append, **how)
    return heard
