import socket
import time
from types import SimpleNamespace

import pytest

from core.config import parse_settings
from core.llm import Meter, Model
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
        monkeypatch.setattr("core.llm.features._refused", set())
        yield running
    assert elsewhere == []


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, recorded instead of slept."""
    asked = []
    clock = SimpleNamespace(sleep=asked.append, monotonic=time.monotonic)
    monkeypatch.setattr("core.llm.model.time", clock)
    return asked


@pytest.fixture
def calls():
    return []


@pytest.fixture
def connect(server, calls):
    """Makes a model on the server; a setting given as None is left out."""

    def make(provider="openai-compatible", **more):
        values = {name: value for name, value in (server.env(provider) | more).items() if value}
        return Model(parse_settings(values), meter=Meter(calls.append))

    return make
