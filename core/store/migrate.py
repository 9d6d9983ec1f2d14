"""Applies the numbered files in `migrations/`, all that are due in one transaction."""

from pathlib import Path

import psycopg
from psycopg import sql

from core.config import ROOT
from core.errors import Unavailable
from core.store.database import SCHEMA, Connection, Database

MIGRATIONS = ROOT / "migrations"
LOCK = int.from_bytes(b"srcbook")


def files_in(folder: Path = MIGRATIONS) -> list[Path]:
    return sorted(folder.glob("[0-9]*.sql"))


def migrate(db: Database, folder: Path = MIGRATIONS) -> list[str]:
    """Bring the database up to date, and return the names of the migrations applied."""
    files = files_in(folder)
    step = "reading its version"
    try:
        with db.connection() as connection:
            if not due(connection, files):
                return []
            step = "setting up its schema"
            with connection.transaction():
                lock(connection)
                prepare(connection)
                applying = due(connection, files)
                for file in applying:
                    step = f"applying {file.name}"
                    apply(connection, file)
                secure_tables(connection)
            return [file.stem for file in applying]
    except psycopg.Error as error:
        reason = error.diag.message_primary or error
        raise Unavailable(f"The database was left as it was; {step} failed: {reason}") from error


def lock(connection: Connection) -> None:
    """Opens a transaction that changes the schema."""
    # Each statement must see what the previous holder of the lock committed.
    connection.execute("set transaction isolation level read committed")
    connection.execute("set local statement_timeout = 0")
    connection.execute("select pg_advisory_xact_lock(%s)", [LOCK])


def apply(connection: Connection, file: Path) -> None:
    connection.execute(file.read_text(encoding="utf-8").encode())
    connection.execute("insert into migrations (name) values (%s)", [file.stem])


def due(connection: Connection, files: list[Path]) -> list[Path]:
    """Those not yet applied. Refuses a database that has others."""
    applied: set[str] = set()
    if _finds(
        connection,
        "select from pg_tables where schemaname = %s and tablename = 'migrations'",
        SCHEMA,
    ):
        rows = connection.execute(f"select name from {SCHEMA}.migrations")
        applied = {row["name"] for row in rows}
    if unknown := applied - {file.stem for file in files}:
        raise Unavailable(
            f"The database was set up by a newer Sourcebook (it has {', '.join(sorted(unknown))}). "
            "Upgrade Sourcebook to use it."
        )
    return [file for file in files if file.stem not in applied]


def prepare(connection: Connection) -> None:
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise Unavailable(f"The database's encoding is {encoding}. Sourcebook needs UTF8.")
    # "if not exists" would still need the right to create schemas.
    if not _finds(connection, "select from pg_namespace where nspname = %s", SCHEMA):
        connection.execute(f"create schema {SCHEMA}")
    _enable_pgvector(connection)
    connection.execute(
        f"create table if not exists {SCHEMA}.migrations"
        " (name text primary key, applied_at timestamptz not null default now())"
    )


def _enable_pgvector(connection: Connection) -> None:
    if not _finds(connection, "select from pg_extension where extname = 'vector'"):
        if not _finds(connection, "select from pg_available_extensions where name = 'vector'"):
            raise Unavailable(
                "This Postgres server does not have the pgvector extension. Install it there, "
                "or unset DATABASE_URL to use a private local server."
            )
        on_supabase = _finds(connection, "select from pg_namespace where nspname = 'extensions'")
        schema = "extensions" if on_supabase else "public"
        try:
            connection.execute(f"create extension vector schema {schema}")
        except psycopg.errors.InsufficientPrivilege:
            raise Unavailable(
                "This database user may not enable pgvector. Have an administrator run "
                f"`create extension vector schema {schema};` in this database."
            ) from None
    if not _finds(connection, "select where to_regtype('vector') is not null"):
        raise Unavailable(
            "pgvector is enabled where this database user cannot see it. It must be in the schema "
            "`public` or `extensions`, and the user needs USAGE on that schema."
        )


def secure_tables(connection: Connection) -> None:
    """With row-level security on and no policy, only a table's owner reads it."""
    tables = connection.execute(
        "select tablename from pg_tables where schemaname = %s and not rowsecurity", [SCHEMA]
    ).fetchall()
    for table in tables:
        name = sql.Identifier(SCHEMA, table["tablename"])
        connection.execute(sql.SQL("alter table {} enable row level security").format(name))


def _finds(connection: Connection, query: str, *values: str) -> bool:
    return connection.execute(query, values or None).rowcount > 0
