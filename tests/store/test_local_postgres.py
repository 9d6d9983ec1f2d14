import os
import shutil
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from core.config import is_root, parse_settings
from core.errors import BadSettings, Unavailable
from core.store.database import Database
from core.store.local_postgres import programs, start, stop
from core.store.local_postgres.cluster import Cluster, wait_for_end
from tests.conftest import CACHE
from tests.servers.base import LoopbackServer
from tests.servers.postgres import postmaster

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets and signals")
as_root = pytest.mark.skipif(not is_root(), reason="applies to root only")

START = """
from core.config import parse_settings, read_environment
from core.store.local_postgres import start
print(start(parse_settings(read_environment())))
"""
# The Python running the tests may be out of an ordinary user's reach, so all is imported first.
START_AS_ORDINARY_USER = """
import os, pwd, psycopg, rattler, encodings.idna
from core.config import parse_settings, read_environment
from core.store.local_postgres import start, stop
settings, user = parse_settings(read_environment()), pwd.getpwnam("nobody")
os.setgroups([]); os.setgid(user.pw_gid); os.setuid(user.pw_uid)
try:
    with psycopg.connect(start(settings)) as connection:
        print(connection.execute("create extension vector").statusmessage)
finally:
    print(stop(settings))
"""


def settings_for(home, **more):
    return parse_settings({"SOURCEBOOK_HOME": str(home), **CACHE, **more})


def command(settings, script=START, more_env=None, **options):
    folders = {
        "SOURCEBOOK_HOME": str(settings.sourcebook_home),
        "SOURCEBOOK_CACHE": str(settings.sourcebook_cache),
    }
    return subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | folders | (more_env or {}),
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )


def value(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def kill_when(process, happened):
    with process:
        while not happened():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    """One home with an awkward path, holding a row that every test expects to survive."""
    awkward = "a home with spaces, 'quotes', $dollars and ünïcode " + "x" * 60
    settings = settings_for(tmp_path_factory.mktemp("local") / awkward)
    with psycopg.connect(start(settings)) as connection:
        connection.execute("create table kept as select 'É' as letter")
    yield settings
    stop(settings)


@pytest.fixture
def open_folder():
    """A folder that other accounts can enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def test_a_running_server_is_reused_and_a_stopped_one_keeps_its_data(settings):
    url = start(settings)
    running, steps = postmaster(settings), []
    assert start(settings, lambda *step: steps.append(step)) == url
    assert (postmaster(settings), steps) == (running, [])
    assert [stop(settings), stop(settings)] == [True, False]
    assert start(settings) == url
    assert value(url, "select lower(letter) from kept") == "é"


def test_the_log_is_private_and_lies_outside_the_data_folder(settings):
    start(settings)
    cluster = Cluster(settings.sourcebook_home)
    assert "ready to accept connections" in cluster.log.read_text()
    assert not cluster.log.stat().st_mode & 0o077 and not list(cluster.data.glob("*.log"))


def test_stopping_an_unused_home_creates_nothing(tmp_path):
    assert not stop(settings_for(tmp_path))
    assert not list(tmp_path.iterdir())


@posix
def test_only_the_holder_of_the_password_can_connect(settings):
    url = start(settings)
    assert value(url, "show listen_addresses") == ""
    socket_folder = Path(conninfo_to_dict(url)["host"])
    for private in (socket_folder, settings.sourcebook_home / "postgres" / "password"):
        assert not private.stat().st_mode & 0o077
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(url, password="guess")


@posix
def test_an_open_pool_recovers_after_the_postmaster_is_killed_mid_query(settings):
    url = start(settings)
    with closing(Database(url)) as db, closing(psycopg.connect(url)) as busy:
        busy.pgconn.send_query(b"do $$ begin loop end loop; end $$")
        child, parent = psutil.Process(busy.info.backend_pid), postmaster(settings)
        try:
            parent.kill()
            wait_for_end(parent)
            assert start(settings) == url
            assert db.rows("select letter from kept") == [{"letter": "É"}]
            assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
        finally:
            if child.is_running():
                child.kill()


def test_a_stale_process_id_is_not_mistaken_for_the_server(settings):
    stop(settings)
    Cluster(settings.sourcebook_home).pid_file.write_text(f"{os.getpid()}\n")
    assert value(start(settings), "select letter from kept") == "É"


@posix
def test_a_socket_removed_by_a_cleaner_of_temporary_files_comes_back(settings):
    url = start(settings)
    shutil.rmtree(conninfo_to_dict(url)["host"])
    assert start(settings) == url
    assert value(url, "select letter from kept") == "É"


def test_a_copy_of_a_running_home_gets_its_own_server(settings, tmp_path):
    url = start(settings)
    copy = settings_for(shutil.copytree(settings.sourcebook_home, tmp_path / "copy"))
    try:
        assert not stop(copy)
        assert start(copy) != url
        assert value(start(copy), "select letter from kept") == "É"
    finally:
        stop(copy)
    assert value(url, "select letter from kept") == "É"


def test_first_starts_killed_half_way_then_two_at_once(open_folder):
    cache = open_folder / "the cache"
    settings = settings_for(open_folder / "home", SOURCEBOOK_CACHE=str(cache))
    strict = {} if sys.platform == "win32" else {"umask": 0o077}
    try:
        kill_when(command(settings, **strict), lambda: any(cache.glob("postgres-1?/*")))
        initdb_began = "home/postgres/new-*/data/PG_VERSION"
        kill_when(command(settings, **strict), lambda: any(open_folder.glob(initdb_began)))
        both = [command(settings, **strict) for _ in range(2)]
        (url,) = {process.communicate()[0].strip() for process in both}
        assert value(url, "select 1") == 1
    finally:
        stop(settings)


def test_a_failed_download_says_what_to_do(open_folder):
    settings = settings_for(open_folder / "home", SOURCEBOOK_CACHE=str(open_folder / "cache"))
    with LoopbackServer() as proxy:  # It refuses every CONNECT.
        offline = {"HTTPS_PROXY": proxy.url, "https_proxy": proxy.url, "NO_PROXY": ""}
        process = command(settings, more_env=offline, stderr=subprocess.STDOUT)
        output, _ = process.communicate()
    assert "Postgres could not be installed" in output
    assert process.returncode == 1


def test_data_of_another_major_version_is_left_alone(tmp_path):
    data = tmp_path / "postgres" / "data"
    data.mkdir(parents=True)
    (data / "PG_VERSION").write_text("15\n")
    with pytest.raises(Unavailable, match="made by Postgres 15"):
        start(settings_for(tmp_path))


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Unavailable, match="SOURCEBOOK_HOME"):
        start(settings_for(tmp_path / "file"))


@as_root
def test_roots_private_folders_stay_private(settings, tmp_path_factory):
    assert value(start(settings), "select 1") == 1
    assert stat.S_IMODE(tmp_path_factory.getbasetemp().stat().st_mode) == 0o700
    assert postmaster(settings).uids().effective != 0


@as_root
def test_folders_out_of_the_accounts_reach_are_named(tmp_path, monkeypatch):
    with pytest.raises(BadSettings, match=r"cannot enter .* Set SOURCEBOOK_CACHE"):
        start(settings_for(tmp_path / "one", SOURCEBOOK_CACHE=str(tmp_path / "cache")))
    monkeypatch.setattr(programs, "OWN_FOLDER", tmp_path / "as on a system without it")
    with pytest.raises(BadSettings, match=r"cannot enter .* Set SOURCEBOOK_HOME"):
        start(settings_for(tmp_path / "two"))


@as_root
def test_an_ordinary_user_runs_the_server_directly(settings, open_folder):
    shutil.chown(open_folder, "nobody")
    theirs = settings_for(open_folder / "their home $1 " / ("x" * 120))
    output, _ = command(theirs, START_AS_ORDINARY_USER).communicate()
    assert output.splitlines() == ["CREATE EXTENSION", "True"]
    with pytest.raises(BadSettings, match="belongs to another user"):
        start(theirs)
