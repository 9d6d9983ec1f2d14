"""What the benchmarks share."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from core.app import App
from core.evals.datasets import Case, Row, cases_of, rows_of, write_rows
from core.types import Progress, User

Figures = dict[str, float]
Item = TypeVar("Item")


@dataclass
class Run:
    """`size` replaces a benchmark's usual number of passages, files or questions."""

    app: App
    data: Path
    folder: Path
    size: int | None
    progress: Progress
    parts: Sequence[str] = ()
    against: Path | None = None

    @cached_property
    def owner(self) -> User:
        return self.app.accounts.owner()

    @cached_property
    def corpus(self) -> list[Row]:
        return rows_of(self.data, "corpus")

    @cached_property
    def cases(self) -> list[Case]:
        return cases_of(self.data)

    def sample(self, items: Sequence[Item]) -> Sequence[Item]:
        """`size` evenly spaced items, or all."""
        count = min(self.size or len(items), len(items))
        return [items[index * len(items) // count] for index in range(count)]

    def add(self, rows: list[Row], collection: str, progress: Progress | None = None) -> float:
        """Index records, and return the seconds it took."""
        file = write_rows(self.folder / f"{collection}.jsonl", rows)
        began = time.perf_counter()
        self.app.library.add(
            self.owner, [file], collection, records=True, progress=progress or self.progress
        )
        return time.perf_counter() - began

    def search_all(self, collection: str) -> tuple[list[list[str]], float, float]:
        """The documents of each case's ten best passages; the median and p95 in milliseconds."""
        self.app.library.search(self.owner, "ready", collection)
        names, times = [], []
        for case in self.cases:
            began = time.perf_counter()
            hits = self.app.library.search(self.owner, case.text, collection)
            times.append(1000 * (time.perf_counter() - began))
            names.append([hit.name for hit in hits])
        median, p95 = np.percentile(times, [50, 95]).tolist()
        return names, median, p95
