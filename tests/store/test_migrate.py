import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from core.errors import Unavailable
from core.store.database import Database
from core.store.migrate import MIGRATIONS, migrate
from tests.servers.pooler import pooled

ALL = sorted(file.stem for file in MIGRATIONS.glob("*.sql"))


@pytest.fixture
def empty(database_url):
    with closing(Database(database_url)) as database:
        yield database


@pytest.fixture
def ordinary_url(empty, database_url):
    """A user who may create schemas but is no superuser, as on a hosted Postgres."""
    role = f"user_{uuid.uuid4().hex}"
    empty.run(f"create role {role} login password 'password'")
    empty.run(f"grant create on database {conninfo_to_dict(database_url)['dbname']} to {role}")
    return make_conninfo(database_url, user=role, password="password")


@pytest.fixture
def supabase_url(empty, ordinary_url):
    empty.run("create schema extensions")
    empty.run("grant usage on schema extensions to public")
    empty.run("create extension vector schema extensions")
    return ordinary_url


@pytest.fixture
def pooled_url(supabase_url):
    with pooled(supabase_url) as url:
        yield url


def migrate_at(url):
    with closing(Database(url)) as database:
        return migrate(database)


def test_a_second_run_does_nothing(empty):
    assert migrate(empty) == ALL
    assert migrate(empty) == []


@pytest.mark.parametrize("host", ["database_url", "supabase_url", "pooled_url"])
def test_runs_at_once_apply_each_file_once(request, host):
    url = request.getfixturevalue(host)
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(migrate_at, [url] * 4)) == [[], [], [], ALL]
    with closing(Database(url)) as database:
        assert database.row("select '[3,4]'::vector <-> '[0,0]' as length") == {"length": 5}
        assert database.rows("select name from users") == [{"name": "owner"}]


def test_every_table_is_private_and_has_row_security(db):
    tables = db.rows(
        "select distinct schemaname, rowsecurity from pg_tables"
        " where schemaname not in ('pg_catalog', 'information_schema')"
    )
    assert tables == [{"schemaname": "sourcebook", "rowsecurity": True}]


def test_pgvector_goes_to_the_extensions_schema_if_there_is_one(empty):
    empty.run("create schema extensions")
    migrate(empty)
    row = empty.row("select extnamespace::regnamespace from pg_extension where extname = 'vector'")
    assert row == {"extnamespace": "extensions"}


def test_a_user_who_may_not_enable_pgvector_is_told_what_to_ask_for(ordinary_url):
    with pytest.raises(Unavailable, match="create extension vector"):
        migrate_at(ordinary_url)


def test_a_newer_database_is_refused(db):
    db.run("insert into migrations (name) values ('999_future')")
    with pytest.raises(Unavailable, match=r"newer Sourcebook.*999_future"):
        migrate(db)


def test_a_failed_migration_changes_nothing(db, tmp_path):
    folder = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    (folder / "900_good.sql").write_text("create table added (share text default '100%')")
    (folder / "901_bad.sql").write_text("select * from missing")
    with pytest.raises(Unavailable, match=r"901_bad\.sql.*missing"):
        migrate(db, folder)
    (folder / "901_bad.sql").unlink()
    assert migrate(db, folder) == ["900_good"]
