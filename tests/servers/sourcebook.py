"""The real server and the real command line, each in a process of its own."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import httpx

from core.config import ROOT, SETTING_NAMES

COMMAND = [sys.executable, "-m", "core"]


def process_environment(env: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in SETTING_NAMES}
    if cache := os.environ.get("SOURCEBOOK_CACHE"):
        inherited["SOURCEBOOK_CACHE"] = cache
    return {**inherited, "PYTHONPATH": str(ROOT), **env}


def run_command(
    env: Mapping[str, str], *args: str, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    # An empty working folder holds no .env.
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            [*COMMAND, *args],
            env=process_environment(env),
            cwd=folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )


class _Process:
    """A command that runs until it is stopped. Changes to `env` apply at the next `restart`."""

    def __init__(self, env: Mapping[str, str], *arguments: str) -> None:
        self.env, self._arguments = dict(env), arguments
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
        raise NotImplementedError

    def start(self) -> None:
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *self._arguments],
                env=process_environment(self.env),
                cwd=self._folder.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            if self.is_ready():
                return
            time.sleep(0.1)
        self.stop(kill=True)
        raise RuntimeError(f"`{self._arguments[0]}` did not start:\n{self.output}")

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

    def restart(self, kill: bool = False) -> None:
        self.stop(kill)
        self.start()

    def command(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return run_command(self.env, *args, stdin=stdin)


class Served(_Process):
    """`sourcebook serve` on a free port."""

    def __init__(self, env: Mapping[str, str]) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(env, "serve", "--port", str(self.port))

    def is_ready(self) -> bool:
        try:
            # Loading certificates for every try would take a core from the server that is starting.
            reply = httpx.get(f"{self.url}/healthz", trust_env=False, verify=False)
        except httpx.TransportError:
            return False
        return reply.status_code == 200


class WorkerProcess(_Process):
    """`sourcebook worker`."""

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(env, "worker")

    def is_ready(self) -> bool:
        return "The worker is ready." in self.output
