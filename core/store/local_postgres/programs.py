"""Postgres and pgvector from conda-forge, installed once for all homes."""

import asyncio
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from core.config import is_root
from core.errors import Unavailable
from core.store.local_postgres.account import make_folder, require_reach
from core.types import Progress

# conda-forge builds pgvector for Windows against Postgres 16 only.
MAJOR_VERSION = "16" if sys.platform == "win32" else "17"
PACKAGES = (f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8")
_TASK = "Installing Postgres"


def program(cache: Path, name: str) -> Path:
    if sys.platform == "win32":
        return _prefix(cache) / "Library" / "bin" / f"{name}.exe"
    return _prefix(cache) / "bin" / name


def install(cache: Path, progress: Progress) -> None:
    make_folder(cache, 0o755)
    require_reach(cache, "SOURCEBOOK_CACHE")
    prefix = _prefix(cache)
    if _is_installed(prefix):
        return
    with FileLock(cache / "postgres.lock"):
        if _is_installed(prefix):
            return
        progress(_TASK, 0, 1)
        downloads = cache / "postgres-downloads"
        for unfinished in (prefix, downloads):
            shutil.rmtree(unfinished, ignore_errors=True)
        try:
            # The caller's thread may be running an event loop of its own.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _download(prefix, downloads)).result()
        except Exception as error:  # rattler's errors share no base class.
            # Its threads abort a Python that exits while they are still winding down.
            time.sleep(0.5)
            raise Unavailable(
                f"Postgres could not be installed from conda-forge: {str(error).strip()}\n"
                "Check the connection and try again, or set DATABASE_URL."
            ) from error
        shutil.rmtree(downloads, ignore_errors=True)
        if is_root():
            _open_for_reading(prefix)
        (prefix / "installed").write_bytes(bytes(prefix))
        progress(_TASK, 1, 1)


def _prefix(cache: Path) -> Path:
    return cache / f"postgres-{MAJOR_VERSION}"


def _is_installed(prefix: Path) -> bool:
    """The programs have their own path built in, so a moved cache does not count."""
    marker = prefix / "installed"
    return marker.is_file() and marker.read_bytes() == bytes(prefix)


async def _download(prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


def _open_for_reading(prefix: Path) -> None:
    """Let the unprivileged account run the programs, whatever root's umask."""
    for path in (prefix, *prefix.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
