"""Writes the database and the original files, as of one moment, into an archive."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from zipfile import ZipFile

from psycopg import sql

from core.errors import NotFound, Unavailable
from core.store import migrate
from core.store.backup import catalogue
from core.store.backup.archive import (
    CHUNK_BYTES,
    MANIFEST,
    new_member,
    original_member,
    table_member,
)
from core.store.database import Connection, Database
from core.store.library.originals import BACKUP_LOCK, Originals
from core.types import Progress
from core.types.backup import VERSION, BackedUpTable, Manifest

# The manifest lists the first. The second is kept as whole files, which can go anywhere.
NOT_COPIED = ("migrations", "original_parts")
# So that values are written, and read, alike on every server.
_SETTINGS = {
    "client_encoding": "UTF8",
    "datestyle": "ISO, YMD",
    "intervalstyle": "postgres",
    "timezone": "UTC",
    "extra_float_digits": "3",
    "bytea_output": "hex",
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    # A role that does not own the tables gets an error, not an empty backup.
    "row_security": "off",
}


@contextmanager
def own_connection(db: Database) -> Iterator[Connection]:
    """Its settings and locks end with it."""
    with closing(Database(db.url, max_connections=1)) as own, own.connection() as connection:
        for name, value in _SETTINGS.items():
            connection.execute("select set_config(%s, %s, false)", [name, value])
        yield connection


def copy_statement(table: str, columns: list[str], direction: str) -> sql.Composed:
    listed = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("copy {} ({}) " + direction).format(catalogue.named(table), listed)


def is_set_up(db: Database) -> bool:
    """Refuses a database of a newer version."""
    files = migrate.files_in()
    with db.connection() as connection:
        return migrate.due(connection, files) != files


def write(
    db: Database, originals: Originals, archive: ZipFile, progress: Progress
) -> tuple[Manifest, list[str]]:
    """Also returns the names of the documents whose original is lost."""
    with own_connection(db) as connection:
        # Before the snapshot is taken: no sweep may remove an object that it names.
        connection.execute("select pg_advisory_lock(%s)", [BACKUP_LOCK])
        connection.execute("select pg_advisory_lock_shared(%s)", [migrate.LOCK])
        with connection.transaction():
            connection.execute("set transaction isolation level repeatable read, read only")
            [began] = connection.execute("select now()")
            applied = connection.execute("select name from migrations order by 1").fetchall()
            [listed] = connection.execute(
                """select count(*) from documents
                where collection_id in (select id from collections where listed)"""
            )
            tables = _write_tables(connection, archive, progress)
            kept, lost = _write_originals(connection, originals, archive, progress)
            manifest = Manifest(
                format="sourcebook-backup",
                version=VERSION,
                created_at=began["now"],
                migrations=[row["name"] for row in applied],
                tables=tables,
                sequences=catalogue.sequences(connection),
                documents=listed["count"],
                originals=kept,
            )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1) + "\n")
    return manifest, lost


def _write_tables(
    connection: Connection, archive: ZipFile, progress: Progress
) -> dict[str, BackedUpTable]:
    found = {t: c for t, c in catalogue.tables(connection).items() if t not in NOT_COPIED}
    written: dict[str, BackedUpTable] = {}
    for table, columns in found.items():
        progress("Writing tables", len(written), len(found))
        cursor = connection.cursor()
        member: Any = new_member(archive, table_member(table))
        with (
            io.BufferedWriter(member, CHUNK_BYTES) as file,
            cursor.copy(copy_statement(table, columns, "to stdout")) as copy,
        ):
            for row in copy:
                file.write(row)
        written[table] = BackedUpTable(columns=columns, rows=cursor.rowcount)
    return written


def _write_originals(
    connection: Connection, originals: Originals, archive: ZipFile, progress: Progress
) -> tuple[list[int], list[str]]:
    """Only those in use: the others belong to something deleted, or not yet acknowledged."""
    # From the catalogue, since a database is backed up before it is migrated.
    name_in = sql.SQL("(select min(name) from {} where original_id = o.id)")
    names = sql.SQL(", ").join(
        name_in.format(catalogue.named(table))
        for table, columns in catalogue.tables(connection).items()
        if {"original_id", "name"} <= set(columns)
    )
    rows = connection.execute(
        sql.SQL(
            """select * from (select id, sha256, object_key, coalesce({}) as name
            from originals o) used where name is not null order by id"""
        ).format(names)
    ).fetchall()
    kept, lost = [], []
    for done, row in enumerate(rows):
        progress("Writing originals", done, len(rows))
        if row["object_key"] is None:
            pieces = _parts(connection, row["id"])
        elif (data := _download(originals, row["object_key"], row["sha256"])) is not None:
            pieces = iter([data])
        else:
            lost.append(row["name"])
            continue
        with new_member(archive, original_member(row["id"])) as file:
            file.writelines(pieces)
        kept.append(row["id"])
    return kept, lost


def _parts(connection: Connection, original_id: int) -> Iterator[bytes]:
    select, part = "select bytes from original_parts where original_id = %s and part = %s", 0
    while row := connection.execute(select, [original_id, part], binary=True).fetchone():
        yield row["bytes"]
        part += 1


def _download(originals: Originals, key: str, sha256: str) -> bytes | None:
    """None if Storage has lost or changed the file: that must not stop every later backup."""
    if originals.bucket is None:
        raise Unavailable(
            "No backup was written: some original files are in Supabase Storage. "
            "Set SUPABASE_URL and SUPABASE_SERVICE_ROLE_KEY."
        )
    try:
        data = originals.bucket.download(key)
    except NotFound:
        return None
    return data if hashlib.sha256(data).hexdigest() == sha256 else None
