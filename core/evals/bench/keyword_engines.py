"""Three BM25 engines on the same terms: why Tantivy serves, and rank-bm25 is only the baseline."""

import statistics
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec

import numpy as np

from core.evals.datasets import Case, Row
from core.evals.metrics import ndcg
from core.retrieval.keywords import KeywordIndex
from core.retrieval.terms import query_terms, terms
from core.store.library.passages import StoredPassage

Search = Callable[[list[str]], list[int]]
# Each builds an index, and gives its search and its way to take in one more document.
Engine = Callable[[list[str]], tuple[Search, Callable[[str], object]]]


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


def compare(corpus: Sequence[Row], cases: Sequence[Case]) -> dict[str, float]:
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
        figures[f"{name}_search_ms"] = 1000 * statistics.median(times)
        figures[f"{name}_ndcg@10"] = statistics.mean(scores)
    return figures
