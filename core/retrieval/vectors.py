"""Exact vector search over int8 rows in memory-mapped files, which all local processes share.

Half a million passages take 200 MB and one scan of about 20 ms, so no graph index is needed,
filters cost no recall, and adding a file only appends.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import simsimd
from numpy.typing import NDArray

from core.encoders.runtime import Floats
from core.store.library.passages import StoredVectors

_COLUMNS = {"passage": np.int64, "document": np.int64, "scale": np.float32, "vector": np.int8}
_NOWHERE = -2.0  # Below any cosine: the score of a row that was removed or filtered out.


def _quantise(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class Similarities:
    """A query's cosine with every row; a passage scores as its best window."""

    def __init__(self, passage_ids: NDArray[np.int64], cosines: Floats) -> None:
        self._passage_ids, self._cosines = passage_ids, cosines

    def best(self, limit: int) -> list[int]:
        rows = np.arange(len(self._cosines))
        if len(rows) > limit:
            rows = np.argpartition(self._cosines, -limit)[-limit:]
        rows = rows[self._cosines[rows] > _NOWHERE]
        return list(dict.fromkeys(self._passage_ids[rows].tolist()))

    def of(self, passage_ids: Sequence[int]) -> dict[int, float]:
        """Cosines of those of the passages that have vectors."""
        starts = np.searchsorted(self._passage_ids, passage_ids, "left").tolist()
        ends = np.searchsorted(self._passage_ids, passage_ids, "right").tolist()
        return {
            key: max(self._cosines[start:end].tolist())
            for key, start, end in zip(passage_ids, starts, ends, strict=True)
            if end > start
        }


class VectorIndex:
    """The first `rows` rows of the files in `folder`, in order of passage id."""

    def __init__(self, folder: Path, rows: int, dimension: int) -> None:
        self._folder, self.rows = folder, rows
        self._columns: dict[str, NDArray[Any]] = {}
        for name, kind in _COLUMNS.items():
            shape = (rows, dimension) if name == "vector" else (rows,)
            mapped = np.memmap(folder / name, kind, "r", shape=shape) if rows else None
            self._columns[name] = np.empty(shape, kind) if mapped is None else np.asarray(mapped)

    def appended(self, new: StoredVectors) -> "VectorIndex":
        vectors, scales = _quantise(new.vectors)
        values: list[NDArray[Any]] = [new.passage_ids, new.document_ids, scales, vectors]
        for name, column in zip(_COLUMNS, values, strict=True):
            (self._folder / name).touch()
            with (self._folder / name).open("r+b") as file:
                file.seek(self.rows * column[:1].nbytes)
                file.write(column.tobytes())
        return VectorIndex(self._folder, self.rows + len(scales), vectors.shape[1])

    def remove(self, document_ids: Sequence[int]) -> None:
        if self.rows and document_ids:
            scales = np.memmap(self._folder / "scale", np.float32, "r+", shape=(self.rows,))
            scales[np.isin(self._columns["document"], document_ids)] = 0
            scales.flush()

    def removed_rows(self) -> int:
        return self.rows - int(np.count_nonzero(self._columns["scale"]))

    def compare(self, query: Floats, documents: Sequence[int] | None = None) -> Similarities:
        [vector], [scale] = _quantise(query[None])
        scales = self._columns["scale"]
        products = np.asarray(simsimd.cdist(vector[None], self._columns["vector"], "dot"))[0]
        cosines = products.astype(np.float32) * scales * scale
        cosines[scales == 0] = _NOWHERE
        if documents is not None:
            cosines[~np.isin(self._columns["document"], documents)] = _NOWHERE
        return Similarities(self._columns["passage"], cosines)
