"""The process's one connection pool. Tables live in a private schema, away from Supabase's API.

No thread holds one connection while it waits for another, so the pool cannot deadlock.
"""

import re
import selectors
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import psycopg
from psycopg.rows import DictRow, dict_row, tuple_row
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from core.errors import Unavailable

if TYPE_CHECKING:
    from sqlalchemy import Engine

SCHEMA = "sourcebook"
# Supabase keeps pgvector in `extensions`; other hosts keep it in `public`.
SEARCH_PATH = f"{SCHEMA}, extensions, public"

Connection = psycopg.Connection[DictRow]
LockKey = str | tuple[int, int]

# How long a call waits for a free connection, or for a database that is restarting.
_PATIENCE_SECONDS = 20.0
_TRY_SECONDS = 2.0
_TRUSTED_SECONDS = 5.0
# After a burst, one spare connection is closed this often.
_SPARE_SECONDS = 3.0
# Unlike epoll, these need no file of their own; unlike select, poll takes any descriptor.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_STRAY_AT = re.compile(r"^[^:]*+://[^?@/]*+[@/][^?]*@")
_BAD_URL = "DATABASE_URL cannot be parsed. Percent-encode any @, / or % in its password."
_STOPPING = "Sourcebook is stopping. Answers and uploads under way are resumed, and not lost."
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """`text` without NUL and lone surrogates, which Postgres cannot hold."""
    return _UNSTORABLE.sub(lambda found: " " if found[0] == "\x00" else "\ufffd", text)


def as_uuid(text: str) -> uuid.UUID | None:
    """None matches no row, where Postgres would refuse a malformed id with an error."""
    try:
        return uuid.UUID(text)
    except ValueError:
        return None


def storable_json(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {key: storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    return value


def _configure(connection: Connection) -> None:
    # The timeout frees the locks of a process that froze, or does slow work in a transaction.
    connection.execute(
        f"set search_path to {SEARCH_PATH}; set idle_in_transaction_session_timeout to '60s'"
    )


def _unavailable(error: Exception) -> Unavailable:
    if isinstance(error, PoolClosed):
        return Unavailable(_STOPPING)
    if isinstance(error, psycopg.errors.DiskFull):
        return Unavailable("The disk that holds the database is full. Make room, then try again.")
    reason = " ".join(str(error).split())
    return Unavailable(f"The database is not available: {reason}")


def _has_news(connection: Connection) -> bool:
    """A server that ends an idle connection makes its socket readable."""
    with _Selector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


class _Lent:
    """A pooled connection as SQLAlchemy expects a new one to be. Closing gives it back."""

    def __init__(self, connection: Any, pool: ConnectionPool[Connection]) -> None:
        connection.autocommit, connection.row_factory = False, tuple_row
        vars(self).update(_connection=connection, _pools=[pool])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._connection, name, value)

    def add_notice_handler(self, _handler: object) -> None:
        """Each loan would leave one more behind."""

    def close(self) -> None:
        while self._pools:
            connection = self._connection
            try:
                connection.autocommit, connection.row_factory = True, dict_row
                connection.isolation_level = connection.read_only = None
            except psycopg.Error:
                connection.close()
            self._pools.pop().putconn(connection)


class Database:
    def __init__(self, url: str, max_connections: int = 10) -> None:
        self.url = url
        # Poolers cannot follow prepared statements.
        self._options: dict[str, Any] = {
            "autocommit": True,
            "prepare_threshold": None,
            "row_factory": dict_row,
            "connect_timeout": 10,
        }
        self._answered_at = time.monotonic()
        self._refused_at = 0.0
        self._pinged_at: WeakKeyDictionary[Connection, float] = WeakKeyDictionary()
        self._probe: Future[bool] | None = None
        self._probing = threading.Lock()
        self._thread = threading.local()
        self._locks: set[LockKey] = set()
        self._lock_holder: Connection | None = None
        self._locking = threading.Lock()
        try:
            self._connect_directly()
        except psycopg.OperationalError as error:
            # libpq would quote a part of the password as the host or the port.
            if _STRAY_AT.search(url):
                raise Unavailable(_BAD_URL) from None
            raise _unavailable(error) from error
        except psycopg.ProgrammingError:
            # libpq's message would quote the URL, password and all.
            raise Unavailable(_BAD_URL) from None
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            min_size=1,
            max_size=max_connections,
            max_idle=_SPARE_SECONDS,
            kwargs=self._options,
            configure=_configure,
            # Its pauses between tries would double for minutes. Callers try again themselves.
            reconnect_timeout=1,
            reconnect_failed=self._note_refusal,
            open=True,
        )

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Each statement commits by itself. A thread that holds a connection gets it again."""
        try:
            if held := getattr(self._thread, "connection", None):
                yield held
                return
            connection = self._thread.connection = self._checkout()
            try:
                yield connection
            finally:
                self._thread.connection = None
                self._pool.putconn(connection)
        except psycopg.OperationalError as error:
            raise _unavailable(error) from error

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection, connection.transaction():
            yield connection

    @contextmanager
    def try_lock(self, key: LockKey) -> Iterator[bool]:
        """True unless another thread or process holds it. A dead process's locks end with it.

        It may be held through slow work, as all of a process's locks share one connection.
        """
        self._refuse_second_connection()
        mine = self._change_lock("pg_try_advisory_lock", key, held=False)
        try:
            yield mine
        finally:
            if mine:
                with suppress(Unavailable):
                    self._change_lock("pg_advisory_unlock", key, held=True)

    def engine(self, before_each_use: Callable[[], None]) -> "Engine":
        """For DBOS, so that its connections come out of this pool and count against its limit."""
        from sqlalchemy import NullPool, create_engine

        def lend() -> _Lent:
            before_each_use()
            try:
                return _Lent(self._checkout(), self._pool)
            except PoolClosed as error:
                # DBOS would take this for an outage, and try again for ever.
                raise _unavailable(error) from error

        # A worker's timers overlap now and then, and each new connection costs a handshake.
        self._pool.resize(2, self._pool.max_size)
        return create_engine(
            "postgresql+psycopg://", creator=lend, poolclass=NullPool, use_native_hstore=False
        )

    def rows(self, sql: str, *values: Any) -> list[DictRow]:
        """A read that loses its connection is tried once more; a write may have been applied."""
        with self.connection() as connection:
            try:
                return connection.execute(sql, values or None).fetchall()
            except psycopg.OperationalError:
                if not (connection.closed and sql.lstrip().startswith("select")):
                    raise
        with self.connection() as connection:
            return connection.execute(sql, values or None).fetchall()

    def row(self, sql: str, *values: Any) -> DictRow | None:
        return next(iter(self.rows(sql, *values)), None)

    def run(self, sql: str, *values: Any) -> int:
        """Run a statement and return how many rows it changed."""
        with self.connection() as connection:
            return connection.execute(sql, values or None).rowcount

    def answers(self) -> bool:
        """Returns within two seconds, even if the server has frozen with its sockets open."""
        asked = time.monotonic()
        with self._probing:
            if self._probe is None or self._probe.done():
                self._probe = Future()
                threading.Thread(target=self._touch, args=[self._probe], daemon=True).start()
            probe = self._probe
        with suppress(TimeoutError):
            return probe.result(_TRY_SECONDS)
        # A busy pool is no absent database.
        return self._answered_at > asked

    def write_mark(self) -> str:
        """Differs from an earlier one if anything was written on the server in between."""
        return str(self.rows("select pg_current_snapshot()::text as mark")[0]["mark"])

    def close(self) -> None:
        self._pool.close()
        if holder := self._lock_holder:
            holder.close()

    def _refuse_second_connection(self) -> None:
        if getattr(self._thread, "connection", None):
            raise RuntimeError("A thread that holds a connection may not wait for another.")

    def _checkout(self) -> Connection:
        self._refuse_second_connection()
        return self._live_connection(_PATIENCE_SECONDS, _TRUSTED_SECONDS)

    def _change_lock(self, function: str, key: LockKey, *, held: bool) -> bool:
        arguments = "hashtextextended(%s, 0)" if isinstance(key, str) else "%s::int, %s::int"
        sql = f"select where {function}({arguments})"
        values = [key] if isinstance(key, str) else key
        with self._locking:
            # Postgres would grant a lock twice to one connection.
            if key in self._locks and not held:
                return False
            self._locks.discard(key)
            try:
                if (holder := self._lock_holder) and (holder.closed or _has_news(holder)):
                    holder.close()
                    self._release_lock_holder()
                if held and not self._lock_holder:
                    return False
                self._lock_holder = self._lock_holder or self._checkout()
                if (done := self._lock_holder.execute(sql, values).rowcount > 0) and not held:
                    self._locks.add(key)
                return done
            except psycopg.OperationalError as error:
                raise _unavailable(error) from error
            finally:
                if not self._locks:
                    self._release_lock_holder()

    def _release_lock_holder(self) -> None:
        if self._lock_holder:
            self._pool.putconn(self._lock_holder)
            self._lock_holder = None

    def _touch(self, probe: Future[bool]) -> None:
        try:
            self._pool.putconn(self._live_connection(_TRY_SECONDS, 0))
        except psycopg.Error:
            probe.set_result(False)
        else:
            probe.set_result(True)

    def _live_connection(self, seconds: float, trusted_seconds: float) -> Connection:
        """The pool's own check pauses ever longer for each connection that a restart broke."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                connection = self._pool.getconn(_TRY_SECONDS)
            except PoolTimeout:
                if time.monotonic() < deadline and not self._is_long_gone():
                    continue
                # The pool only says that it timed out; one direct try names the cause.
                if self._refused_at > self._answered_at:
                    self._connect_directly()
                if time.monotonic() < deadline:
                    continue
                raise PoolTimeout(f"no connection was free for {seconds:g} seconds") from None
            try:
                age = time.monotonic() - self._pinged_at.get(connection, 0.0)
                if age >= trusted_seconds or _has_news(connection):
                    connection.execute("")
                    self._answered_at = self._pinged_at[connection] = time.monotonic()
                return connection
            except BaseException as error:
                connection.close()
                self._pool.putconn(connection)
                if not isinstance(error, psycopg.OperationalError) or time.monotonic() > deadline:
                    raise

    def _note_refusal(self, _pool: object) -> None:
        if self._refused_at <= self._answered_at:
            self._refused_at = time.monotonic()

    def _is_long_gone(self) -> bool:
        """Callers wait through a restart, but should not pile up during an outage."""
        return self._answered_at < self._refused_at < time.monotonic() - _PATIENCE_SECONDS

    def _connect_directly(self) -> None:
        psycopg.connect(self.url, **self._options).close()


def describe_server(db: Database) -> str:
    (row,) = db.rows(
        "select split_part(current_setting('server_version'), ' ', 1) as postgres,"
        " (select extversion from pg_extension where extname = 'vector') as pgvector"
    )
    return f"Postgres {row['postgres']} with pgvector {row['pgvector']}"
