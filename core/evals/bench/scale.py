"""Large libraries: many passages with synthetic vectors, and many PDFs from drop to ready."""

import itertools
import textwrap
import time
from collections.abc import Sequence
from statistics import mean

import numpy as np
import psutil
from numpy.typing import NDArray

from core.encoders import embedder
from core.encoders.runtime import Floats
from core.evals.bench.run import Figures, Run
from core.store.library import collections, documents, passages
from core.store.library.collections import Collection
from core.store.library.documents import NewDocument
from core.types import Passage

PASSAGES_A_DOCUMENT = 50
_LINES_A_PAGE, _LINE_LENGTH = 28, 90

_REAL_DOCUMENTS = 500
_BATCH_DOCUMENTS = 40
_FILTER_KEEPS_ONE_IN = 100
_PAGES, _PAGE_CHARACTERS = 10, 2600


class Recombiner:
    """Each passage is two real ones, half and half, in its words and in its vector."""

    def __init__(self, texts: Sequence[str], vectors: Floats, seed: int = 0) -> None:
        self._halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in texts]
        self._vectors, self._random = vectors, np.random.default_rng(seed)
        self._made = 0

    def documents(self, count: int) -> tuple[list[NewDocument], Floats]:
        size = count * PASSAGES_A_DOCUMENT
        first, second = self._random.integers(len(self._halves), size=(2, size))
        noise = self._random.standard_normal((size, self._vectors.shape[1]), dtype=np.float32)
        vectors = self._vectors[first] + self._vectors[second] + 0.02 * noise
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        passages = [
            Passage(text=f"{self._halves[a][0]} {self._halves[b][1]}")
            for a, b in zip(first, second, strict=True)
        ]
        starts = range(0, size, PASSAGES_A_DOCUMENT)
        return [self._document(passages[s : s + PASSAGES_A_DOCUMENT]) for s in starts], vectors

    def _document(self, passages: list[Passage]) -> NewDocument:
        self._made += 1
        name = f"synthetic-{self._made}"
        return NewDocument(
            origin=name,
            name=name,
            sha256=name,
            original_id=None,
            title="",
            author="",
            date="",
            url=None,
            media_type="text/plain",
            size=0,
            language="en",
            notices=[],
            text="",
            passages=passages,
        )


def pdf_of(text: str, pages: int) -> bytes:
    """A plain PDF of `pages` pages with about 2,400 characters of `text` on each."""
    plain = text.encode("ascii", "ignore").decode().translate(str.maketrans("()\\", "[]/"))
    lines = textwrap.wrap(plain, _LINE_LENGTH, break_on_hyphens=False)
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {pages}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in range(pages):
        shown = lines[page * _LINES_A_PAGE : (page + 1) * _LINES_A_PAGE]
        stream = "BT /F 11 Tf 14 TL 60 740 Td " + " ".join(f"({s})'" for s in shown) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {5 + 2 * page} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()


class _ExactBest:
    """The ten best passages of each query by float cosine, kept while the vectors stream past."""

    def __init__(self, queries: Floats) -> None:
        self._queries = queries
        self._scores = np.empty((len(queries), 0), np.float32)
        self.ids = np.empty((len(queries), 0), np.int64)

    def see(self, ids: NDArray[np.int64], vectors: Floats) -> None:
        scores = np.hstack([self._scores, self._queries @ vectors.T])
        known = np.hstack([self.ids, np.tile(ids, (len(scores), 1))])
        best = np.argsort(-scores, axis=1)[:, :10]
        self._scores, self.ids = (np.take_along_axis(a, best, 1) for a in (scores, known))


class _Growing:
    """A collection that is filled with synthetic passages through the product's own store."""

    def __init__(self, run: Run) -> None:
        self._run, self._core = run, run.app.context
        run.add(run.corpus[:: max(1, len(run.corpus) // _REAL_DOCUMENTS)], "real")
        real = self._collection("real")
        stored = passages.vectors_after(self._core.db, real, 0, 10**9)
        assert stored is not None
        texts = {p.id: p.text for p in passages.after(self._core.db, real.id, 0, 10**9)}
        self._maker = Recombiner(
            [texts[key] for key in stored.passage_ids.tolist()], stored.vectors
        )
        encoder = embedder(run.app.settings())
        self._queries = np.array([encoder.query(case.text) for case in run.cases])
        self._exact, self._exact_filtered = _ExactBest(self._queries), _ExactBest(self._queries)
        self._filter: set[int] = set()
        self.size = self.most_memory = 0
        run.app.library.create_collection(run.owner, "large")

    def grow_to(self, size: int) -> None:
        db = self._core.db
        while self.size < size:
            self._run.progress("Storing synthetic passages", self.size, size)
            large = self._collection("large")
            count = min(_BATCH_DOCUMENTS, -(-(size - self.size) // PASSAGES_A_DOCUMENT))
            made, vectors = self._maker.documents(count)
            documents.save(db, large.id, made)
            rows = passages.after(db, large.id, large.embedded_through, len(vectors))
            by_passage = {row.id: vectors[at : at + 1] for at, row in enumerate(rows)}
            passages.save_vectors(db, large, by_passage, rows[-1].id)
            ids, owners = np.array([[row.id, row.document_id] for row in rows]).T
            self._exact.see(ids, vectors)
            chosen = owners % _FILTER_KEEPS_ONE_IN == 0
            self._exact_filtered.see(ids[chosen], vectors[chosen])
            self._filter.update(owners[chosen].tolist())
            self.size += len(vectors)
            self.note_memory()

    def recall(self, filtered: bool) -> float:
        index = self._core.cache.indexes(self._collection("large")).vectors
        exact = self._exact_filtered if filtered else self._exact
        only = list(self._filter) if filtered else None
        return mean(
            len(set(index.compare(query, only).best(10)) & set(wanted.tolist())) / len(wanted)
            for query, wanted in zip(self._queries, exact.ids, strict=True)
        )

    def note_memory(self) -> None:
        self.most_memory = max(self.most_memory, psutil.Process().memory_info().rss)

    def _collection(self, name: str) -> Collection:
        found = collections.find(self._core.db, self._run.owner.id, name)
        assert found is not None
        return found


def many_passages(run: Run) -> Figures:
    """Search times at the corpus's own number of passages, at ten times that, and at full size."""
    library = _Growing(run)
    real = next(c for c in run.app.library.collections(run.owner) if c.name == "real")
    base = real.passages * len(run.corpus) // real.documents
    full = max(run.size or 500_000, _FILTER_KEEPS_ONE_IN * PASSAGES_A_DOCUMENT)
    figures: Figures = {}
    for label, size in (("base", base), ("tenfold", 10 * base), ("full", full)):
        library.grow_to(min(size, full))
        _, figures[f"{label}_search_ms"], figures[f"{label}_p95_ms"] = run.search_all("large")
        figures[f"{label}_passages"] = library.size
        library.note_memory()
    return figures | {
        "tenfold_search_ratio": figures["tenfold_search_ms"] / figures["base_search_ms"],
        "full_p95_ratio": figures["full_p95_ms"] / figures["base_p95_ms"],
        "recall@10": library.recall(filtered=False),
        "filtered_recall@10": library.recall(filtered=True),
        "add_one_file_s": run.add(run.corpus[:1], "large"),
        "memory_gb": library.most_memory / 2**30,
    }


def many_pdfs(run: Run) -> Figures:
    texts, files = itertools.cycle(row["text"] for row in run.corpus), []
    for number in range(run.size or 800):
        text = f"Report {number}."
        while len(text) < _PAGES * _PAGE_CHARACTERS:
            text += f" {next(texts)}"
        files.append((f"report-{number}.pdf", pdf_of(text, _PAGES)))
    library = run.app.library
    run.app.start_worker()
    began = time.perf_counter()
    job = library.upload(run.owner, files)
    while any(upload.state in ("waiting", "reading") for upload in library.uploads(run.owner)):
        run.progress("Reading PDFs", library.count(run.owner), len(files))
        time.sleep(1)
    library.search(run.owner, run.cases[0].text)
    read_after = time.perf_counter() - began
    report = library.wait(run.owner, job)
    return {
        "files": len(report.added),
        "passages": sum(added.passages for added in report.added),
        "keywords_ready_s": read_after,
        "ready_s": time.perf_counter() - began,
    }
