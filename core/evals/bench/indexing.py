"""A library of files from drop to ready: time, memory and reach, and a revised PDF's time."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import pypdfium2 as pdfium

from core.app import App
from core.config import ROOT
from core.errors import BadInput, Unavailable
from core.evals.bench import reach, search
from core.evals.bench.loopback import COMMAND, process_environment
from core.evals.bench.run import Figures, Run
from core.evals.datasets import write_rows
from core.retrieval.embedding import EMBEDDING

_PAGES = 200


def measure(run: Run) -> Figures:
    """Beside `run.against` if that is given, and beside LlamaIndex if it is installed."""
    files = run.sample(reach.library_of(run))
    names = {file.name for file in files}
    cases = [c for c in reach.cases_of(run) if {place.document for place in c.evidence} <= names]
    if not cases:
        raise BadInput("No question is about only those files. Give a larger --size.")
    run.progress("Indexing", 0, 1)
    figures = added(ROOT, files, run.app.context.environment)
    found = reach.compare(run.app, run.owner, cases, run.progress, only="thorough")
    figures |= {"questions": len(cases), "reach": found["thorough_reach"]}
    if run.against:
        run.progress("Indexing with the other checkout", 0, 1)
        elsewhere = run.app.context.environment | {"SOURCEBOOK_HOME": str(run.folder / "peer")}
        try:
            figures |= _beside("peer", added(run.against, files, elsewhere), figures)
        finally:
            App.stop_database(elsewhere)
    if search.has_peer():
        task = [case.model_dump() for case in cases]
        given = write_rows(run.folder / "questions.jsonl", task), found["thorough_characters"]
        figures |= _beside("llamaindex", search.run_peer(run, "files", *given, *files), figures)
    return figures | revised(run, files)


def _beside(name: str, theirs: Figures, ours: Figures) -> Figures:
    ratios = {f"{kind}_ratio": theirs[f"{kind}_s"] / ours[f"{kind}_s"] for kind in ("index", "cpu")}
    return {f"{name}_{figure}": value for figure, value in (theirs | ratios).items()}


def added(checkout: Path, files: Sequence[Path], settings: Mapping[str, str]) -> Figures:
    """`sourcebook add` with its readers. The database is already there, and is not counted."""
    paths = filter(None, [str(checkout.resolve()), os.environ.get("PYTHONPATH")])
    env = process_environment({**settings, "PYTHONPATH": os.pathsep.join(paths)})
    home = Path(settings["SOURCEBOOK_HOME"])
    home.mkdir(exist_ok=True)
    subprocess.run([*COMMAND, "migrate"], env=env, cwd=home, capture_output=True)
    log, began, peak, used = home / "add.log", time.perf_counter(), 0, dict[int, float]()
    with log.open("wb") as output:
        command = [*COMMAND, "add", *(file.resolve() for file in files)]
        child = psutil.Popen(command, env=env, cwd=home, stdout=output, stderr=output)
        while child.poll() is None:
            with suppress(psutil.Error):
                family = [child, *child.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                used |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(0.2)
    if child.returncode:
        raise Unavailable(f"{checkout} failed: {log.read_text(errors='replace')[-500:]}")
    seconds = time.perf_counter() - began
    return {"index_s": seconds, "cpu_s": sum(used.values()), "peak_memory_mb": peak / 1e6}


def revised(run: Run, files: Sequence[Path]) -> Figures:
    """The longest PDF's first 200 pages, and then the same with the middle one exchanged."""
    pdfs = [pdfium.PdfDocument(file) for file in files if file.suffix.lower() == ".pdf"]
    if not pdfs:
        return {}
    longest, file, seconds = max(pdfs, key=len), run.folder / "revised.pdf", []
    pages = list(range(min(len(longest), _PAGES)))
    middle, embedding_began = len(pages) // 2, list[float]()

    def watch(task: str, done: int, total: int) -> None:
        if task == EMBEDDING:
            embedding_began.append(time.perf_counter())
        run.progress(task, done, total)

    for version in (pages, [*pages[:middle], len(longest) - 1, *pages[middle + 1 :]]):
        document = pdfium.PdfDocument.new()
        document.import_pages(longest, version)
        document.save(file)
        embedding_began.clear()
        run.app.library.add(run.owner, [str(file)], "revised", progress=watch)
        seconds.append(time.perf_counter() - embedding_began[0])
    return {
        "revised_pages": len(pages),
        "first_embedding_s": seconds[0],
        "revised_embedding_s": seconds[1],
        "revised_share": seconds[1] / seconds[0],
    }
