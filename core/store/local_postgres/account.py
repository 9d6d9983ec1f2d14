"""Who runs Postgres. It refuses to run as root, so root hands it to an unprivileged account."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.config import is_root
from core.errors import BadSettings, Unavailable

ACCOUNT_NAMES = ("sourcebook", "nobody")
# Linux lets a process use the folder it was started in without passing through the ones above.
# So a home that only root can enter needs no change of permissions.
OWN_FOLDER = Path("/proc/self/cwd")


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
