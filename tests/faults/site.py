"""One installation under test: its stand-in services, its processes and its traffic."""

import signal
from contextlib import closing, contextmanager

import httpx
from starlette.testclient import TestClient

from core.api import Guard, create_api
from core.app import App
from core.config import parse_settings
from core.store import local_postgres
from core.store.local_postgres.cluster import wait_for_end
from tests.conftest import CACHE
from tests.fakes import FAKE_MODELS
from tests.faults.invariants import assert_nothing_lost
from tests.faults.provider import Provider
from tests.faults.traffic import Traffic
from tests.library import BRIDGE, stock
from tests.servers.models import ModelServer
from tests.servers.postgres import postmaster
from tests.servers.sourcebook import Served, WorkerProcess
from tests.servers.web import TavilyServer


class Site:
    """This process has the app open, to look at its tables, and runs no jobs with it."""

    def __init__(self, stack, folders, env, delay=0.0):
        self._stack, self._folders, self._checked = stack, folders, 0
        self.model, self.tavily = (stack.enter_context(s) for s in (ModelServer(), TavilyServer()))
        self.provider = self.model.responder = Provider(delay)
        self.tavily.add("https://aldmoor.example/", "Aldmoor Bridge", BRIDGE)
        self.env = CACHE | FAKE_MODELS | self.model.env() | self.tavily.env() | env
        self.app = stack.enter_context(closing(App.open(self.with_a_home())))
        self.db, self.owner = self.app.context.db, self.app.accounts.owner()
        stock(self.app, folders.mktemp("documents"), {"bridge.md": BRIDGE})
        token = self.app.accounts.create_token(self.owner, "faults")
        self._headers = {"Authorization": f"Bearer {token}"}
        self.traffic = stack.enter_context(closing(Traffic(None)))

    def with_a_home(self):
        return {"SOURCEBOOK_HOME": str(self._folders.mktemp("home"))} | self.env

    def save_model_settings(self):
        """From now on, a process can know of the model only from the database."""
        saved = {name: self.env.pop(name) for name in self.model.env()}
        with closing(App.open(self.with_a_home())) as app:
            app.setup.save(self.owner, saved)

    @contextmanager
    def served_here(self):
        """The routes and a worker in this process, which saves the start of a server."""
        with closing(App.open(self.with_a_home())) as app:
            app.start_worker()
            api = Guard(create_api(app), app)
            self.traffic.client = TestClient(api, headers=self._headers)
            yield app

    def serve(self, **env):
        """Start `sourcebook serve`, and send the traffic there."""
        server = self._stack.enter_context(Served(self.with_a_home() | env))
        self.use(server)
        return server

    def use(self, server):
        client = httpx.Client(
            base_url=server.url, headers=self._headers, timeout=300, trust_env=False
        )
        self.traffic.client = self._stack.enter_context(client)

    def work(self):
        return self._stack.enter_context(WorkerProcess(self.with_a_home()))

    def health(self):
        return self.traffic.client.get("/healthz").status_code

    def assert_nothing_lost(self, from_the_start=False):
        assert_nothing_lost(self.db, self.traffic, 0 if from_the_start else self._checked)
        self._checked = len(self.traffic.receipts)


def own_postgres(stack, home):
    """The settings and the URL of a server that the test may end, and that syncs as a real one."""
    settings = parse_settings({"SOURCEBOOK_HOME": str(home), **CACHE})
    stack.callback(local_postgres.stop, settings)
    return settings, local_postgres.start(settings)


def end_postgres(settings, number=signal.SIGINT):
    running = postmaster(settings)
    running.send_signal(number)
    wait_for_end(running)
