"""Gives stored passages their vectors. Until then they are found by keyword alone."""

import time
from collections.abc import Callable

from core.encoders import embedder
from core.retrieval.search import context_of
from core.store import collections, passages
from core.store.collections import Collection
from core.store.database import Database
from core.types import Progress, no_progress

_BATCH = 128
_TASK = "Embedding passages"


def embed_pending(
    db: Database,
    collection_id: str,
    progress: Progress = no_progress,
    stopping: Callable[[], bool] = lambda: False,
) -> None:
    """Return when every passage has its vectors, whichever process makes them."""
    collection = collections.current(db, collection_id)
    total = left = passages.count_after(db, collection.id, collection.embedded_through)
    while left and not stopping():
        progress(_TASK, total - left, total)
        with passages.embedding_turn(db, collection_id) as mine:
            done = _embed_next(db, collections.current(db, collection_id)) if mine else 0
        if not mine:
            time.sleep(0.3)
        # Counting is slow in a large collection, so it is left until the tally runs out.
        left -= done
        if left <= 0 or not done:
            collection = collections.current(db, collection_id)
            left = passages.count_after(db, collection.id, collection.embedded_through)
            total = max(total, left)
    if total and not left:
        progress(_TASK, total, total)


def _embed_next(db: Database, collection: Collection) -> int:
    batch = passages.after(db, collection.id, collection.embedded_through, _BATCH)
    if batch:
        texts = [(context_of(passage.title, passage.heading), passage.text) for passage in batch]
        vectors = embedder(collection.embedding_model).passages(texts)
        by_id = {passage.id: rows for passage, rows in zip(batch, vectors, strict=True)}
        passages.save_vectors(db, collection, by_id)
    return len(batch)
