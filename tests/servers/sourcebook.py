"""The real server and the real command line, each in a process of its own."""

import subprocess
import tempfile
from collections.abc import Mapping

from core.evals.bench.loopback import COMMAND, Server, process_environment
from core.evals.bench.loopback import Worker as WorkerProcess

__all__ = ["COMMAND", "Served", "WorkerProcess", "process_environment", "run_command"]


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


class Served(Server):
    """`sourcebook serve` on a free port, and commands with its settings."""

    def restart(self, kill: bool = False) -> None:
        self.stop(kill)
        self.start()

    def command(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return run_command(self.env, *args, stdin=stdin)
