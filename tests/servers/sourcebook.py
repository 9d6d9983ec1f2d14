"""The real server and the real command line, each in a process of its own."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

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


class Served:
    """`sourcebook serve` on a free port. Changes to `env` apply at the next `restart`."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = dict(env)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "serve.log"

    def __enter__(self) -> "Served":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    @property
    def output(self) -> str:
        """All that the server has printed since it last started."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def start(self) -> None:
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", "--port", str(self.port)],
                env=process_environment(self.env),
                cwd=self._folder.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if httpx.get(f"{self.url}/healthz", trust_env=False).status_code == 200:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.3)
        self.stop(kill=True)
        raise RuntimeError(f"The server did not start:\n{self.output}")

    def stop(self, kill: bool = False) -> int:
        """Returns the server's exit status."""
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
