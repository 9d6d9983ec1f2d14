"""Benchmarks. Each drives the facade on a scratch database, and gives its figures by name."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from core.app import App
from core.app.bench import answers, scale, search
from core.app.bench.run import Figures, Run
from core.evals import keyword_engines
from core.evals.claims_speed import measure_speed
from core.types import Progress

SUITES: dict[str, Callable[[Run], Figures]] = {
    "search": search.against_peer,
    "retrieval": search.quality,
    "keywords": lambda run: keyword_engines.compare(run.corpus, run.cases),
    "scale": scale.many_passages,
    "pdfs": scale.many_pdfs,
    "answers": answers.quality,
    "claims": lambda run: measure_speed(
        run.app.settings(), run.data, run.size or 200, run.progress
    ),
}
_KEPT_SETTINGS = ("SOURCEBOOK_CACHE", "EMBEDDING_", "RERANK_", "CHECK_", "READER_", "CHUNK_")


def bench(
    suite: str, data: Path, size: int | None, environment: Mapping[str, str], progress: Progress
) -> Figures:
    """The user's own library, database and language model are never touched."""
    with tempfile.TemporaryDirectory(prefix="sourcebook-bench-") as folder:
        scratch = {k: v for k, v in environment.items() if k.startswith(_KEPT_SETTINGS)}
        scratch["SOURCEBOOK_HOME"] = folder
        try:
            with closing(App.open(scratch, progress)) as app:
                app.load_search_models()
                figures = SUITES[suite](Run(app, data, Path(folder), size, progress))
        finally:
            App.stop_database(scratch)
    return {name: round(value, 4) for name, value in figures.items()}
