"""Cross-encoders: models that read two texts together, such as a question and a passage."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from core.config import ROOT
from core.encoders.files import cannot_load
from core.encoders.runtime import Floats, Graph, load_once, load_tokenizer, on_all_cores

# Raise it when export.py would write a different graph.
_EXPORT_FORMAT = 1


class PairScorer:
    def __init__(self, folder: Path) -> None:
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        self.labels: list[str] = about["labels"]
        self._tokenizer = load_tokenizer(folder / "tokenizer.json")
        self._tokenizer.enable_truncation(about["window"])
        self.vocabulary_size: int = self._tokenizer.get_vocab_size()
        self._graph = Graph(folder / "model.onnx")

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A row for each pair and a column for each label."""
        rows = on_all_cores(lambda pair: self._graph.run(self._tokenizer.encode(*pair)), pairs)
        return np.array(rows, dtype=np.float32).reshape(len(pairs), len(self.labels))


def exported(name: str, cache: Path) -> Path:
    identity = name
    if Path(name).is_dir():
        name = str(Path(name).resolve())
        identity = f"{name} {max((f.stat().st_mtime for f in Path(name).iterdir()), default=0)}"
    digest = hashlib.sha256(f"{_EXPORT_FORMAT} {identity}".encode()).hexdigest()[:12]
    folder = cache / "onnx" / f"{Path(name).name}-{digest}"
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            print(f"Preparing {name} for this processor (once)...", file=sys.stderr)
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            child = subprocess.run(
                [sys.executable, "-P", "-m", "core.encoders.export", name, str(draft)],
                env={**os.environ, "PYTHONPATH": str(ROOT)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
                errors="replace",
            )
            if child.returncode:
                shutil.rmtree(draft)
                raise cannot_load(name, child.stdout or f"exit status {child.returncode}")
            draft.rename(folder)
    return folder


@load_once
def pair_scorer(name: str, cache: Path) -> PairScorer:
    return PairScorer(exported(name, cache))
