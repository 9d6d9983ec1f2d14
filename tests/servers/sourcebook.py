"""The real server and the real command line, each in a process of its own."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from unittest import mock

from core.evals.bench import loopback
from tests.servers import launcher

COMMAND = [sys.executable, "-m", "tests.servers.launcher"]
# The models for other languages take minutes to fetch, so only a live test asks for them.
ENGLISH_ONLY = {"CHECK_MULTILINGUAL_MODEL": "none"}
_MAIN = sys.modules["__main__"]


def process_environment(env: Mapping[str, str]) -> dict[str, str]:
    return loopback.process_environment({**ENGLISH_ONLY, **env})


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


class Forked:
    """A command forked from a process that has done its imports, with the methods of a `Popen`."""

    def __init__(self, *how) -> None:
        # Streamlit's AppTest leaves its script there, and the child would run it.
        sys.modules["__main__"] = _MAIN
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.servers.preloaded"])
        self._process = context.Process(target=launcher.become, args=how, daemon=True)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        if (status := self.poll()) is None:
            raise subprocess.TimeoutExpired("sourcebook", timeout)
        return status

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)


class Launched:
    """Imports are most of a start, so tests fork. `cold` starts a new interpreter, as users do."""

    def __init__(self, env: Mapping[str, str], cold: bool = False) -> None:
        super().__init__({**ENGLISH_ONLY, **env})
        # multiprocessing would run a plain script's own code again in the child.
        self._forks = not cold and sys.platform == "linux" and "PYTEST_VERSION" in os.environ

    def launch(self) -> None:
        if self._forks:
            self._log.write_bytes(b"")
            env = process_environment(self.env)
            self.process = Forked(self._arguments, env, self._folder.name, self._log)
        else:
            with mock.patch.object(loopback, "COMMAND", COMMAND):
                super().launch()


class WorkerProcess(Launched, loopback.Worker):
    """`sourcebook worker`."""


class Served(Launched, loopback.Server):
    """`sourcebook serve` on a free port, and commands with its settings."""

    def restart(self, kill: bool = False) -> None:
        self.stop(kill)
        self.start()

    def command(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return run_command(self.env, *args, stdin=stdin)
