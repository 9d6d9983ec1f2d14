"""Converts a cross-encoder to an int8 ONNX graph, which is kept in the cache."""

import hashlib
import json
import logging
import os
import shutil
import subprocess
import sys
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from tokenizers import Tokenizer

from core.config import ROOT
from core.encoders import files
from core.encoders.runtime import Graph, load_tokenizer
from core.errors import Unavailable

logger = logging.getLogger(__name__)

# Raise it when a different graph would be written.
_FORMAT = 1
_WINDOW = 512


def load_converted(name: str, cache: Path) -> tuple[Graph, Tokenizer, list[str]]:
    """A model's graph, tokenizer and labels. A damaged copy is made again."""
    with files.preparing(name):
        folder = converted(name, cache)
        try:
            return _load(folder)
        except Exception as error:  # Neither runtime has a base class for its errors.
            logger.error("The model in %s is damaged, and is made again: %s", folder, error)
        shutil.rmtree(folder, ignore_errors=True)
        folder = converted(name, cache)
        try:
            return _load(folder)
        except Exception as error:
            raise files.cannot_load(name, error) from error


def _load(folder: Path) -> tuple[Graph, Tokenizer, list[str]]:
    about = json.loads((folder / "about.json").read_bytes())
    # Garbled weights would load, and give wrong verdicts.
    for file, checksum in about.get("checksums", {}).items():
        if _checksum(folder / file) != checksum:
            raise ValueError(f"{file} does not match its checksum.")
    tokenizer = load_tokenizer(folder / "tokenizer.json")
    tokenizer.enable_truncation(about["window"])
    return Graph(folder / "model.onnx"), tokenizer, about["labels"]


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while part := file.read(1 << 20):
            checksum = zlib.crc32(part, checksum)
    return checksum


def converted(name: str, cache: Path) -> Path:
    """The folder of a model's graph, made if need be."""
    identity = " ".join(filter(None, [name, files.revision_of(name)]))
    if Path(name).is_dir():
        name = str(Path(name).resolve())
        # The converter would spend ten seconds on its imports before it said so.
        if not Path(name, "config.json").is_file():
            raise files.cannot_load(name, "The folder has no config.json.")
        identity = f"{name} {max((f.stat().st_mtime for f in Path(name).iterdir()), default=0)}"
    digest = hashlib.sha256(f"{_FORMAT} {identity}".encode()).hexdigest()[:12]
    folder = cache / "onnx" / f"{Path(name).name}-{digest}"
    if folder.is_dir():
        return folder
    draft = Path(f"{folder}.draft")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with files.preparing(name), FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                if files.needs_torch(name):
                    _convert_in_child(name, draft)
                else:
                    files.from_pinned(name, partial(_convert_pinned, draft))
                draft.rename(folder)
    except OSError as error:
        raise Unavailable(f"The model {name} could not be saved in {cache}: {error}") from error
    return folder


def _convert_pinned(folder: Path, config_file: Path, tokenizer: Path, weights: Path) -> None:
    from safetensors import safe_open

    from core.encoders.graphs import write_graph

    config = json.loads(config_file.read_bytes())
    write_graph(config, safe_open(weights, "numpy").get_tensor, _WINDOW, folder / "model.onnx")
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    describe(folder, config, _WINDOW)


def describe(folder: Path, config: Mapping[str, Any], window: int) -> None:
    labels = sorted(config.get("id2label", {}).items(), key=lambda pair: int(pair[0]))
    about = {
        "labels": [label.lower() for _, label in labels],
        "window": window,
        "checksums": {file.name: _checksum(file) for file in folder.iterdir()},
    }
    (folder / "about.json").write_text(json.dumps(about), encoding="utf-8")


def _convert_in_child(name: str, folder: Path) -> None:
    print(f"Preparing {name} for this processor (once)...", file=sys.stderr)
    files.discard_damaged(name)
    child = subprocess.run(
        [sys.executable, "-P", "-m", "core.encoders.export", name, str(folder)],
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if child.returncode:
        shutil.rmtree(folder)
        raise files.cannot_load(name, child.stdout or f"exit status {child.returncode}")
