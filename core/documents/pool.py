"""Reads files in reusable child processes, so that a hang or a crash costs only that file."""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from core.documents import limits
from core.documents.document import Document
from core.documents.readers import File, check_size
from core.errors import Unreadable

WORKERS = max(2, min(os.cpu_count() or 1, 4))
# Python seldom hands memory back, so a child that has grown past this is not kept.
_RETIRE_MB = 400
_CHECK_SECONDS = 0.25
_TREE = Path(__file__).resolve().parents[2]


def child_environment() -> dict[str, str]:
    """For a Python child, so that it imports this same copy of `core`."""
    path = os.pathsep.join(filter(None, [str(_TREE), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path}


class _Child:
    def __init__(self) -> None:
        # Not multiprocessing: a fork copies the server, and a spawn imports its main module.
        self.process = psutil.Popen(
            [sys.executable, "-P", "-m", "core.documents.child", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=child_environment() | {"OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, name="reader-replies", daemon=True).start()

    def read(self, file: File, seconds: float, is_final: bool) -> Document | Unreadable:
        """Returns the reader's own refusal, and raises when the child is no longer fit for use."""
        began = time.monotonic()
        deadline = began + seconds
        with suppress(OSError):  # The listener reports a child that has died.
            pickle.dump((file, seconds, is_final), self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
        while True:
            try:
                kind, value = self._replies.get(timeout=_CHECK_SECONDS)
            except queue.Empty:
                kind, value = "waiting", None
            if isinstance(value, Document | Unreadable):
                return value
            if kind == "time":
                deadline = max(deadline, time.monotonic() + value)
            if time.monotonic() > deadline:
                raise Unreadable(f"Reading was stopped after {deadline - began:.0f} seconds.")
            if kind == "ended":
                raise Unreadable("The reader crashed on this file, which is probably damaged.")
            if self.megabytes() > limits.MAX_MEMORY_MB:
                raise Unreadable(
                    f"Reading needs more than {limits.MAX_MEMORY_MB:,} MB of memory. "
                    "Split the file into smaller ones."
                )

    def megabytes(self) -> float:
        with suppress(psutil.Error):
            return float(sum(process.memory_info().rss for process in self._family()) / limits.MB)
        return 0

    def end(self) -> None:
        with suppress(psutil.Error):
            for process in self._family():
                process.kill()
        with suppress(OSError):
            self.process.stdin.close()
        self.process.wait()

    def _family(self) -> list[psutil.Process]:
        # In a Windows virtual environment, python.exe only launches the real interpreter.
        return [*(self.process.children() if os.name == "nt" else []), self.process]

    def _listen(self) -> None:
        with self.process.stdout as replies, suppress(Exception):
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(("ended", None))


class _Lane:
    """Admits `WORKERS` reads. An owner who has none may start one more, up to twice that."""

    def __init__(self) -> None:
        self._owners: list[str] = []
        self._freed = threading.Condition()

    @contextmanager
    def turn(self, owner: str) -> Iterator[None]:
        with self._freed:
            while len(self._owners) >= (WORKERS if owner in self._owners else 2 * WORKERS):
                self._freed.wait()
            self._owners.append(owner)
        try:
            yield
        finally:
            with self._freed:
                self._owners.remove(owner)
                self._freed.notify_all()


class Pool:
    """Safe to share between threads. Children start on demand."""

    def __init__(self) -> None:
        self._idle: list[_Child] = []
        self._lock = threading.Lock()
        # Reads that someone is waiting for have their own lane, so a long scan delays no answer.
        self._lanes = {is_urgent: _Lane() for is_urgent in (False, True)}

    def read(self, file: File, seconds: float | None = None, owner: str = "") -> Document:
        check_size(file.data)
        with self._lanes[seconds is not None].turn(owner):
            child = self._take()
            try:
                allowed = seconds or limits.seconds_for(len(file.data))
                result = child.read(file, allowed, is_final=seconds is not None)
            except BaseException:
                child.end()
                raise
            self._give_back(child)
        if isinstance(result, Unreadable):
            raise result
        return result

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().end()

    def _take(self) -> _Child:
        with self._lock:
            while self._idle:
                child = self._idle.pop()
                if child.process.poll() is None:
                    return child
                child.end()
        try:
            return _Child()
        except OSError as error:
            raise Unreadable(f"No reader process could be started: {error.strerror}.") from None

    def _give_back(self, child: _Child) -> None:
        with self._lock:
            if len(self._idle) < WORKERS and child.megabytes() < _RETIRE_MB:
                self._idle.append(child)
                return
        child.end()


_POOL = Pool()
atexit.register(_POOL.close)


def read(
    data: bytes,
    name: str,
    *,
    password: str | None = None,
    served_as: str | None = None,
    charset: str | None = None,
    seconds: float | None = None,
    owner: str = "",
    as_draft: bool = False,
    as_grid: bool = False,
) -> Document:
    """Read a file, or raise `Unreadable`. `seconds` replaces the usual limits, scans' included."""
    file = File(data, name, password, served_as, charset, as_draft, as_grid)
    return _POOL.read(file, seconds, owner)
