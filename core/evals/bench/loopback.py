"""Sourcebook's commands and a pooler as child processes, for the load benchmark and for tests."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from core.config import ROOT, SETTING_NAMES
from core.errors import Unavailable
from core.store.local_postgres.programs import hand_over, unprivileged_account

COMMAND = [sys.executable, "-m", "core"]
_SECONDS_TO_START = 300


def process_environment(env: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in SETTING_NAMES}
    if cache := os.environ.get("SOURCEBOOK_CACHE"):
        inherited["SOURCEBOOK_CACHE"] = cache
    return {**inherited, "PYTHONPATH": str(ROOT), **env}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_healthy(port: int) -> bool:
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


class Running:
    """A command that runs until it is stopped. Changes to `env` apply at the next start."""

    def __init__(self, env: Mapping[str, str], *arguments: str) -> None:
        self.env, self._arguments = dict(env), arguments
        # An empty working folder holds no .env.
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "output.log"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    @property
    def output(self) -> str:
        """All that the process has printed since it last started."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def is_ready(self) -> bool:
        return True

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def launch(self) -> None:
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *self._arguments],
                env=process_environment(self.env),
                cwd=self._folder.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while self.process.poll() is None and time.monotonic() < deadline:
            if self.is_ready():
                return
            time.sleep(0.1)
        self.stop(kill=True)
        raise Unavailable(f"`{self._arguments[0]}` did not start:\n{self.output}")

    def stop(self, kill: bool = False) -> int:
        """Returns the process's exit status."""
        if kill:
            self.process.kill()
        else:
            self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


class Server(Running):
    """`sourcebook serve` on a free port."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(env, "serve", "--port", str(self.port))

    def is_ready(self) -> bool:
        return is_healthy(self.port)


class Worker(Running):
    """`sourcebook worker`."""

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(env, "worker")

    def is_ready(self) -> bool:
        return "The worker is ready." in self.output


def pooler_program() -> str | None:
    return shutil.which("pgbouncer", path=os.environ.get("PATH", "") + os.pathsep + "/usr/sbin")


@contextmanager
def pooled(database_url: str) -> Iterator[str]:
    """The URL of a private local database through PgBouncer, in session mode as at Supabase."""
    program = pooler_program()
    if program is None:
        raise Unavailable("PgBouncer is not installed. On Debian: apt-get install pgbouncer")
    url, port = urlsplit(database_url), free_port()
    where = {"host": url.hostname, "port": url.port} | dict(parse_qsl(url.query))
    password = unquote(url.password or "")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "users").write_text(f'"{url.username}" "{password}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={where['host']} port={where['port']}\n"
            f"[pgbouncer]\npool_mode = session\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
            "default_pool_size = 80\n"
        )
        hand_over(folder)
        as_user = ["-u", account.name] if (account := unprivileged_account()) else []
        with subprocess.Popen([program, "-q", *as_user, "pgbouncer.ini"], cwd=folder) as pooler:
            try:
                while not _listens(port):
                    if pooler.poll() is not None:
                        raise Unavailable(f"PgBouncer ended with status {pooler.returncode}.")
                    time.sleep(0.05)
                yield f"postgresql://{url.username}:{url.password}@127.0.0.1:{port}{url.path}"
            finally:
                pooler.kill()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
