import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from core.config import ROOT
from core.documents import limits
from core.documents.pool import WORKERS, Pool
from core.documents.readers import File
from core.errors import Unreadable

NOTE = File(b"The ferry leaves at six.", "a.txt")


@pytest.fixture
def warm():
    """A pool and its one child."""
    before = set(psutil.Process().children())
    with closing(Pool()) as pool:
        pool.read(NOTE)
        [child] = set(psutil.Process().children()) - before
        yield pool, child


def test_a_child_is_reused_and_stays_light(warm):
    pool, child = warm
    before = psutil.Process().children()
    with pytest.raises(Unreadable, match="damaged"):
        pool.read(File(b"%PDF-1.4"))
    assert pool.read(NOTE).text == "The ferry leaves at six."
    assert psutil.Process().children() == before
    assert child.memory_info().rss < 100 * limits.MB


@pytest.mark.parametrize("fault", ["stopped after", "crashed", "MB of memory"])
def test_a_hang_a_crash_or_greed_costs_only_that_file(warm, monkeypatch, fault):
    pool, child = warm
    child.suspend()
    with monkeypatch.context() as patch:
        if fault == "crashed":
            threading.Timer(0.5, child.kill).start()
        else:
            patch.setattr(limits, "FILE_SECONDS" if "stop" in fault else "MAX_MEMORY_MB", 0.1)
        with pytest.raises(Unreadable, match=fault):
            pool.read(NOTE)
    assert not child.is_running()
    assert pool.read(NOTE).blocks


def test_one_users_slow_files_leave_room_for_another_users(monkeypatch):
    begun, release = threading.Semaphore(0), threading.Event()

    def read(_child, file, *_, **__):
        if file is not NOTE:
            begun.release()
            release.wait(60)
        return file.name

    monkeypatch.setattr("core.documents.pool._Child.read", read)
    with closing(Pool()) as pool, ThreadPoolExecutor(3 * WORKERS + 1) as threads:
        for _ in range(3 * WORKERS):
            threads.submit(pool.read, File(b"scan", "scan.pdf"), owner="tova")
        try:
            assert all(begun.acquire(timeout=30) for _ in range(WORKERS))
            assert threads.submit(pool.read, NOTE, owner="ivo").result(30) == "a.txt"
            assert not begun.acquire(blocking=False)
        finally:
            release.set()


def test_a_child_ends_with_its_parent():
    script = "from core.documents import read; read(b'a', 'a'); print(flush=True); input()"
    with psutil.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        children = parent.children(recursive=True)
        parent.kill()
    for _ in range(100):
        # Where nothing reaps orphans, an ended one stays a zombie.
        _, left = psutil.wait_procs(children, timeout=0.1)
        if not (alive := [child for child in left if child.status() != psutil.STATUS_ZOMBIE]):
            break
    assert children
    assert not alive
