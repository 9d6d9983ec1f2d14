"""Indexing and search, alone or beside LlamaIndex."""

import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from statistics import mean

import numpy as np

from core.config import ROOT
from core.encoders import embedder
from core.encoders.embedder import TorchEmbedder
from core.errors import Unavailable
from core.evals.bench.run import Figures, Run
from core.evals.metrics import ndcg

_COMPARED_PASSAGES = 100


def quality(run: Run) -> Figures:
    began = time.perf_counter()
    searchable: list[float] = []

    def watch(task: str, done: int, total: int) -> None:
        # Embedding starts once every document is stored; a search then builds the keyword index.
        due = task.startswith("Embedding") and not searchable
        if due and run.app.library.search(run.owner, run.cases[0].text, "whole"):
            searchable.append(time.perf_counter() - began)
        run.progress(task, done, total)

    seconds = run.add(run.corpus, "whole", watch)
    names, median, p95 = run.search_all("whole")
    pairs = [(found, case.gains) for found, case in zip(names, run.cases, strict=True)]
    return {
        "ndcg@10": mean(ndcg(found, gains) for found, gains in pairs),
        "hit@5": mean(float(any(gains.get(n) for n in found[:5])) for found, gains in pairs),
        "index_s": seconds,
        "keywords_ready_s": searchable[0] if searchable else seconds,
        "search_ms": median,
        "search_p95_ms": p95,
    }


def against_peer(run: Run) -> Figures:
    if not (find_spec("llama_index") and find_spec("faiss")):
        raise Unavailable('The peer is not installed. In a clone, run: pip install ".[bench]"')
    tenth = run.add(run.corpus[::10], "tenth")
    ours = quality(run)
    run.progress("Running LlamaIndex", 0, 1)
    model = run.app.settings().embedding_model
    child = subprocess.run(
        [
            sys.executable,
            "-P",
            "-m",
            "core.evals.bench.peer",
            run.data.resolve(),
            model,
            run.folder,
        ],
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if child.returncode:
        raise Unavailable(f"The peer failed: {child.stderr[-500:]}")
    run.progress("Running LlamaIndex", 1, 1)
    peer = json.loads((run.folder / "figures.json").read_bytes())
    return (
        ours
        | {f"peer_{name}": value for name, value in peer.items()}
        | {
            "index_speed_ratio": peer["index_s"] / ours["index_s"],
            "keywords_sooner_ratio": peer["index_s"] / ours["keywords_ready_s"],
            "search_speed_ratio_default": peer["default_search_ms"] / ours["search_ms"],
            "search_speed_ratio_faiss": peer["faiss_search_ms"] / ours["search_ms"],
            "index_time_whole_over_tenth": ours["index_s"] / tenth,
            "cosine_to_reference": _agreement(run),
        }
    )


def _agreement(run: Run) -> float:
    settings = run.app.settings()
    step = max(1, len(run.corpus) // _COMPARED_PASSAGES)
    texts = [(row.get("title", ""), row["text"]) for row in run.corpus[::step]]
    ours, reference = (
        np.vstack(encoder.passages(texts))
        for encoder in (embedder(settings), TorchEmbedder(settings.embedding_model))
    )
    return float((ours * reference).sum(axis=1).mean())
