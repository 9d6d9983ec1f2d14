"""What one home keeps for its server (data, password, address), and how its processes are found."""

import json
import os
import secrets
import shutil
import socket
import stat
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from urllib.parse import quote

import psutil

from core.errors import Unavailable
from core.store.local_postgres.programs import (
    MAJOR_VERSION,
    hand_over,
    make_folder,
    program,
    run_program,
    unprivileged_account,
)

USER = "sourcebook"
LOOPBACK = "127.0.0.1"
# Unicode case rules. Postgres 17 has its own, which do not depend on the system's locales.
_LOCALE = (
    ["--locale=en-US"]
    if MAJOR_VERSION == "16"
    else ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
)
_END_SECONDS = 60


@dataclass(frozen=True)
class Address:
    """Kept across restarts, so that a running app finds a restarted server."""

    # Shown in the title of each of the server's processes, which is how they are recognised.
    name: str
    # Tells a copy of a home from the original, whose server it must not use.
    data_identity: str
    host: str
    port: int


class Cluster:
    def __init__(self, home: Path) -> None:
        self.folder = home / "postgres"
        self.data = self.folder / "data"
        # On Windows, recovery after a crash stalls on an open file inside the data folder.
        self.log = self.folder / "server.log"
        self.pid_file = self.data / "postmaster.pid"
        # Tells a running Sourcebook that the server was stopped on purpose.
        self.stopped_file = self.folder / "stopped"
        self._password_file = self.folder / "password"
        self._address_file = self.folder / "address.json"

    def create(self, cache: Path) -> None:
        """Make the data folder, which appears only once it is whole."""
        for unfinished in self.folder.glob("new-*"):
            shutil.rmtree(unfinished, ignore_errors=True)
        # A new name each time: the initdb of a killed command may still be writing.
        staging = self.folder / f"new-{secrets.token_hex(4)}"
        make_folder(staging, 0o700)
        make_folder(staging / "data", 0o700)
        password = secrets.token_hex(24)
        _write_private(self._password_file, password)
        _write_private(staging / "password", password)
        hand_over(staging)
        failure = run_program(
            program(cache, "initdb"),
            f"--username={USER}",
            "--pwfile=../password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            *_LOCALE,
            data=staging / "data",
        )
        if failure is None:
            (staging / "data").rename(self.data)
        shutil.rmtree(staging, ignore_errors=True)
        if failure:
            raise Unavailable(f"The local database could not be made in {self.folder}:\n{failure}")

    def check_version(self) -> None:
        version = (self.data / "PG_VERSION").read_text().strip()
        if version != MAJOR_VERSION:
            raise Unavailable(
                f"{self.data} was made by Postgres {version}, and this Sourcebook runs Postgres "
                f"{MAJOR_VERSION}. Use the Sourcebook that made it, or convert it with pg_upgrade."
            )

    def url(self, address: Address) -> str:
        user = f"{USER}:{self._password_file.read_text().strip()}"
        # Spelled out, so that the user's PG* variables do not apply.
        options = "sslmode=disable&gssencmode=disable"
        if address.host == LOOPBACK:
            return f"postgresql://{user}@{LOOPBACK}:{address.port}/postgres?{options}"
        host = quote(address.host)
        return f"postgresql://{user}@/postgres?host={host}&port={address.port}&{options}"

    def address(self) -> Address | None:
        """Where the server listened last."""
        try:
            address = Address(**json.loads(self._address_file.read_text()))
            return address if address.data_identity == self._identity() else None
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def claim_address(self) -> Address:
        """The last address if it is still ours to use, else a new one."""
        address = self.address() or Address(_new_name(), self._identity(), "", 0)
        if sys.platform == "win32":
            address = replace(address, host=LOOPBACK, port=_free_port(address.port))
        else:
            address = replace(address, host=str(_socket_folder(address.host)), port=5432)
        _write_private(self._address_file, json.dumps(asdict(address)))
        return address

    def _identity(self) -> str:
        status = self.data.stat()
        return f"{status.st_dev}:{status.st_ino}"


def is_private(address: Address) -> bool:
    """False when someone else could be listening there, waiting for our password."""
    return address.host == LOOPBACK or _is_private_folder(Path(address.host))


def _new_name() -> str:
    return f"sourcebook-{secrets.token_hex(6)}"


def _is_private_folder(folder: Path) -> bool:
    if sys.platform == "win32" or not os.path.lexists(folder):
        return False
    account = unprivileged_account()
    status = folder.lstat()
    owner = account.uid if account else os.geteuid()
    return stat.S_ISDIR(status.st_mode) and status.st_uid == owner and not status.st_mode & 0o077


def _socket_folder(last: str) -> Path:
    """A socket's path is limited to about 100 bytes, so it cannot be in the home."""
    if last and _is_private_folder(Path(last)):
        for left_behind in Path(last).glob(".s.PGSQL.*"):
            left_behind.unlink(missing_ok=True)
        return Path(last)
    if last and not os.path.lexists(last) and Path(last).parent.is_dir():
        folder = Path(last)
    else:
        folder = Path("/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir(), _new_name())
    folder.mkdir(0o700)
    hand_over(folder)
    return folder


def _free_port(preferred: int) -> int:
    with socket.socket() as probe:
        try:
            probe.bind((LOOPBACK, preferred))
        except OSError:
            probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def _write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def postmaster(cluster: Cluster, address: Address | None) -> psutil.Process | None:
    """A process id alone proves nothing: ids are reused."""
    process = _in_pid_file(cluster)
    if process and address and f"cluster_name={address.name}" in _title(process):
        return process
    return None


def clear_remains(cluster: Cluster, address: Address | None) -> None:
    """Remove what a killed postmaster left, which would stop the next one from starting."""
    if postmaster(cluster, address):
        return
    if address:
        # A child in the middle of a query does not notice that its parent is gone.
        prefix = f"postgres: {address.name}: "
        for child in [each for each in psutil.process_iter() if _title(each).startswith(prefix)]:
            with suppress(psutil.NoSuchProcess):
                child.kill()
            wait_for_end(child)
    process = _in_pid_file(cluster)
    title = _title(process) if process else ""
    # A server that someone started by hand keeps its file, and Postgres reports the clash.
    started_by_hand = "postgres" in title.lower() and "cluster_name=sourcebook-" not in title
    if not started_by_hand and not postmaster(cluster, address):
        cluster.pid_file.unlink(missing_ok=True)


def wait_for_end(process: psutil.Process) -> None:
    """Unlike psutil's wait, this accepts a zombie: some containers never reap them."""
    deadline = time.monotonic() + _END_SECONDS
    with suppress(psutil.NoSuchProcess):
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                raise Unavailable(f"The local database (process {process.pid}) does not stop.")
            time.sleep(0.02)


def _in_pid_file(cluster: Cluster) -> psutil.Process | None:
    try:
        return psutil.Process(int(cluster.pid_file.read_bytes().partition(b"\n")[0]))
    except (FileNotFoundError, ValueError, psutil.Error):
        return None


def _title(process: psutil.Process) -> str:
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""
