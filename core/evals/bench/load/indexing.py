"""Searches of a collection while a large folder is added to it."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import numpy as np

from core.errors import SourcebookError
from core.evals.bench.load.client import Client
from core.evals.bench.load.rig import LIBRARY, Rig
from core.evals.bench.loopback import Running, Server
from core.evals.bench.run import Figures

_FILES, _IDLE_SEARCHES = 800, 200
# A person or a script, not a flood: the indexing must get on meanwhile.
_SECONDS_BETWEEN_SEARCHES = 0.05


def search_meanwhile(rig: Rig) -> Figures:
    count, questions = rig.run.size or _FILES, cycle(rig.questions(100))
    with rig.started(Server, 1) as [server]:
        client = Client(server.port, rig.owner_token)

        def search() -> float:
            time.sleep(_SECONDS_BETWEEN_SEARCHES)
            began = time.perf_counter()
            client.call("POST", "/api/search", query=next(questions), collection=LIBRARY)
            return 1000 * (time.perf_counter() - began)

        client.ask(next(questions), LIBRARY)
        idle = np.percentile([search() for _ in range(min(count, _IDLE_SEARCHES))], [50, 95])
        figures = {"idle_search_ms": float(idle[0]), "idle_search_p95_ms": float(idle[1])}
        ways: dict[str, Callable[[], None]] = {
            "upload": lambda: client.upload(_files(rig, 0, count), LIBRARY),
            "add": lambda: _add_by_command(rig, server, _files(rig, count, count)),
        }
        for done, (name, way) in enumerate(ways.items()):
            rig.run.progress("Searching while indexing", done, len(ways))
            with ThreadPoolExecutor(1) as pool:
                began, indexing = time.perf_counter(), pool.submit(way)
                times = [search()]
                while not indexing.done():
                    times.append(search())
            indexing.result()
            ratios = np.percentile(times, [50, 95]) / idle
            figures[f"{name}_seconds"] = time.perf_counter() - began
            figures[f"{name}_search_ratio"], figures[f"{name}_search_p95_ratio"] = ratios.tolist()
    return figures


def _files(rig: Rig, first: int, count: int) -> dict[str, str]:
    rows = ((n, rig.corpus[-1 - n % len(rig.corpus)]) for n in range(first, first + count))
    return {
        f"file-{n}.txt": f"File {n}. {row.get('title', '')}\n\n{row['text']}" for n, row in rows
    }


def _add_by_command(rig: Rig, server: Server, files: dict[str, str]) -> None:
    folder = rig.run.folder / "large"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    with Running(server.env, "add", str(folder), "--collection", LIBRARY) as adding:
        if adding.process.wait():
            raise SourcebookError(f"`add` failed:\n{adding.output}")
