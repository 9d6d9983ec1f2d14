"""run.py with real venv, pip and uv, on a tiny project and indexes on loopback."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from functools import partial

import psutil
import pytest

from core.config import ROOT, Settings
from tests.servers.base import LoopbackServer, Response
from tests.servers.hub import HubServer
from tests.waiting import eventually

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


class Index(LoopbackServer):
    """A package index whose wheels each hold one module."""

    def __init__(self, **packages):
        super().__init__()
        self.packages = packages

    def handle(self, request):
        name, _, file = request.path.strip("/").partition("/")
        name = name.replace("-", "_")
        if name not in self.packages:
            return Response(status=404)
        version, module = self.packages[name]
        if not file:
            wheel = f"{name}-{version}-py3-none-any.whl"
            return Response(f'<a href="{wheel}">{wheel}</a>', content_type="text/html")
        about, data = f"{name}-{version}.dist-info", io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for path, text in {
                f"{name}.py": module,
                f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}",
                f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
                f"{about}/RECORD": "",
            }.items():
                archive.writestr(zipfile.ZipInfo(path), text)
        return Response(data.getvalue(), content_type="application/zip")

    def asked_by(self, name):
        asked = (each for each in self.requests if each.path.startswith(f"/{name}/"))
        return {each.headers["user-agent"].partition("/")[0] for each in asked}


@pytest.fixture(scope="module")
def cpu_index():
    with Index(torch=("2+cpu", "")) as server:
        yield server


@pytest.fixture(scope="module")
def project(tmp_path_factory, cpu_index):
    folder = tmp_path_factory.mktemp("run") / "a checkout"
    (folder / "data").mkdir(parents=True)
    script, count = re.subn(r"https://[^\s\"]+", cpu_index.url, (ROOT / "run.py").read_text())
    assert count == 1
    (folder / "run.py").write_text(script)
    shutil.copy(ROOT / "data/models.toml", folder / "data")
    (folder / "pyproject.toml").write_text(PYPROJECT)
    (folder / "backend.py").write_text(BACKEND)
    (folder / "constraints.txt").touch()
    (folder / "builds").touch()
    return folder


def launch(project, *arguments, stderr=None, **more):
    """With none of this machine's own pip settings, and no index unless `more` allows one."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "UV_", "TORCH_"))}
    env |= {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_NO_INDEX": "1",
        "PYTHONPATH": "",
        "PATH": "",
    }
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.Popen(
        [sys.executable, project / "run.py", *arguments],
        env=env | more,
        cwd=project.parent,
        stdout=subprocess.PIPE,
        stderr=stderr,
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


def installed(project, name):
    return [path.name for path in project.glob(f".venv/lib/*/site-packages/{name}-*")]


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the usual build has no CUDA")
def test_pytorchs_cpu_build_is_taken_unless_something_speaks_against_it(
    project, cpu_index, tmp_path, monkeypatch
):
    def said(**env):
        change_pins(project)
        process = launch(project, "list", stderr=subprocess.PIPE, **{"PIP_NO_INDEX": "0"} | env)
        output, errors = process.communicate()
        assert json.loads(output)[1:] == ["list"]
        return errors

    program(tmp_path, "nvidia-smi", "")
    said(PATH=str(tmp_path))
    said(TORCH_INDEX_URL="none")
    assert "package source that pip is set to" in said(PIP_FIND_LINKS=str(tmp_path))
    assert cpu_index.requests == []
    with monkeypatch.context() as patch:
        patch.setattr(cpu_index, "handle", lambda _: Response(status=503))
        assert "index of CPU builds is out of reach" in said()
    said()
    assert installed(project, "torch") == ["torch-2+cpu.dist-info"]


def test_uv_installs_under_pips_settings_while_the_models_download(project, tmp_path):
    uv = pytest.importorskip("uv").find_uv_bin()
    packages = {"uv": ("1", f"import os, sys; os.execv({uv!r}, ['uv', *sys.argv[1:]])")}
    # The real client, from this environment.
    here = f"import sys; sys.path[:0] = {sys.path!r}; del sys.modules[__name__]\n"
    packages["huggingface_hub"] = "1", here + "import huggingface_hub"
    other = shutil.copytree(project, tmp_path / "other", ignore=shutil.ignore_patterns(".venv"))
    (other / "constraints.txt").write_text("uv==1\n")
    (tmp_path / ".env").write_text("RERANK_MODEL=mine\nCHECK_MODEL = mine\nREADER_MODEL=mine\n")
    (tmp_path / "limits.txt").write_text("torch<2\n")
    with (
        Index(**packages) as usual,
        Index(torch=("2", "")) as extra,
        HubServer(Settings().embedding_model) as hub,
    ):
        env = hub.env(tmp_path / "hub") | {
            "PIP_NO_INDEX": "0",
            "PIP_INDEX_URL": usual.url,
            "PIP_EXTRA_INDEX_URL": extra.url,
            "TORCH_INDEX_URL": usual.url,
            "EMBEDDING_MODEL": "",
        }
        with launch(other, **env, PIP_CONSTRAINT=str(tmp_path / "limits.txt")) as refused:
            assert refused.wait() == 1
        assert extra.asked_by("torch") == {"uv", "pip"}
        eventually(lambda: list(tmp_path.glob("hub/*/snapshots/*/onnx/*")))
        assert hub.downloads == ["tokenizer.json", "onnx/model_quantized.onnx"]

        extra.requests.clear()
        assert result(launch(other, **env))[1:] == ["serve"]
        assert extra.asked_by("torch") == {"uv"}
        assert installed(other, "torch") == ["torch-2.dist-info"]

        # uv has no equal of this setting.
        change_pins(other)
        assert result(launch(other, **env, PIP_PREFER_BINARY="1"))[1:] == ["serve"]
        assert next(other.glob(".venv/lib/*/*/tiny-*/INSTALLER")).read_text().strip() == "pip"


@pytest.mark.parametrize("version", [(3, 10), (3, 15)])
def test_an_unsupported_python_hands_over_to_one_on_path_or_says_so(tmp_path, version):
    script = f"import runpy, sys; sys.version_info = {version}; del sys.argv[0]; "
    script += "runpy.run_path(sys.argv[0])"
    command = [sys.executable, "-c", script, ROOT / "run.py", "list"]
    run = partial(subprocess.run, command, env={"PATH": tmp_path}, capture_output=True, text=True)
    program(tmp_path, "python3.14", "exit 127")
    refused = run()
    assert refused.returncode == 1
    assert f"needs Python 3.11 to 3.14, and this is Python 3.{version[1]}" in refused.stderr
    program(tmp_path, "python3.12", 'echo "3.12 ran $*"')
    assert run().stdout == f"3.12 ran {ROOT / 'run.py'} list\n"
