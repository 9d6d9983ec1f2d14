"""Benchmarks. Each drives the facade on a scratch database, and gives its figures by name."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from core.app import App
from core.errors import BadInput
from core.evals.bench import answers, indexing, load, reach, reading, scale, search, start
from core.evals.bench.claims_speed import measure_speed
from core.evals.bench.run import Figures, Run
from core.evals.cases import SHIPPED
from core.types import Progress

SUITES: dict[str, Callable[[Run], Figures]] = {
    "search": search.against_peer,
    "retrieval": search.quality,
    "keywords": search.keyword_engines,
    "scale": scale.many_passages,
    "pdfs": scale.many_pdfs,
    "answers": answers.quality,
    "indexing": indexing.measure,
    "reach": reach.measure,
    "load": lambda run: load.measure(run, run.parts),
    "claims": lambda run: measure_speed(
        run.app.settings(), run.data, run.size or 200, run.progress
    ),
}
_KEPT_SETTINGS = (
    "SOURCEBOOK_CACHE",
    "EMBEDDING_",
    "RERANK_",
    "CHECK_",
    "READER_",
    "CHUNK_",
    "ANSWER_",
)


def bench(
    suite: str,
    data: Path | None,
    size: int | None,
    environment: Mapping[str, str],
    progress: Progress,
    parts: Sequence[str] = (),
    against: Path | None = None,
) -> Figures:
    """The user's own library, database and language model are never touched."""
    if suite not in ("load", "start") and data is None:
        raise BadInput(f"`bench {suite}` needs a test set: give --data.")
    if suite != "load" and parts:
        raise BadInput("Only `bench load` has parts.")
    if suite not in ("reading", "start", "indexing") and against:
        raise BadInput(f"`bench {suite}` does not run against another checkout.")
    if suite == "start":
        return _rounded(start.measure(against, progress))
    if suite == "reading" and data:
        return _rounded(reading.measure(data, against, progress))
    with tempfile.TemporaryDirectory(prefix="sourcebook-bench-") as folder:
        scratch = {k: v for k, v in environment.items() if k.startswith(_KEPT_SETTINGS)}
        scratch["SOURCEBOOK_HOME"] = folder
        try:
            with closing(App.open(scratch, progress)) as app:
                app.load_search_models()
                run = Run(app, data or SHIPPED, Path(folder), size, progress, parts, against)
                figures = SUITES[suite](run)
        finally:
            App.stop_database(scratch)
    return _rounded(figures)


def _rounded(figures: Figures) -> Figures:
    return {name: round(value, 4) for name, value in figures.items()}
