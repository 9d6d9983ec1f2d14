"""Backing up and restoring, starting from the latest fixture."""

import errno
import json
import shutil
import stat
import uuid
import zipfile
from contextlib import ExitStack, closing

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from core.app import App
from core.app.backup import back_up, restore
from core.cli import run
from core.errors import Conflict, SourcebookError, Unavailable
from core.store.database import Database
from core.store.library.originals import PART_BYTES
from core.store.migrate import files_in, migrate
from tests.conftest import CACHE
from tests.data.reading import FIXTURES, every_row, everything, packed
from tests.data.team import SECRET
from tests.library import found, stock
from tests.servers.pooler import pooled
from tests.servers.storage import error

LATEST = max(FIXTURES.glob("[0-9]*"))


@pytest.fixture
def file(tmp_path):
    return packed(LATEST, tmp_path / "fixture.backup")


@pytest.fixture
def elsewhere(new_database, tmp_path):
    """Another installation, which has never been started."""
    return {"SOURCEBOOK_HOME": str(tmp_path / "elsewhere"), "DATABASE_URL": new_database(), **CACHE}


def rows_of(env):
    with closing(Database(env["DATABASE_URL"])) as db:
        return every_row(db)


def seen_in(env):
    with closing(App.open(env)) as app:
        return everything(app)


def test_every_row_comes_back_of_a_table_that_no_code_knows(
    file, env, elsewhere, tmp_path, monkeypatch
):
    added = tmp_path / "999_future.sql"
    added.write_text(
        """create table future (id serial, at timestamptz, span interval, x float8, odd text[]);
        insert into future (at, span, x, odd)
        values ('2031-02-03 04:05+09', '-1 day 2 s', 0.1::float8 + 0.2,
            array[E'\\\\.\\n\\t', null])"""
    )
    files = [*files_in(), added]
    monkeypatch.setattr("core.store.migrate.files_in", lambda *_: files)
    monkeypatch.setattr("core.store.backup.archive.files_in", lambda: files)
    assert restore(file, env).migrated[-1] == "999_future"
    with closing(Database(env["DATABASE_URL"])) as db:
        big = bytes(range(256)) * (PART_BYTES // 256) + b"end"
        with closing(App.open(env)) as app:
            original = app.context.originals.put(app.accounts.owner().id, big, "text/plain")
        db.run("update documents set original_id = %s where name = 'ferry.md'", original)
        db.run(
            """delete from originals o
            where not exists (select from uploads where original_id = o.id)
            and not exists (select from check_inputs where original_id = o.id)
            and not exists (select from documents where original_id = o.id)"""
        )
        name = conninfo_to_dict(db.url)["dbname"]
        for setting in (
            "datestyle = 'SQL, DMY'",
            "extra_float_digits = 0",
            "intervalstyle = sql_standard",
        ):
            db.run(f"alter database {name} set {setting}")
        back_up(tmp_path / "b", env)
        db.run(f"alter database {name} reset all")
    restore(tmp_path / "b", elsewhere)

    before, after = rows_of(env), rows_of(elsewhere)
    changed = {table for table in before | after if before[table] != after[table]}
    assert changed == {"sourcebook.migrations", "sourcebook.collections"}  # Their times and epochs.
    with closing(Database(elsewhere["DATABASE_URL"])) as db:
        assert db.row("insert into future default values returning id")["id"] == 2
        assert not db.rows(
            "select from pg_tables where schemaname = 'sourcebook' and not rowsecurity"
        )


def test_the_way_to_supabase_and_back(file, env, elsewhere, storage, tmp_path):
    role, url = f"user_{uuid.uuid4().hex}", elsewhere["DATABASE_URL"]
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(
            f"""create role {role} login password 'password'; create schema extensions;
            grant usage on schema extensions to public; create extension vector schema extensions;
            create schema sourcebook authorization {role}"""
        )
    storage.size_limit = 200
    with pooled(f"postgresql://{role}:password@{url.partition('@')[2]}") as pooled_url:
        elsewhere["DATABASE_URL"] = pooled_url
        hosted = elsewhere | storage.env()
        App.open(hosted).close()
        report = restore(file, hosted)
        assert 0 < len(storage.objects) < report.originals
        seen = seen_in(hosted)
        with pytest.raises(Unavailable, match="Set SUPABASE_URL"):
            back_up(tmp_path / "b", elsewhere)
        assert back_up(tmp_path / "b", hosted).notices == []
    storage.objects.clear()
    restore(tmp_path / "b", env)
    assert seen_in(env) == seen
    assert seen["users"].keys() == {"owner", "ada", "resting"}


def test_it_is_one_moment_whatever_is_deleted_meanwhile(
    file, env, elsewhere, open_app, storage, tmp_path
):
    restore(file, env | storage.env())
    app = open_app(**storage.env())
    before, notices = everything(app), []

    def delete_midway(task, done, total):
        if (task, done) == ("Writing tables", 1):
            notices.extend(app.erasing.user(app.accounts.owner(), "ada", purge=True).notices)

    assert back_up(tmp_path / "b", env | storage.env(), progress=delete_midway).notices == []
    assert "a backup is running" in notices[0]
    restore(tmp_path / "b", elsewhere)
    assert seen_in(elsewhere) == before


def test_a_file_that_storage_has_lost_costs_only_its_original(
    file, env, elsewhere, storage, tmp_path
):
    restore(file, env | storage.env())
    storage.objects = {k: v for k, v in storage.objects.items() if b"Zarquon" not in v[0]}
    assert SECRET in back_up(tmp_path / "b", env | storage.env()).notices[0]
    restore(tmp_path / "b", elsewhere)
    with closing(App.open(elsewhere)) as app:
        documents = app.library.documents(app.accounts.user_named("ada"), "coast")
    assert {d.name: d.has_original for d in documents} == {"bridge.md": True, SECRET: False}


def test_a_backup_is_private_whole_and_never_over_another(env, tmp_path, monkeypatch):
    path = tmp_path / "b"
    back_up(path, env)
    kept = path.read_bytes()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(Conflict, match="--force"):
        back_up(path, env)
    with pytest.raises(Conflict):
        back_up(tmp_path / "c", env, progress=lambda *_: (tmp_path / "c").touch())

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="the disk is full"):
        patch.setattr("os.fsync", full)
        back_up(path, env, overwrite=True)
    assert (path.read_bytes(), sorted(p.name for p in tmp_path.iterdir())) == (kept, ["b", "c"])
    back_up(path, env, overwrite=True)
    assert path.read_bytes() != kept


def test_only_a_database_without_anybody_s_data_is_overwritten(file, env, app, owner):
    app.accounts.open_session(app.accounts.sign_in("", app.accounts.prepare(), None))
    app.library.collections(owner)
    app.profile.overview(owner)
    app.accounts.create_token(owner, "mine")
    before = rows_of(env)
    with pytest.raises(Conflict, match=r"not empty \(it has api tokens\)"):
        restore(file, env)
    assert rows_of(env) == before
    app.accounts.revoke_token(owner, "mine")
    restore(file, env)
    with pytest.raises(Conflict):
        restore(file, env)


def edited(file, member, change):
    with zipfile.ZipFile(file) as old:
        members = {name: old.read(name) for name in old.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(file, "w") as new:
        for name, data in members.items():
            if data is not None:
                new.writestr(name, data)


SPOILED = {
    "cut short": lambda f: f.write_bytes(f.read_bytes()[:-500]),
    "fails its checksum": lambda f: f.write_bytes(f.read_bytes().replace(b"Ozymund", b"Ozymend")),
    "not a Sourcebook backup": lambda f: f.write_bytes(b"PGDMP"),
    "is not a Sourcebook": lambda f: edited(f, "manifest.json", lambda _: None),
    "cannot be read": lambda f: packed(LATEST, f, tables=3),
    "lacks tables/turns": lambda f: edited(f, "tables/turns.copy", lambda _: None),
    "shares has 0 rows": lambda f: edited(f, "tables/shares.copy", lambda _: b""),
    "damaged: missing data": lambda f: edited(f, "tables/vectors.copy", lambda _: b"1\n"),
    "not those of its version": lambda f: packed(LATEST, f, migrations=["001_accounts"]),
    r"newer Sourcebook \(it has format 2": lambda f: packed(LATEST, f, version=2, tables=3),
    r"newer Sourcebook \(it has 999_x": lambda f: packed(LATEST, f, migrations=["999_x"]),
    "no file at": lambda f: f.unlink(),
}


def test_a_bad_file_is_named_as_such_and_changes_nothing(file, env):
    before = rows_of(env)
    for message, spoil in SPOILED.items():
        spoil(packed(LATEST, file))
        with pytest.raises(SourcebookError, match=message):
            restore(file, env)
    assert rows_of(env) == before


def test_a_failure_of_storage_midway_leaves_no_row_and_no_object(file, elsewhere, storage):
    def fail_later(task, done, total):
        if (task, done) == ("Restoring originals", 2):
            assert storage.objects
            storage.failures["POST"] = error(500, "internal", "Storage is away")

    with pytest.raises(Unavailable, match="Storage is away"):
        restore(file, elsewhere | storage.env(), fail_later)
    assert (rows_of(elsewhere), storage.objects) == ({}, {})


def test_an_older_database_is_backed_up_as_it_is_and_migrated_on_restoring(
    env, elsewhere, tmp_path
):
    (tmp_path / "old").mkdir()
    for migration in files_in()[:11]:
        shutil.copy(migration, tmp_path / "old")
    with closing(Database(elsewhere["DATABASE_URL"])) as db:
        migrate(db, tmp_path / "old")
        db.run("insert into threads select 't', id, 'default', 'Old', 'documents' from users")
        back_up(tmp_path / "b", elsewhere)
        assert len(db.rows("select from migrations")) == 11
    assert restore(tmp_path / "b", env).migrated == [file.stem for file in files_in()[11:]]
    assert seen_in(env)["users"]["owner"]["threads"]["t"]["title"] == "Old"


def test_an_index_of_another_past_is_not_used(app, env, elsewhere, tmp_path):
    stock(app, tmp_path / "files", {"bridge.md": "The bridge opened."})
    back_up(tmp_path / "b", env)
    stock(app, tmp_path / "files", {"ferry.md": "The ferry sails."})
    restore(tmp_path / "b", elsewhere)
    with ExitStack() as stack:
        writer = stack.enter_context(closing(App.open(elsewhere)))
        stock(writer, tmp_path / "more", {"pier.md": "The pier is long."})
        same_home = elsewhere | {"SOURCEBOOK_HOME": env["SOURCEBOOK_HOME"]}
        reader = stack.enter_context(closing(App.open(same_home)))
        assert found(reader, "pier")[0] == "pier.md"


def test_the_commands(file, env, db, tmp_path, monkeypatch, capsys):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert run(["restore", str(file)]) == 0
    assert capsys.readouterr().out.startswith("Restored 3 users, ")
    assert run(["backup", str(tmp_path / "b"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["users"] == 3

    db.run("insert into migrations (name) values ('999_future')")
    for command in (
        ["backup", str(tmp_path / "c")],
        ["restore", str(file)],
        ["list"],
        ["migrate"],
        ["doctor"],
    ):
        assert run(command) == 1
        assert "set up by a newer Sourcebook (it has 999_future)" in "".join(capsys.readouterr())
