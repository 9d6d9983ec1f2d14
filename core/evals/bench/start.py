"""The time from a fresh copy of a checkout to its first checked answer, with every cache cold."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from core.config import ROOT, SETTING_NAMES
from core.errors import BadInput, Unavailable
from core.evals.bench.load.rig import Client
from core.evals.bench.load.stand_in import standing_in
from core.evals.bench.loopback import free_port, is_healthy
from core.evals.bench.run import Figures
from core.types import DEFAULT_COLLECTION, Progress

_QUESTION = "Why was turbine T3 out of service?"
_CACHES = ("HF_HOME", "PIP_CACHE_DIR", "UV_CACHE_DIR", "SOURCEBOOK_CACHE", "SOURCEBOOK_HOME")
# What a newcomer's shell would not have.
_UNSET = (*SETTING_NAMES, "HF_HUB_CACHE", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV")
_NOT_IN_A_CLONE = shutil.ignore_patterns(".venv", ".git", ".env", "__pycache__", ".*_cache")


def measure(against: Path | None, progress: Progress) -> Figures:
    """This checkout goes first, so the other gains from whatever the network has cached."""
    checkouts = {"": ROOT} | ({"peer_": against} if against else {})
    for checkout in checkouts.values():
        if not (checkout / "run.py").is_file():
            raise BadInput(f"{checkout} is no checkout of Sourcebook: it has no run.py.")
    figures: Figures = {}
    for done, (prefix, checkout) in enumerate(checkouts.items()):
        progress("Installing and asking", done, len(checkouts))
        with tempfile.TemporaryDirectory(prefix="sourcebook-bench-") as folder:
            # As root, Postgres runs under another account.
            Path(folder).chmod(0o755)
            times = _first_answer(checkout, Path(folder))
        figures |= {prefix + name: seconds for name, seconds in times.items()}
    progress("Installing and asking", len(checkouts), len(checkouts))
    if against:
        figures["share_of_peer_time"] = figures["answer_s"] / figures["peer_answer_s"]
    return figures


def _first_answer(checkout: Path, folder: Path) -> Figures:
    clone, port, log = folder / "clone", free_port(), folder / "output.log"
    shutil.copytree(checkout, clone, ignore=_NOT_IN_A_CLONE, copy_function=shutil.copyfile)
    env = {name: value for name, value in os.environ.items() if name not in _UNSET}
    env |= {name: str(folder / name.lower()) for name in _CACHES}
    run = [getattr(sys, "_base_executable", sys.executable), "run.py"]
    with standing_in() as model, log.open("wb") as output:
        env |= {"LLM_PROVIDER": "openai-compatible", "LLM_BASE_URL": model.url, "LLM_MODEL": "any"}

        def command(*words: str) -> bytes:
            done = subprocess.run([*run, *words], env=env, cwd=clone, capture_output=True)
            return done.stdout

        began, times = time.perf_counter(), Figures()
        server = subprocess.Popen(
            [*run, "--port", str(port)], env=env, cwd=clone, stdout=output, stderr=output
        )
        try:
            while not is_healthy(port):
                if server.poll() is not None:
                    said = log.read_text(errors="replace")[-2000:]
                    raise Unavailable(f"{checkout} did not start:\n{said}")
                if (clone / ".venv/installed").exists():
                    times.setdefault("installed_s", time.perf_counter() - began)
                time.sleep(0.2)
            times["serving_s"] = time.perf_counter() - began
            client = Client(port, json.loads(command("token", "create", "a", "--json"))["token"])
            sample = (ROOT / "data/sample/library").iterdir()
            client.upload({f.name: f.read_text("utf-8") for f in sample}, DEFAULT_COLLECTION)
            times["indexed_s"] = time.perf_counter() - began
            answer = client.ask(_QUESTION, DEFAULT_COLLECTION).result
            times["answer_s"] = time.perf_counter() - began
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(60)
            server.kill()
            if (clone / ".venv/installed").exists():
                command("stop")
    verdicts = {claim["verdict"] for claim in answer.get("claims", [])}
    if not verdicts or "unchecked" in verdicts:
        raise Unavailable(f"{checkout} gave no checked answer: {answer}")
    return times
