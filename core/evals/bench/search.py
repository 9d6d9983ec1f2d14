"""Indexing and search, alone or beside LlamaIndex."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from statistics import mean, median

import numpy as np

from core.config import ROOT
from core.encoders import embedder
from core.encoders.embedder import TorchEmbedder
from core.errors import Unavailable
from core.evals.bench.run import Figures, Run
from core.evals.metrics import ndcg
from core.retrieval.embedding import EMBEDDING
from core.retrieval.keywords import KeywordIndex
from core.retrieval.terms import query_terms, terms
from core.store.library.passages import StoredPassage

_COMPARED_PASSAGES = 100
Search = Callable[[list[str]], list[int]]
# Each builds an index, and gives its search and its way to take in one more document.
Engine = Callable[[list[str]], tuple[Search, Callable[[str], object]]]


def quality(run: Run) -> Figures:
    began, cpu_began = time.perf_counter(), time.process_time()
    searchable: list[float] = []

    def watch(task: str, done: int, total: int) -> None:
        # Embedding starts once every document is stored; a search then builds the keyword index.
        due = task == EMBEDDING and not searchable
        if due and run.app.library.search(run.owner, run.cases[0].text, "whole"):
            searchable.append(time.perf_counter() - began)
        run.progress(task, done, total)

    seconds = run.add(run.corpus, "whole", watch)
    cpu_seconds = time.process_time() - cpu_began
    names, middle, p95 = run.search_all("whole")
    pairs = [(found, case.gains) for found, case in zip(names, run.cases, strict=True)]
    return {
        "ndcg@10": mean(ndcg(found, gains) for found, gains in pairs),
        "hit@5": mean(float(any(gains.get(n) for n in found[:5])) for found, gains in pairs),
        "index_s": seconds,
        "cpu_s": cpu_seconds,
        "keywords_ready_s": searchable[0] if searchable else seconds,
        "search_ms": middle,
        "search_p95_ms": p95,
    }


def has_peer() -> bool:
    return bool(find_spec("llama_index") and find_spec("faiss"))


def run_peer(run: Run, task: str, *given: object) -> Figures:
    run.progress("Running LlamaIndex", 0, 1)
    arguments = task, run.app.settings().embedding_model, run.folder, *given
    child = subprocess.run(
        [sys.executable, "-P", "-m", "core.evals.bench.peer", *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if child.returncode:
        raise Unavailable(f"The peer failed: {child.stderr[-500:]}")
    run.progress("Running LlamaIndex", 1, 1)
    figures: Figures = json.loads((run.folder / "figures.json").read_bytes())
    return figures


def against_peer(run: Run) -> Figures:
    if not has_peer():
        raise Unavailable('The peer is not installed. In a clone, run: pip install ".[bench]"')
    tenth = run.add(run.corpus[::10], "tenth")
    ours, peer = quality(run), run_peer(run, "records", run.data)
    return (
        ours
        | {f"peer_{name}": value for name, value in peer.items()}
        | {
            "index_speed_ratio": peer["index_s"] / ours["index_s"],
            "index_cpu_ratio": peer["cpu_s"] / ours["cpu_s"],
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


def _rank_bm25(texts: list[str]) -> tuple[Search, Callable[[str], object]]:
    from rank_bm25 import BM25Okapi

    corpus = [terms(text) for text in texts]
    index = BM25Okapi(corpus)
    return (
        lambda words: np.argsort(-index.get_scores(words))[:10].tolist(),
        lambda text: BM25Okapi([*corpus, terms(text)]),
    )


def _bm25s(texts: list[str]) -> tuple[Search, Callable[[str], object]]:
    import bm25s

    corpus, index = [terms(text) for text in texts], bm25s.BM25()
    index.index(corpus, show_progress=False)
    k = min(10, len(texts))
    return (
        lambda words: index.retrieve([words], k=k, show_progress=False)[0][0].tolist(),
        lambda text: bm25s.BM25().index([*corpus, terms(text)], show_progress=False),
    )


def _tantivy(texts: list[str]) -> tuple[Search, Callable[[str], object]]:
    index, count = KeywordIndex(), len(texts)
    index.update(StoredPassage(n, n, "", "", text, "en") for n, text in enumerate(texts))
    return (
        lambda words: list(index.search(words, 10)),
        lambda text: index.update(
            [StoredPassage(count, count, "", "", text, "en")], after=count - 1
        ),
    )


def keyword_engines(run: Run) -> Figures:
    """Three BM25 engines on the same terms: why Tantivy serves, and rank-bm25 is a baseline."""
    corpus, cases = run.corpus, run.cases
    engines: dict[str, Engine] = {"rank_bm25": _rank_bm25, "tantivy": _tantivy}
    if find_spec("bm25s"):
        engines["bm25s"] = _bm25s
    texts = [f"{row.get('title', '')}\n{row['text']}" for row in corpus]
    figures = {}
    for name, build in engines.items():
        search, add = build(texts)
        times, scores = [], []
        for case in cases:
            words, began = query_terms(case.text, ["en"]), time.perf_counter()
            found = search(words) if words else []
            times.append(time.perf_counter() - began)
            scores.append(ndcg([str(corpus[row]["_id"]) for row in found], case.gains))
        began = time.perf_counter()
        add(texts[0])
        figures[f"{name}_add_one_ms"] = 1000 * (time.perf_counter() - began)
        figures[f"{name}_search_ms"] = 1000 * median(times)
        figures[f"{name}_ndcg@10"] = mean(scores)
    return figures
