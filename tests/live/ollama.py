"""A real model for live tests: SmolLM2-1.7B under conda-forge's Ollama, on a loopback port.

`python -m tests.live.ollama` prints the settings that use it and serves until interrupted.
The first run downloads 3.4 GB and takes minutes; the program and the model are then cached.
"""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock

from core.config import parse_settings, read_environment

MODEL = "smollm2-1.7b"
WEIGHTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODELFILE = '''FROM .
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''
START_SECONDS = 120


@contextmanager
def serve(cache: Path) -> Iterator[dict[str, str]]:
    """Serve the model, building it if need be, and give the settings that use it."""
    folder = cache / "ollama"
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    with lock:
        program = _install(folder / "program")
    address = f"127.0.0.1:{_free_port()}"
    url = f"http://{address}"
    environment = os.environ | {
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_NO_CLOUD": "1",
        # Pruning at start would delete the files of a build that another run is making.
        "OLLAMA_NOPRUNE": "1",
        # Ollama writes a key pair below the home folder.
        "HOME": str(folder),
    }
    log_path = folder / "server.log"
    with log_path.open("ab") as log:
        server = subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log)
    try:
        _wait_until_ready(server, url, log_path)
        with lock:
            if httpx.post(f"{url}/api/show", json={"model": MODEL}, trust_env=False).is_error:
                _build(program, environment, folder)
            _delete_leftovers(folder / "models")
        yield {
            "LLM_PROVIDER": "ollama",
            "LLM_MODEL": MODEL,
            "LLM_BASE_URL": url,
            # On a small machine, reading a long prompt takes minutes.
            "LLM_TIMEOUT": "600",
        }
    finally:
        server.terminate()
        server.wait()


def _install(prefix: Path) -> Path:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], ["ollama * cpu*"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, show_progress=False)

    done = prefix / "installed"
    if not done.exists():
        print("Installing Ollama…", file=sys.stderr)
        asyncio.run(install())
        done.touch()
    return next(prefix.glob("**/ollama.exe")) if os.name == "nt" else prefix / "bin" / "ollama"


def _build(program: Path, environment: dict[str, str], folder: Path) -> None:
    from huggingface_hub import snapshot_download

    print(f"Building {MODEL}; this takes a few minutes, once…", file=sys.stderr)
    # Ollama refuses the links that the hub's own cache is made of.
    with tempfile.TemporaryDirectory(dir=folder) as weights:
        snapshot_download(
            WEIGHTS,
            local_dir=weights,
            allow_patterns=["model.safetensors", "*config.json", "tokenizer.json", "special_*"],
        )
        Path(weights, "Modelfile").write_text(MODELFILE, encoding="utf-8")
        command = [str(program), "create", MODEL, "--quantize", "q4_K_M"]
        subprocess.run(command, cwd=weights, env=environment, stdout=sys.stderr, check=True)


def _delete_leftovers(models: Path) -> None:
    """A build leaves gigabytes of inputs and intermediate files that no model refers to."""
    manifests = [path for path in (models / "manifests").rglob("*") if path.is_file()]
    in_use = "".join(path.read_text(encoding="utf-8") for path in manifests)
    for blob in (models / "blobs").iterdir():
        if in_use and blob.name.removeprefix("sha256-") not in in_use:
            blob.unlink()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _wait_until_ready(server: subprocess.Popen[bytes], url: str, log_path: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/api/version", trust_env=False).is_success:
                return
        time.sleep(0.2)
    raise RuntimeError(f"Ollama did not start; see {log_path}")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cache = parse_settings(read_environment(), complete=False).sourcebook_cache
    with suppress(KeyboardInterrupt), serve(cache) as settings:
        print("\n".join(f"{name}={value}" for name, value in settings.items()), flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
