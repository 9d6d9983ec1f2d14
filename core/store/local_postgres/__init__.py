"""A private Postgres server with pgvector for each home, used when DATABASE_URL is not set.

It outlives the command that started it.
"""

import logging
import os
import shlex
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock
from psycopg import pq

from core.config import Settings, is_root
from core.errors import BadSettings, SourcebookError, Unavailable
from core.store import disk
from core.store.local_postgres import programs
from core.store.local_postgres.cluster import (
    LOOPBACK,
    Address,
    Cluster,
    clear_remains,
    is_private,
    postmaster,
    wait_for_end,
)
from core.types import Progress, no_progress

# Recovery after a crash replays up to a gigabyte of log.
_START_SECONDS = 300
# A postmaster that is not listening after this long has lost its socket.
_LISTEN_SECONDS = 2
# Postgres cannot start without room for another file of its log, which has 16.
_MEGABYTES_TO_START = 17
logger = logging.getLogger(__name__)

_EVERY_SECONDS = 2.0


def start(settings: Settings, progress: Progress = no_progress) -> str:
    """Install, create and start whatever is missing, and return the database's URL."""
    cluster, cache = Cluster(settings.sourcebook_home), settings.sourcebook_cache
    with _plain_errors():
        _prepare_folder(cluster)
        if url := _url_if_ready(cluster):
            return url
        with FileLock(cluster.folder / "lock"):
            if url := _wait_for_running(cluster):
                return url
            programs.install(cache, progress)
            if not cluster.data.exists():
                progress("Creating the database", 0, 1)
                cluster.create(cache)
                progress("Creating the database", 1, 1)
            cluster.check_version()
            return _launch(cluster, cache)


def revive(settings: Settings) -> bool:
    """Start the server if it has died, and say so. One that `stop` ended stays down."""
    cluster = Cluster(settings.sourcebook_home)
    with _plain_errors():
        if not _has_died(cluster):
            return False
        with FileLock(cluster.folder / "lock"):
            if died := _has_died(cluster):
                _launch(cluster, settings.sourcebook_cache)
            return died


def _has_died(cluster: Cluster) -> bool:
    address = cluster.address()
    return bool(address and not cluster.stopped_file.exists() and not postmaster(cluster, address))


def stop(settings: Settings) -> bool:
    """Stop the server; False if it was not running."""
    cluster = Cluster(settings.sourcebook_home)
    with _plain_errors():
        if not cluster.folder.is_dir():
            return False
        _require_own(cluster.folder)
        with FileLock(cluster.folder / "lock"):
            address = cluster.address()
            if address is None:
                return False
            # A full disk must not keep it from stopping.
            with suppress(OSError):
                cluster.stopped_file.touch()
            running = postmaster(cluster, address)
            if running and sys.platform == "win32":
                pg_ctl = programs.program(settings.sourcebook_cache, "pg_ctl")
                programs.run_program(pg_ctl, "stop", "--mode=fast", data=cluster.data)
                wait_for_end(running)
            elif running:
                _shut_down(running)
            clear_remains(cluster, address)
            if address.host != LOOPBACK:
                with suppress(OSError):
                    Path(address.host).rmdir()
            return running is not None


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"The local database cannot use its files: {error}. "
            "Check SOURCEBOOK_HOME and SOURCEBOOK_CACHE."
        ) from error


def _prepare_folder(cluster: Cluster) -> None:
    # Root's default cache is inside its default home, so the account must pass through that.
    programs.make_folder(cluster.folder.parent, 0o711 if is_root() else 0o700)
    by_path = is_root() and not programs.enters_by_own_folder()
    programs.make_folder(cluster.folder, 0o711 if by_path else 0o700)
    _require_own(cluster.folder)
    if by_path:
        programs.require_reach(cluster.folder, "SOURCEBOOK_HOME")


def _require_own(folder: Path) -> None:
    if sys.platform != "win32" and folder.stat().st_uid != os.geteuid():
        raise BadSettings(
            f"{folder} belongs to another user. Run Sourcebook as that user, "
            "or set SOURCEBOOK_HOME to a folder of your own."
        )


def _ping(cluster: Cluster, address: Address) -> int:
    if not is_private(address):
        return pq.Ping.NO_RESPONSE
    return pq.PGconn.ping(f"{cluster.url(address)}&connect_timeout=5".encode())


def _url_if_ready(cluster: Cluster) -> str | None:
    address = cluster.address()
    if address and postmaster(cluster, address) and _ping(cluster, address) == pq.Ping.OK:
        return cluster.url(address)
    return None


def _wait_for_running(cluster: Cluster) -> str | None:
    """The URL, once a server that is starting or recovering is ready; None if there is none."""
    address = cluster.address()
    began = last_heard = time.monotonic()
    while address and (running := postmaster(cluster, address)):
        state, now = _ping(cluster, address), time.monotonic()
        if state == pq.Ping.OK:
            return cluster.url(address)
        if now - began > _START_SECONDS:
            raise Unavailable(f"The local database is not getting ready. See {cluster.log}.")
        if state == pq.Ping.REJECT:
            last_heard = now
        elif now - last_heard > _LISTEN_SECONDS and address.host != LOOPBACK:
            _shut_down(running)
        time.sleep(0.05)
    return None


def _launch(cluster: Cluster, cache: Path) -> str:
    cluster.stopped_file.unlink(missing_ok=True)
    clear_remains(cluster, cluster.address())
    cluster.data.chmod(0o700)
    programs.hand_over(cluster.data)
    with suppress(OSError):
        cluster.log.replace(cluster.log.with_suffix(".previous.log"))
    with disk.writing(cluster.folder, "the database"):
        address = cluster.claim_address()
        cluster.log.touch(0o600)
    for older_log in cluster.data.glob("server*.log"):
        older_log.unlink()
    if address.host == LOOPBACK:
        listen = f"-c listen_addresses={LOOPBACK} -c unix_socket_directories="
    else:
        listen = f"-c listen_addresses= -c unix_socket_directories={shlex.quote(address.host)}"
    failure = programs.run_program(
        programs.program(cache, "pg_ctl"),
        "start",
        f"--timeout={_START_SECONDS}",
        "--silent",
        f"--options=-c cluster_name={address.name} -p {address.port} {listen}",
        data=cluster.data,
        log=cluster.log,
    )
    # Even after a failure: the pg_ctl of a killed command may have got there first.
    if url := _wait_for_running(cluster):
        return url
    disk.require_room(cluster.data, "the database", _MEGABYTES_TO_START)
    reason = "\n".join((failure or "").splitlines()[-10:])
    raise Unavailable(f"The local database in {cluster.data} did not start:\n{reason}")


def _shut_down(running: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        running.send_signal(signal.SIGINT)  # Postgres's fast shutdown.
    wait_for_end(running)


class Keeper:
    """Restarts a home's server when it dies under a running Sourcebook."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._closing = threading.Event()
        threading.Thread(target=self._watch, name="postgres-keeper", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _watch(self) -> None:
        last_reason = ""
        while not self._closing.wait(_EVERY_SECONDS):
            try:
                if revive(self._settings):
                    logger.warning("The local database had died, and was started again.")
                last_reason = ""
            except SourcebookError as error:
                # Its first line: the rest quotes Postgres's log, which may quote documents.
                reason = str(error).partition("\n")[0]
                if reason != last_reason:
                    logger.error("The local database has died, and cannot start yet. %s", reason)
                last_reason = reason
