"""Fills an empty database from a backup, in one transaction."""

import shutil
from contextlib import suppress
from typing import Any
from zipfile import ZipFile

import psycopg
from psycopg import sql

from core.errors import Conflict, SourcebookError, Unavailable
from core.store import migrate
from core.store.backup import NOT_COPIED, catalogue, copy_statement, own_connection
from core.store.backup.archive import CHUNK_BYTES, damaged, original_member, table_member
from core.store.database import Connection, Database
from core.store.library.originals import PART_BYTES, REMOVE_BATCH, Originals, new_key, write_parts
from core.types import Progress
from core.types.backup import Manifest

# The rows that merely starting, signing in or running `doctor` makes. In any other table, and so
# in each future one, a row is somebody's data.
_MADE_BY_ITSELF = {
    "migrations": "true",
    "users": "is_owner",
    "settings": "name <> upper(name)",
    "collections": "name in ('default', ' profile')",
    "threads": "kind = 'draft'",
    "model_calls": "job_kind = 'setup'",
    "calls_under_way": "true",
    "sessions": "true",
    "sign_in_tickets": "true",
    "sign_in_attempts": "true",
    "profile_requests": "true",
    "removed_documents": "true",
}


class Restore:
    def __init__(
        self,
        db: Database,
        originals: Originals,
        archive: ZipFile,
        manifest: Manifest,
        progress: Progress,
    ) -> None:
        self._db, self._originals, self._progress = db, originals, progress
        self._archive, self._manifest = archive, manifest
        self._uploaded: list[str] = []

    def run(self) -> list[str]:
        """Returns the migrations that brought an older backup up to date."""
        with own_connection(self._db) as connection:
            committing = False
            try:
                with connection.transaction():
                    migrated = self._restore(connection)
                    committing = True
                return migrated
            except BaseException as error:
                # A commit whose reply was lost may have happened, and then its files are needed.
                if not committing:
                    self._take_back_uploads()
                if isinstance(error, psycopg.Error):
                    raise self._explained(error, committing) from None
                raise

    def _restore(self, connection: Connection) -> list[str]:
        files = migrate.files_in()
        migrate.lock(connection)
        migrate.due(connection, files)
        _require_empty(connection)
        catalogue.drop_contents(connection)
        migrate.prepare(connection)
        # The rows fit the tables as they were then; later migrations then see real data.
        later = [file for file in files if file.stem not in self._manifest.migrations]
        for file in (file for file in files if file not in later):
            migrate.apply(connection, file)
        self._load_tables(connection)
        self._load_originals(connection)
        for name, value in self._manifest.sequences.items():
            sequence = catalogue.named(name).as_string(connection)
            connection.execute("select setval(%s, %s)", [sequence, value])
        # Any machine may hold search indexes of another past of these collections.
        connection.execute("update collections set epoch = gen_random_uuid()")
        for file in later:
            migrate.apply(connection, file)
        migrate.secure_tables(connection)
        for table in catalogue.tables(connection):
            connection.execute(sql.SQL("analyze {}").format(catalogue.named(table)))
        return [file.stem for file in later]

    def _load_tables(self, connection: Connection) -> None:
        """Without foreign keys the order does not matter. Making them again checks every row."""
        tables, keys = self._manifest.tables, catalogue.foreign_keys(connection)
        expected = {
            t: set(c) for t, c in catalogue.tables(connection).items() if t not in NOT_COPIED
        }
        if not expected or expected != {name: set(each.columns) for name, each in tables.items()}:
            raise damaged(self._archive.filename, "its tables are not those of its version")
        for drop, _ in keys:
            connection.execute(drop.encode())
        for done, (name, table) in enumerate(tables.items()):
            self._progress("Restoring tables", done, len(tables))
            connection.execute(sql.SQL("truncate {}").format(catalogue.named(name)))
            cursor = connection.cursor()
            copy: Any
            with (
                self._archive.open(table_member(name)) as rows,
                cursor.copy(copy_statement(name, table.columns, "from stdin")) as copy,
            ):
                shutil.copyfileobj(rows, copy, CHUNK_BYTES)
            if cursor.rowcount != table.rows:
                how = f"{name} has {cursor.rowcount:,} rows, not {table.rows:,}"
                raise damaged(self._archive.filename, how)
        for _, make in keys:
            connection.execute(make.encode())

    def _load_originals(self, connection: Connection) -> None:
        """Wherever they were, they go where this installation keeps them, under new keys."""
        # An older backup's version lacks some of these tables.
        known = [t for t in ("documents", "uploads", "check_inputs") if t in self._manifest.tables]
        for statement in (
            *(f"update {t} set original_id = null where original_id not in ({{}})" for t in known),
            "delete from originals where id not in ({})",
        ):
            kept = "select unnest(%s::bigint[])"
            connection.execute(statement.format(kept), [self._manifest.originals])
        select = "select id, owner_id::text, sha256, size, media_type from originals order by id"
        rows = connection.execute(select).fetchall()
        if self._originals.bucket:
            self._originals.bucket.prepare()
        for done, row in enumerate(rows):
            self._progress("Restoring originals", done, len(rows))
            member = original_member(row["id"])
            if self._archive.getinfo(member).file_size != row["size"]:
                raise damaged(self._archive.filename, f"{member} has the wrong size")
            key = self._upload(member, row)
            connection.execute(
                "update originals set object_key = %s where id = %s", [key, row["id"]]
            )
            if key is None:
                self._keep_in_postgres(connection, member, row)

    def _upload(self, member: str, row: dict[str, Any]) -> str | None:
        bucket = self._originals.bucket
        if bucket is None or not self._originals.fits_bucket(row["size"]):
            return None
        self._uploaded.append(key := new_key(row["owner_id"], row["sha256"]))
        return key if bucket.upload(key, self._archive.read(member), row["media_type"]) else None

    def _keep_in_postgres(self, connection: Connection, member: str, row: dict[str, Any]) -> None:
        with self._archive.open(member) as file:
            parts = iter(lambda: file.read(PART_BYTES), b"")
            write_parts(connection, row["id"], row["owner_id"], parts)

    def _take_back_uploads(self) -> None:
        with suppress(SourcebookError):
            for start in range(0, len(self._uploaded), REMOVE_BATCH):
                if bucket := self._originals.bucket:
                    bucket.remove(self._uploaded[start : start + REMOVE_BATCH])

    def _explained(self, error: psycopg.Error, committing: bool) -> SourcebookError:
        reason = " ".join((error.diag.message_primary or str(error)).split()).rstrip(".")
        if isinstance(error, psycopg.DataError | psycopg.IntegrityError):
            return damaged(self._archive.filename, reason[:200])
        if isinstance(error, psycopg.errors.DiskFull):
            return Unavailable("Nothing was restored: the database's disk is full.")
        if committing:
            return Unavailable(f"The restore may not have been saved: {reason}. Run it again.")
        return Unavailable(f"Nothing was restored: {reason}.")


def _require_empty(connection: Connection) -> None:
    """Looks before it locks, so that a refusal never holds up a server that is in use."""
    tables = list(catalogue.tables(connection))
    _refuse_data(connection, tables)
    if tables:
        every = sql.SQL(", ").join(map(catalogue.named, tables))
        connection.execute(sql.SQL("lock table {} in access exclusive mode").format(every))
        _refuse_data(connection, tables)


def _refuse_data(connection: Connection, tables: list[str]) -> None:
    def holds_data(table: str) -> bool:
        query = f"select from {{}} where not ({_MADE_BY_ITSELF.get(table, 'false')}) limit 1"
        return connection.execute(sql.SQL(query).format(catalogue.named(table))).rowcount > 0

    if used := [table.replace("_", " ") for table in tables if holds_data(table)]:
        named = [table for table in ("documents", "threads") if table in used] or used
        raise Conflict(
            f"Nothing was restored: the database is not empty (it has {', '.join(named)}). "
            "Restore into a new SOURCEBOOK_HOME, or the DATABASE_URL of an empty database."
        )
