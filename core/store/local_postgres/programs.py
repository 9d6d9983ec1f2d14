"""Installs Postgres and pgvector from conda-forge, once for all homes, and runs their programs.

Postgres refuses to run as root, so root hands it to an unprivileged account.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from core.config import is_root
from core.errors import BadSettings, Unavailable
from core.types import Progress

# conda-forge builds pgvector for Windows against Postgres 16 only.
MAJOR_VERSION = "16" if sys.platform == "win32" else "17"
PACKAGES = (f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8")
_TASK = "Installing Postgres"
ACCOUNT_NAMES = ("sourcebook", "nobody")
# Linux lets a process use the folder it was started in without passing through the ones above.
# So a home that only root can enter needs no change of permissions.
OWN_FOLDER = Path("/proc/self/cwd")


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


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int


def unprivileged_account() -> Account | None:
    """The account that runs the server for root; None for anyone else, who runs it directly."""
    if sys.platform == "win32" or not is_root():
        return None
    import pwd

    for name in ACCOUNT_NAMES:
        try:
            entry = pwd.getpwnam(name)
        except KeyError:
            continue
        return Account(name, entry.pw_uid, entry.pw_gid)
    raise Unavailable(
        "Postgres will not run as root, and this system has no account 'nobody'. "
        "Create one with `useradd --system sourcebook`, or set DATABASE_URL."
    )


def enters_by_own_folder() -> bool:
    return is_root() and OWN_FOLDER.is_dir()


def make_folder(folder: Path, mode: int) -> None:
    """Create `folder` and its parents. Those that exist keep their permissions."""
    if folder.is_dir():
        return
    make_folder(folder.parent, 0o755)
    try:
        # Python's private mode on Windows shuts out the restricted token that Postgres runs with.
        folder.mkdir(0o777 if sys.platform == "win32" else mode)
    except FileExistsError:
        if not folder.is_dir():
            raise
    else:
        if is_root():
            folder.chmod(mode)  # A strict umask would shut the account out.


def hand_over(folder: Path) -> None:
    """Give a folder of ours, and all in it, to the account."""
    account = unprivileged_account()
    if sys.platform == "win32" or account is None or folder.stat().st_uid == account.uid:
        return
    # The folder itself comes last, so that an interrupted run is repeated.
    for path in (*folder.rglob("*"), folder):
        os.chown(path, account.uid, account.gid, follow_symlinks=False)


def require_reach(folder: Path, setting: str) -> None:
    """Refuse a folder that the account cannot enter, naming the one that is in the way."""
    account = unprivileged_account()
    if account is None:
        return
    for step in (*reversed(folder.parents), folder):
        # The system is asked, since access lists can allow what the mode bits do not.
        asked = subprocess.run(["/bin/sh", "-c", 'test -x "$0"', step], **_as(account))
        if asked.returncode != 0:
            raise BadSettings(
                f"Postgres will not run as root, and the account '{account.name}' that runs it "
                f"cannot enter {step}. Set {setting} to a folder outside it (or unset it), "
                "run as an ordinary user, or set DATABASE_URL."
            )


def run_program(program: Path, *arguments: str, data: Path, log: Path | None = None) -> str | None:
    """Run a Postgres program in and on the folder `data`. Returns its output if it failed."""
    # The server gets none of our keys, and none of the user's own PG* variables.
    kept = ("SYSTEMROOT", "COMSPEC", "TEMP", "TMP", "TZ")
    environment = {name: os.environ[name] for name in kept if name in os.environ} | {
        "PATH": os.pathsep.join([str(program.parent), os.defpath]),
        "LC_ALL": "C",
        # pg_ctl would pass a -D argument through a shell.
        "PGDATA": str(OWN_FOLDER if enters_by_own_folder() else data),
    }
    options = _as(unprivileged_account())
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # A file, because the server would hold a pipe open. Its account may be unable to open one.
    with log.open("a+b") if log else tempfile.TemporaryFile() as output:
        done = subprocess.run(
            [program, *arguments],
            cwd=data,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **options,
        )
        if done.returncode == 0:
            return None
        output.seek(0)
        return output.read().decode(errors="replace").strip() or f"exit status {done.returncode}"


def _as(account: Account | None) -> dict[str, Any]:
    return {"user": account.uid, "group": account.gid, "extra_groups": []} if account else {}
