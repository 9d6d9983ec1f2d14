"""One app and one scripted model for each module, with the real local checker."""

from contextlib import closing

import pytest

from core.app import App
from core.types.explain import ExplainConfig
from tests.conftest import CACHE
from tests.explain.scripted import RICH, TIERS, Script
from tests.servers.models import ModelServer


@pytest.fixture(scope="package")
def model():
    with ModelServer() as server:
        server.responder = Script()
        yield server


@pytest.fixture
def script(model):
    model.requests.clear()
    model.responder.reset()
    return model.responder


@pytest.fixture(scope="package")
def env(tmp_path_factory, new_database, model):
    home = {"SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("home")), **CACHE}
    return home | {"DATABASE_URL": new_database()} | model.env() | TIERS


@pytest.fixture(scope="module")
def app(env):
    with closing(App.open(env)) as opened:
        yield opened


@pytest.fixture
def submit(app, owner, script):
    def create(text=RICH, job_id=None, through=app, **config):
        explaining = through.explaining
        job, _ = explaining.create(
            owner, lambda: [explaining.paste(text)], ExplainConfig(**config), job_id
        )
        return job.job_id

    return create


@pytest.fixture
def explain(app, owner, submit):
    def run(text=RICH, through=app, **config):
        return through.explaining.run(owner, submit(text, through=through, **config))

    return run
