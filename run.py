"""Set up whatever is missing, then run Sourcebook or its tests.

    python run.py [--host HOST] [--port PORT]       serve
    python run.py COMMAND ...                       any `sourcebook` command
    python run.py test [--live] [PYTEST ARGUMENTS]  the tests

Standard library only, in syntax that old Pythons can parse, so that they reach the version check.
"""

import sys

if sys.version_info < (3, 11):
    sys.exit(
        "Sourcebook needs Python 3.11 or newer, and this is Python %d.%d. "
        "Install a newer one and run this file with it." % sys.version_info[:2]
    )

import contextlib
import hashlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NoReturn

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
CONSTRAINTS = ROOT / "constraints.txt"
LOCK = VENV / "run.lock"
INSTALLING = VENV / "installing"
INSTALLED = VENV / "installed"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def main(arguments):
    # type: (list[str]) -> None
    if arguments[:1] == ["test"]:
        install("dev")
        if "--live" not in arguments:
            get_chromium()
        os.chdir(ROOT)
        become([PYTHON, "-m", "pytest"] + arguments[1:])
    if arguments[:1] in (["-h"], ["--help"]):
        say(__doc__.rsplit("\n\n", 1)[0] + "\n")
        if not is_installed("app"):
            return
        arguments = ["--help"]
    elif not names_command(arguments):
        arguments = ["serve"] + arguments
    install("app")
    become([PYTHON, "-P", "-m", "sourcebook"] + arguments)


def names_command(arguments):
    # type: (list[str]) -> bool
    """Whether a word is there that is neither a flag nor the value of one of serve's."""
    return any(
        not word.startswith("-") and before not in ("--host", "--port")
        for before, word in zip([""] + arguments, arguments, strict=False)
    )


def install(kind):
    # type: (str) -> None
    """Bring .venv up to date. `kind` is "app", or "dev" for the test tools as well."""
    if is_installed(kind):
        return
    VENV.mkdir(exist_ok=True)
    with locked() as lock:
        if is_installed(kind):
            return
        # A package that was cut off half-way can look whole to pip.
        fresh = INSTALLING.exists() or not works([PYTHON, "-m", "pip", "--version"])
        INSTALLING.touch()
        INSTALLED.unlink(missing_ok=True)
        say("Installing Sourcebook's packages in {}. This takes a few minutes.".format(VENV))
        if fresh:
            create_venv(lock)
        pip = [PYTHON, "-m", "pip", "install", "--constraint", CONSTRAINTS.name]
        if not sys.dont_write_bytecode:
            pip.append("--no-compile")  # Halves the time; what is used is compiled on import.
        steps = [["--editable", ".[dev]" if kind == "dev" else "."]]
        if os.environ.get("TORCH_INDEX_URL"):
            steps.insert(0, ["--no-deps", "--index-url", os.environ["TORCH_INDEX_URL"], "torch"])
        elif fresh and sys.platform == "linux":
            say(
                "On Linux, PyTorch's usual build brings several GB of CUDA libraries that are not "
                "needed. To skip them, set TORCH_INDEX_URL: see docs/hosting.md."
            )
        for step in steps:
            status = call(pip + step, lock)
            if status == 1:  # pip gave up in good order.
                INSTALLING.unlink()
            if status != 0:
                sys.exit("The packages could not be installed; pip's message is above.")
        INSTALLED.write_text(fingerprint(kind))
        INSTALLING.unlink()


def is_installed(kind):
    # type: (str) -> bool
    try:
        stamp = INSTALLED.read_text()
    except FileNotFoundError:
        return False
    return PYTHON.exists() and stamp in (fingerprint(kind), fingerprint("dev"))


def fingerprint(kind):
    # type: (str) -> str
    pins = CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    return kind + " " + hashlib.sha256(bytes(ROOT) + pins).hexdigest()


def create_venv(lock):
    # type: (IO[str]) -> None
    for path in set(VENV.iterdir()) - {LOCK, INSTALLING}:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    # This may be running on the Python of the .venv that was just emptied.
    if call([getattr(sys, "_base_executable", sys.executable), "-m", "venv", VENV], lock) != 0:
        sys.exit("{} could not be made. On Debian or Ubuntu, install python3-venv.".format(VENV))


@contextlib.contextmanager
def locked():
    # type: () -> Iterator[IO[str]]
    """One installer at a time. The system frees the lock when its holders end, however they do."""
    with LOCK.open("a") as lock:
        if not try_lock(lock):
            say("Waiting for another command to finish installing.")
            while not try_lock(lock):
                time.sleep(0.2)
        yield lock


def try_lock(file):
    # type: (IO[str]) -> bool
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def get_chromium():
    # type: () -> None
    """The browser tests use a Chromium on PATH, else Playwright's own."""
    if any(shutil.which(name) for name in BROWSERS):
        return
    if sys.platform == "linux" and shutil.which("apt-get") and os.geteuid() == 0 and is_debian():
        say("Installing Chromium with apt-get, for the browser tests.")
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        call(["apt-get", "update", "-qq"])
        if call(["apt-get", "install", "-qq", "--no-install-recommends", "chromium"]) == 0:
            return
    if call([PYTHON, "-m", "playwright", "install", "chromium"]) != 0:
        say(
            "The browser tests need Chromium, and it could not be downloaded. Install Chromium or "
            "Chrome so that it is on PATH (Debian: sudo apt-get install chromium), then run this "
            "again. The other tests run now."
        )


def is_debian():
    # type: () -> bool
    """Ubuntu's package of Chromium only points to a snap."""
    import platform

    return platform.freedesktop_os_release().get("ID") == "debian"


def call(command, lock=None):
    # type: (list[Any], IO[str] | None) -> int
    """Run a set-up step. Standard output is kept for the command's own result."""
    # The child shares the lock, since it would go on installing if this process were killed.
    shared = [lock.fileno()] if lock and sys.platform != "win32" else []
    return subprocess.call(
        command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr, pass_fds=shared
    )


def works(command):
    # type: (list[Any]) -> bool
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def become(command):
    # type: (list[Any]) -> NoReturn
    """Replace this process, so that signals and the exit status are the command's own."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl+C too.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def say(message):
    # type: (str) -> None
    sys.stderr.write(message + "\n")
    sys.stderr.flush()


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit("Sourcebook could not be set up: {}".format(error))
