"""Sourcebook installed outside the checkout. Its dependencies are borrowed, to keep this quick."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from core.config import ROOT
from tests.browser.driver import launch
from tests.servers import sourcebook

OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]


def run(*command, cwd=None):
    environment = os.environ | {"PYTHONPATH": ""}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, with a developer's secrets lying beside it."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs git and a clone")
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *arguments, cwd=folder)
    for secret in (".env", ".streamlit/secrets.toml"):
        (folder / secret).write_text("KEY = 'secret'\n")
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


def install(source, folder):
    """Install into a new environment, and return that environment's paths."""
    venv.create(folder, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": folder})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", source)
    unseen = "import importlib.util as u; print(u.find_spec('core'), u.find_spec('pages'))"
    assert run(python, "-c", unseen).split() == ["None", "None"]
    return paths


def test_the_wheel_ships_the_whole_app_under_one_name_and_no_secret(repository, wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    shipped = ["core", "pages", "Home.py", "migrations", "data", "fixtures", ".streamlit"]
    shipped += [".env.example", "docs/claim-check.md", "docs/evaluation.md"]
    files = run("git", "ls-files", "-z", *shipped, cwd=repository).split("\0")[:-1]
    expected = {f"sourcebook/{name}" for name in files} - {"sourcebook/core/launcher.py"}
    assert names - {"sourcebook/core/launcher.py"} == expected | {"sourcebook/__main__.py"}


def test_an_install_from_git_has_the_wheel_s_files_and_command(repository, wheel, tmp_path):
    paths = install(f"git+{repository.as_uri()}", tmp_path / "venv")
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if ".dist-info/" not in name:
                assert Path(paths["purelib"], name).read_bytes() == archive.read(name), name
    assert "serve" in run(shutil.which("sourcebook", path=paths["scripts"]), "--help")


def test_serve_add_and_ask_work_outside_the_checkout(wheel, tmp_path, monkeypatch):
    installed = shutil.which("sourcebook", path=install(wheel, tmp_path / "venv")["scripts"])
    monkeypatch.setattr(sourcebook, "COMMAND", [installed])
    env = {"SOURCEBOOK_HOME": str(tmp_path / "home"), "PYTHONPATH": ""}
    notes = tmp_path / "bridge.md"
    notes.write_text("# The harbour bridge\n\nThe harbour bridge opened to traffic in 1932.\n")
    try:
        with sourcebook.Served(env, cold=True) as served:
            assert httpx.get(f"{served.url}/api/threads", trust_env=False).status_code == 401
            with sync_playwright() as playwright:
                page = launch(playwright).new_page()
                page.goto(served.url)
                expect(page.locator("input[type=password]")).to_be_visible(timeout=120_000)
            added = served.command("add", str(notes), "--json")
            assert added.returncode == 0, added.stderr
            asked = served.command("ask", "When did the harbour bridge open?", "--json")
            assert asked.returncode == 0, asked.stderr
    finally:
        stopped = sourcebook.run_command(env, "stop", "--json")
    answer = json.loads(asked.stdout)
    assert "1932" in answer["text"]
    assert [source["name"] for source in answer["sources"]] == ["bridge.md"]
    assert json.loads(stopped.stdout) == {"stopped": True}
