"""Fixtures for every test: a private Postgres server, and none of the developer's settings."""

import gc
import os
import uuid
from contextlib import ExitStack, closing

import psycopg
import pytest

from core.config import ROOT, SETTING_NAMES, parse_settings
from core.encoders.runtime import cores
from core.store import local_postgres
from core.store.database import Database
from core.store.migrate import migrate
from tests import fakes
from tests.servers.launcher import economise
from tests.servers.models import ModelServer
from tests.servers.sourcebook import ENGLISH_ONLY
from tests.servers.storage import StorageServer
from tests.servers.web import TavilyServer

# Downloads are shared with the developer's own runs; every other setting is cleared.
CACHE = {name: os.environ[name] for name in ["SOURCEBOOK_CACHE"] if os.environ.get(name)}
CACHE |= ENGLISH_ONLY
# As if marked `real_models`: these judge the local models' results, or open vectors stored by them.
ABOUT_MODELS = (
    *("encoders/", "engine/", "evals/", "profile/", "retrieval/", "data/"),
    *("workflows/test_ask", "workflows/test_ingest", "workflows/research/"),
    *("app/test_indexing", "app/test_setup", "cli/test_commands"),
)
# Each worker has its own Postgres, servers and browser, which take several GB.
MOST_WORKERS = 4
SHARED_SERVERS = ("api_model", "site_with_a_model")
# Long files cannot be split, so they start first and the short ones fill the gaps. On a new machine
# the first waits minutes for the local models, so the next few are those that need none.
SLOWEST = (
    "browser/test_evaluation",
    *("test_run", "store/", "llm/", "web/", "documents/"),
    *("browser/", "api/", "test_install", "faults/", "jobs/", "evals/", "explain/", "profile/"),
    *("data/", "app/", "cli/", "workflows/", "encoders/", "engine/check/"),
)


def pytest_addoption(parser):
    parser.addoption("--live", action="store_true", help="run only the tests marked live")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """The whole suite runs on several cores, unless `-n` says how many."""
    asked = config.option
    whole = config.args_source is pytest.Config.ArgsSource.TESTPATHS and not asked.keyword
    watched = asked.live or asked.usepdb or asked.capture == "no"
    if hasattr(config, "workerinput"):
        asked.loadgroup = True
        return
    if whole and not watched and asked.numprocesses is None:
        asked.numprocesses = min(cores(), MOST_WORKERS)
    if asked.numprocesses and asked.dist == "no":
        asked.dist, asked.loadscopereorder = "loadgroup", False


def pytest_configure(config):
    config.addinivalue_line("markers", "real_models: `env` names the real local models, not fakes")
    config.addinivalue_line("markers", "live: slow, or needs a real model; runs only with --live")
    for name in set(SETTING_NAMES) - set(CACHE):
        os.environ.pop(name, None)
    os.environ.update(CACHE)
    economise()
    fakes.install()
    if config.getoption("--live"):
        fakes.FAKE_MODELS.clear()


def pytest_collection_finish():
    # Or each full collection of garbage walks through all that the tests have imported.
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()


def path_of(item):
    return item.nodeid.partition("::")[0].removeprefix("tests/")


def share_out(items):
    """For `--dist loadgroup`: each file stays in one process, as do all that share a server."""

    def rank(item):
        return next((n for n, start in enumerate(SLOWEST) if path_of(item).startswith(start)), 99)

    items.sort(key=rank)
    for item in items:
        group = next((each for each in SHARED_SERVERS if each in item.fixturenames), path_of(item))
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        share_out(items)
    live = [item for item in items if item.get_closest_marker("live")]
    if config.getoption("--live"):
        config.hook.pytest_deselected(items=[item for item in items if item not in live])
        items[:] = live
    else:
        for item in live:
            item.add_marker(pytest.mark.skip(reason="runs only with --live"))


@pytest.fixture(scope="session", autouse=True)
def _away_from_dotenv(tmp_path_factory):
    """`.env` is read from the working folder, so tests and their children work in an empty one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """The superuser's URL of this run's server. Each xdist worker has its own."""
    settings = parse_settings({"SOURCEBOOK_HOME": str(tmp_path_factory.mktemp("pg")), **CACHE})
    url = local_postgres.start(settings)
    with psycopg.connect(url, autocommit=True) as connection:
        for setting in ("fsync", "full_page_writes", "synchronous_commit", "autovacuum"):
            connection.execute(f"alter system set {setting} = off")
        connection.execute("select pg_reload_conf()")
    yield url
    local_postgres.stop(settings)


@pytest.fixture(scope="session")
def new_database(postgres_url):
    """Makes an empty database that lasts as long as the run, for fixtures of a wider scope."""

    def create(template="template1"):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(postgres_url, autocommit=True) as connection:
            connection.execute(f"create database {name} template {template}")
        return postgres_url.replace("/postgres?", f"/{name}?")

    return create


@pytest.fixture(scope="session")
def migrated_template(new_database):
    url = new_database()
    with closing(Database(url)) as database:
        migrate(database)
    return psycopg.conninfo.conninfo_to_dict(url)["dbname"]


@pytest.fixture
def database_url(request, postgres_url, new_database):
    """Empty, unless the test uses `db` or `env`: copying the tables beats making them again."""
    if {"db", "env"}.isdisjoint(request.fixturenames):
        url = new_database()
    else:
        url = new_database(request.getfixturevalue("migrated_template"))
    yield url
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"drop database {name} with (force)")


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as database:
        migrate(database)
        yield database


@pytest.fixture
def env(request, tmp_path_factory, database_url):
    home = tmp_path_factory.mktemp("home")
    settings = {"SOURCEBOOK_HOME": str(home), "DATABASE_URL": database_url, **CACHE}
    test = request.node
    if test.get_closest_marker("real_models") or path_of(test).startswith(ABOUT_MODELS):
        return settings
    hint = "Fakes, except with --live. The mark `real_models` gives a test the real ones."
    test.add_report_section("setup", "local models", hint)
    return settings | fakes.FAKE_MODELS


@pytest.fixture
def open_app(env):
    from core.app import App

    with ExitStack() as opened:
        yield lambda **more_env: opened.enter_context(closing(App.open(env | more_env)))


@pytest.fixture
def app(open_app):
    return open_app()


@pytest.fixture
def owner(app):
    return app.accounts.owner()


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def storage():
    with StorageServer() as server:
        yield server


@pytest.fixture
def tavily():
    with TavilyServer() as server:
        yield server


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return folder
