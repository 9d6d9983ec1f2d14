"""run.py with real venv and pip, on a tiny project that needs no download."""

import json
import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from core.config import ROOT

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = r"""
import pathlib, time, zipfile

def build_editable(folder, *_, **__):
    with open("builds", "a") as log:
        log.write("x")
    while pathlib.Path("hang").exists():
        time.sleep(0.05)
    if pathlib.Path("fail").exists():
        raise SystemExit("the build failed")
    name = "tiny-1-py3-none-any.whl"
    echo = "import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[1:]])); sys.exit(3)"
    with zipfile.ZipFile(pathlib.Path(folder, name), "w") as wheel:
        wheel.writestr("sourcebook/__main__.py", echo)
        wheel.writestr("pytest.py", echo)
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    return name

build_wheel = build_editable
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "a checkout"
    folder.mkdir()
    shutil.copy(ROOT / "run.py", folder)
    (folder / "pyproject.toml").write_text(PYPROJECT)
    (folder / "backend.py").write_text(BACKEND)
    (folder / "constraints.txt").touch()
    (folder / "builds").touch()
    return folder


def launch(project, *arguments):
    return subprocess.Popen(
        [sys.executable, project / "run.py", *arguments],
        env=os.environ | {"PIP_NO_INDEX": "1", "PYTHONPATH": "", "TORCH_INDEX_URL": ""},
        cwd=project.parent,
        stdout=subprocess.PIPE,
        text=True,
    )


def result(process):
    """The folder and arguments that the command got; its output and status must pass through."""
    output, _ = process.communicate()
    assert process.returncode == 3
    return json.loads(output)


def builds(project):
    return len((project / "builds").read_text())


def change_pins(project):
    with (project / "constraints.txt").open("a") as pins:
        pins.write("# changed\n")
    return builds(project)


def test_two_at_once_install_once_and_later_runs_not_at_all(project):
    before = change_pins(project)
    for process in [launch(project, "list"), launch(project, "list")]:
        assert result(process)[1:] == ["list"]
    assert result(launch(project, "list"))[1:] == ["list"]
    assert builds(project) == before + 1


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ([], ["serve"]),
        (["--port", "9000"], ["serve", "--port", "9000"]),
        (["--json", "list"], ["--json", "list"]),
        (["ask", "test", "--json"], ["ask", "test", "--json"]),
    ],
)
def test_commands_run_in_the_callers_folder(project, given, passed):
    assert result(launch(project, *given)) == [str(project.parent), *passed]


def test_tests_run_in_the_checkout(project):
    arguments = ["--live", "-k", "one or two"]
    assert result(launch(project, "test", *arguments)) == [str(project), *arguments]


def test_a_failed_install_is_tried_again(project):
    change_pins(project)
    (project / "fail").touch()
    with launch(project) as failed:
        assert failed.wait() == 1
    (project / "fail").unlink()
    assert result(launch(project))[1:] == ["serve"]


def test_a_killed_install_is_done_again_from_nothing(project):
    before = change_pins(project)
    (project / "hang").touch()
    with launch(project) as killed:
        while builds(project) == before:
            assert killed.poll() is None
            time.sleep(0.05)
        for process in [killed, *psutil.Process(killed.pid).children(recursive=True)]:
            process.kill()
    (project / "hang").unlink()
    half_written = project / ".venv" / "half-written"
    half_written.touch()
    assert result(launch(project))[1:] == ["serve"]
    assert not half_written.exists()


def test_an_old_python_is_told_so():
    script = "import runpy, sys; sys.version_info = (3, 10, 0); runpy.run_path(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-c", script, ROOT / "run.py"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "needs Python 3.11 or newer, and this is Python 3.10" in done.stderr
