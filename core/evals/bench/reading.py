"""How well and how quickly a folder of PDFs is read: `library/*.pdf`, and `cells.jsonl` if any."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pypdfium2 as pdfium

from core.config import ROOT
from core.documents import read, split_passages
from core.errors import BadInput
from core.evals.datasets import Row, rows_of
from core.text.scales import unit_of
from core.types import Passage, Progress

# Each runs in a process of its own, on the file that it is given.
_READ = """
from core.documents.readers import File
from core.documents.readers import read_here
read_here(File(data, "a.pdf"))
"""
_BARE_TEXT = """
import pypdfium2
[page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)]
"""
_TIMED = """
import resource, sys
data = open(sys.argv[1], "rb").read()
{}
used = resource.getrusage(resource.RUSAGE_SELF)
peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
if sys.platform == "linux":  # There the other figure starts from the parent's.
    peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 2**10
print([used.ru_utime + used.ru_stime, peak])
"""
_GROWTH = 10


def measure(folder: Path, peer: Path | None, progress: Progress) -> dict[str, float]:
    """`peer` is another checkout of Sourcebook. Without one, it is PDFium's bare text."""
    files = sorted((folder / "library").glob("*.pdf"))
    if not files:
        raise BadInput(f"{folder} has no library folder with PDFs in it.")
    if peer and not (peer / "core/documents/reading.py").is_file():
        raise BadInput(f"{peer} is not a checkout of Sourcebook.")
    if sys.platform == "win32":
        raise BadInput("`bench reading` does not run on Windows.")
    cells = rows_of(folder, "cells") if (folder / "cells.jsonl").exists() else []
    ours, theirs, outcomes = [], [], Counter[str]()
    for done, file in enumerate(files):
        progress("Reading", done, len(files))
        ours.append(_timed(_READ, ROOT, file))
        theirs.append(_timed(_READ if peer else _BARE_TEXT, peer or ROOT, file))
        if labelled := [cell for cell in cells if cell["document"] == file.name]:
            passages = split_passages(read(file.read_bytes(), file.name), 1200, 100)
            outcomes.update(each for cell in labelled for each in outcomes_of(cell, passages))
    seconds, peers = (sum(cpu for cpu, _ in runs) for runs in (ours, theirs))
    pages = {file: len(pdfium.PdfDocument(file)) for file in files}
    kinds = ("cells_right", "cells_wrong", "scales_right", "scales_wrong") if cells else ()
    return {
        "pages": sum(pages.values()),
        "cpu_seconds": seconds,
        "peer_cpu_seconds": peers,
        "times_peer": seconds / peers,
        "peak_mb": max(peak for _, peak in ours),
        **_growth(sorted(files, key=pages.__getitem__)[len(files) // 2]),
        **{kind: outcomes[kind] / len(cells) for kind in kinds},
    }


def outcomes_of(cell: Row, passages: Sequence[Passage]) -> Iterator[str]:
    """Whether a labelled cell was read under its column's names, and in its scale.

    A cell with no name or no scale is neither right nor wrong.
    """
    found = list(_readings(cell, passages))
    own = [
        (name, unit)
        for name, unit in found
        if all(word.casefold() in name for word in cell["column"])
    ]
    if any(_is_clear(name, cell) for name, _ in own):
        yield "cells_right"
    elif not own and not all(_is_clear(name, cell) for name, _ in found):
        yield "cells_wrong"
    for _, unit in (own or found)[:1]:
        if unit == cell["scale"]:
            yield "scales_right"
        elif unit:
            yield "scales_wrong"


def _is_clear(name: str, cell: Row) -> bool:
    return not any(other.casefold() in name for other in cell["other_columns"])


def _readings(cell: Row, passages: Sequence[Passage]) -> Iterator[tuple[str, str | None]]:
    """The column's name and the unit, wherever the value stands in a row with the cell's label."""
    for passage in passages:
        for table in passage.tables if passage.page == cell["page"] else ():
            for row in table.rows:
                if cell["row"].casefold() not in " ".join(row.cells).casefold():
                    continue
                for column, text in enumerate(row.cells):
                    is_negative = any(sign in text[:3] for sign in "(-−–")
                    if (
                        text.strip("$€£()%-−– ") == cell["value"]
                        and is_negative == cell["negative"]
                    ):
                        name = "".join(table.columns[column : column + 1]).casefold()
                        yield name, unit_of(passage.scale, table, row, column)


def _timed(code: str, tree: Path, file: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    child = subprocess.run(
        [sys.executable, "-P", "-c", _TIMED.format(code), file],
        env=os.environ | {"PYTHONPATH": str(tree.resolve()), "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    if child.returncode:
        raise BadInput(f"{tree} could not read {file.name}: {child.stderr.splitlines()[-1:]}")
    seconds, peak = json.loads(child.stdout.splitlines()[-1])
    return seconds, peak


def _growth(file: Path) -> dict[str, float]:
    """One file against the same pages ten times over, both written anew."""
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, _GROWTH):
            longer, source = pdfium.PdfDocument.new(), pdfium.PdfDocument(file)
            longer.import_pages(source, list(range(len(source))) * times)
            longer.save(Path(folder, "a.pdf"))
            costs.append(_timed(_READ, ROOT, Path(folder, "a.pdf")))
    return {
        "tenfold_pages": len(longer),
        "tenfold_times": costs[1][0] / costs[0][0],
        "tenfold_peak_mb": costs[1][1],
    }
