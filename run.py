"""Set up whatever is missing, then run Sourcebook or its tests.

    python run.py [--host HOST] [--port PORT]       serve
    python run.py COMMAND ...                       any `sourcebook` command
    python run.py test [--live] [PYTEST ARGUMENTS]  the tests

Standard library only, in syntax that old Pythons can parse, so that they reach the version check.
"""

import os
import subprocess
import sys

# The pinned packages have wheels for these.
OLDEST, NEWEST = (3, 11), (3, 14)


def works(command):
    # type: (list[Any]) -> bool
    try:
        subprocess.check_output(command, stderr=subprocess.STDOUT)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


def become(command):
    # type: (list[Any]) -> NoReturn
    """Replace this process, so that signals and the exit status are the command's own."""
    if sys.platform == "win32":
        import signal

        signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl+C too.
        sys.exit(subprocess.call(command))
    os.execvp(command[0], command)


if not OLDEST <= sys.version_info[:2] <= NEWEST:
    for minor in range(NEWEST[1], OLDEST[1] - 1, -1):
        other = ["py", "-3.%d" % minor] if sys.platform == "win32" else ["python3.%d" % minor]
        # A version manager leaves commands on PATH for Pythons that it will not run.
        if works(other + ["-c", "import sys; sys.exit(sys.version_info[1] != %d)" % minor]):
            become(other + sys.argv)
    sys.exit(
        "Sourcebook needs Python %d.%d to %d.%d, and this is Python %d.%d. Install one of those "
        "so that it is on PATH, and run this again." % (OLDEST + NEWEST + sys.version_info[:2])
    )

import ast
import contextlib
import hashlib
import shutil
import time
from collections.abc import Iterator, Sequence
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
PIP = [str(PYTHON), "-m", "pip"]
# PyTorch's usual Linux build brings several GB of CUDA libraries.
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"

# uv reads none of pip's settings, so each is passed on. With one that is not here, pip installs.
UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
    "retries": "UV_HTTP_RETRIES",
}
UV_FLAGS = ("find-links", "constraint")
UV_SWITCHES = {"no-index": "--no-index", "no-cache-dir": "--no-cache"}
NOTHING_TO_UV = (
    "break-system-packages",
    "cache-dir",
    "disable-pip-version-check",
    "no-input",
    "progress-bar",
    "quiet",
    "require-virtualenv",
    "root-user-action",
)

# Runs beside the installer, with only the hub's client. The server later waits for the same files.
DOWNLOAD_MODELS = """
import os, pathlib, re, sys, tomllib
from huggingface_hub import hf_hub_download
saved = pathlib.Path(sys.argv[1]).read_text(errors="replace") if os.path.isfile(sys.argv[1]) else ""
chosen = {name for name, value in os.environ.items() if value}
chosen.update(re.findall(r"(?m)^\\s*(?:export +)?(\\w+) *= *\\S", saved))
for name, pin in tomllib.loads(pathlib.Path("data/models.toml").read_text()).items():
    if "early_unless" in pin and chosen.isdisjoint(pin["early_unless"]):
        for file in pin["files"]:
            hf_hub_download(pin.get("repository", name), file, revision=pin["revision"])
"""
COMPILE = "import compileall, os, sys; os.nice(19); compileall.compile_dir(sys.argv[1], quiet=2)"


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
    install("app", serving=arguments[0] == "serve")
    become([PYTHON, "-P", "-m", "sourcebook"] + arguments)


def names_command(arguments):
    # type: (list[str]) -> bool
    """Whether a word is there that is neither a flag nor the value of one of serve's."""
    return any(
        not word.startswith("-") and before not in ("--host", "--port")
        for before, word in zip([""] + arguments, arguments, strict=False)
    )


def install(kind, serving=False):
    # type: (str, bool) -> None
    """Bring .venv up to date. `kind` is "app", or "dev" for the test tools as well."""
    if is_installed(kind):
        return
    VENV.mkdir(exist_ok=True)
    with locked() as lock:
        if is_installed(kind):
            return
        # A package that was cut off half-way can look whole to pip.
        fresh = INSTALLING.exists() or not works(PIP + ["--version"])
        INSTALLING.touch()
        INSTALLED.unlink(missing_ok=True)
        say("Installing Sourcebook's packages in {}.".format(VENV))
        if fresh:
            create_venv(lock)
        installer = Installer(lock)
        if fresh and serving and installer.uv:
            download_models(installer)
        # What is used is compiled on import, unless Python is told not to keep the result.
        later = serving and sys.platform != "win32"
        installer.compiles = sys.dont_write_bytecode and not later
        project = ["--editable", ".[dev]" if kind == "dev" else "."]
        if not (install_torch(installer) and installer.install(project)):
            INSTALLING.unlink()  # It gave up in good order.
            sys.exit("The packages could not be installed; pip's message is above.")
        INSTALLED.write_text(fingerprint(kind))
        INSTALLING.unlink()
        if sys.dont_write_bytecode and later:
            start([PYTHON, "-c", COMPILE, VENV / "lib"], start_new_session=True)


class Installer:
    """uv, which is several times as quick, with pip's settings; else pip."""

    def __init__(self, lock):
        # type: (IO[str]) -> None
        self.lock, self.compiles = lock, False
        self.settings = pip_settings()
        known = set(UV_VARIABLES).union(UV_FLAGS, UV_SWITCHES, NOTHING_TO_UV)
        is_pinned = any(line.startswith("uv==") for line in CONSTRAINTS.read_text().splitlines())
        self.uv = is_pinned and known.issuperset(self.settings) and self._pip(["--quiet", "uv"])

    def install(self, arguments, pip_only=()):
        # type: (list[Any], Sequence[str]) -> bool
        if self.uv:
            if self._uv(arguments):
                return True
            say("uv could not do that. Trying pip.")
        return self._pip(arguments + list(pip_only))

    def _pip(self, arguments):
        # type: (list[Any]) -> bool
        compiling = "--compile" if self.compiles else "--no-compile"
        return self._run(PIP + ["install", compiling] + arguments, dict(os.environ))

    def _uv(self, arguments):
        # type: (list[Any]) -> bool
        command = [PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, "--no-config"]
        # Like pip, take the best version that any index has, and trust the system's certificates.
        command += ["--index-strategy", "unsafe-best-match", "--system-certs"]
        command += ["--compile-bytecode"] * self.compiles
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("UV_") or name == "UV_CACHE_DIR"
        }
        for name, value in self.settings.items():
            if name in UV_VARIABLES:  # Unlike a flag, a variable keeps a password out of `ps`.
                environment[UV_VARIABLES[name]] = " ".join(value.split())
            elif name in UV_FLAGS:
                command += ["--{}={}".format(name, each) for each in value.split()]
            elif name in UV_SWITCHES:
                command.append(UV_SWITCHES[name])
        return self._run(command + arguments, environment)

    def _run(self, command, environment):
        # type: (list[Any], dict[str, str]) -> bool
        status = call(command + ["--constraint", CONSTRAINTS.name], self.lock, environment)
        if status not in (0, 1, 2):
            sys.exit("The installer was cut off. Run this again.")
        return status == 0


def pip_settings():
    # type: () -> dict[str, str]
    """What `pip install` takes from its configuration files and PIP_ variables."""
    listing = subprocess.run(PIP + ["config", "list"], capture_output=True, text=True, cwd=ROOT)
    settings = {}
    for section in ("global.", "install.", ":env:."):
        for line in listing.stdout.splitlines():
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                settings[name] = ast.literal_eval(value)
    settings.pop("config-file", None)
    if settings.get("no-index", "").lower() in ("0", "false", "no", "off"):
        del settings["no-index"]
    return {name: value for name, value in settings.items() if value}


def install_torch(installer):
    # type: (Installer) -> bool
    """Put the right build of PyTorch in place, where that is not the one that pip would take."""
    chosen = os.environ.get("TORCH_INDEX_URL")
    if chosen:
        return chosen == "none" or installer.install(["--no-deps", "--index-url", chosen, "torch"])
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return True
    if installer.settings.keys() & {"index-url", "extra-index-url", "find-links", "no-index"}:
        say(
            "PyTorch comes from the package source that pip is set to. If that brings several GB "
            "of CUDA libraries, which are not needed, see TORCH_INDEX_URL in docs/hosting.md."
        )
    elif not installer.install(
        ["--no-deps", "--index-url", TORCH_CPU_INDEX, "torch"], pip_only=["--retries", "1"]
    ):
        say(
            "PyTorch's index of CPU builds is out of reach, so its usual build is installed. "
            "That works the same, and is several GB larger."
        )
    return True


def download_models(installer):
    # type: (Installer) -> None
    """Start on the default models. What fails here is tried again, and reported, by the server."""
    client = VENV / "hub-client"
    if installer.install(["--quiet", "--target", client, "huggingface-hub"]):
        variables = {"PYTHONPATH": str(client), "HF_HUB_DISABLE_TELEMETRY": "1"}
        saved = Path.cwd() / ".env"
        start([PYTHON, "-S", "-P", "-c", DOWNLOAD_MODELS, saved], env=os.environ | variables)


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


def call(command, lock=None, environment=None):
    # type: (list[Any], IO[str] | None, dict[str, str] | None) -> int
    """Run a set-up step. Standard output is kept for the command's own result."""
    # The child shares the lock, since it would go on installing if this process were killed.
    shared = [lock.fileno()] if lock and sys.platform != "win32" else []
    return subprocess.call(
        command,
        cwd=ROOT,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        pass_fds=shared,
    )


def start(command, **options):
    # type: (list[Any], **Any) -> None
    """Run something behind that nobody waits for."""
    nowhere = subprocess.DEVNULL
    subprocess.Popen(command, cwd=ROOT, stdin=nowhere, stdout=nowhere, stderr=nowhere, **options)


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
