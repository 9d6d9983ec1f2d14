"""Finding a server's processes. A process id alone proves nothing: ids are reused."""

import time
from contextlib import suppress

import psutil

from core.errors import Unavailable
from core.store.local_postgres.cluster import Address, Cluster

_END_SECONDS = 60


def postmaster(cluster: Cluster, address: Address | None) -> psutil.Process | None:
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
