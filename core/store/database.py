"""The connection pool. Every table lives in a private schema, away from Supabase's REST API."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

from core.errors import Unavailable

SCHEMA = "sourcebook"
# Supabase keeps pgvector in `extensions`; other hosts keep it in `public`.
SEARCH_PATH = f"{SCHEMA}, extensions, public"

Connection = psycopg.Connection[DictRow]

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """`text` without NUL and lone surrogates, which Postgres cannot hold."""
    return _UNSTORABLE.sub(lambda found: " " if found[0] == "\x00" else "\ufffd", text)


def storable_json(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {key: storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    return value


def _use_schema(connection: Connection) -> None:
    connection.execute(f"set search_path to {SEARCH_PATH}")


def _unavailable(error: Exception) -> Unavailable:
    reason = " ".join(str(error).split())
    return Unavailable(f"The database is not available: {reason}")


class Database:
    def __init__(self, url: str, max_connections: int = 10) -> None:
        self.url = url
        # Poolers cannot follow prepared statements.
        options: dict[str, Any] = {
            "autocommit": True,
            "prepare_threshold": None,
            "row_factory": dict_row,
            "connect_timeout": 10,
        }
        try:
            # The pool would only say that it timed out; one direct try names the cause.
            psycopg.connect(url, **options).close()
        except psycopg.OperationalError as error:
            raise _unavailable(error) from None
        except psycopg.ProgrammingError:
            # libpq's message would quote the URL, password and all.
            raise Unavailable(
                "DATABASE_URL cannot be parsed. Percent-encode any @, / or % in its password."
            ) from None
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            min_size=1,
            max_size=max_connections,
            kwargs=options,
            configure=_use_schema,
            check=ConnectionPool.check_connection,
            timeout=20,
            open=True,
        )

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection on which each statement commits by itself."""
        try:
            with self._pool.connection() as connection:
                yield connection
        except psycopg.OperationalError as error:
            raise _unavailable(error) from error

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection, connection.transaction():
            yield connection

    def rows(self, sql: str, *values: Any) -> list[DictRow]:
        with self.connection() as connection:
            return connection.execute(sql, values or None).fetchall()

    def row(self, sql: str, *values: Any) -> DictRow | None:
        with self.connection() as connection:
            return connection.execute(sql, values or None).fetchone()

    def run(self, sql: str, *values: Any) -> int:
        """Run a statement and return how many rows it changed."""
        with self.connection() as connection:
            return connection.execute(sql, values or None).rowcount

    def answers(self) -> bool:
        try:
            with self._pool.connection(timeout=2):
                return True
        except psycopg.OperationalError:
            return False

    def close(self) -> None:
        self._pool.close()
