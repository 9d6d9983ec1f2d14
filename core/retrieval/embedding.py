"""Gives stored passages their vectors. Until then they are found by keyword alone."""

import hashlib
import time
from collections.abc import Callable

from core.config import Settings
from core.errors import SourcebookError
from core.retrieval.search import context_of, embedder_of
from core.store.database import Database
from core.store.evaluation import copies
from core.store.library import collections, passages
from core.store.library.collections import Collection
from core.store.library.passages import StoredPassage
from core.types import Progress, no_progress

_BATCH = 128
_TASK = "Embedding passages"


def change_model(db: Database, collection: Collection, name: str, settings: Settings) -> None:
    """The old vectors go only once the new model has shown that it works."""
    if name != collection.embedding_model:
        embedder_of(db, collection, settings, name).query("ready")
        collections.change_model(db, collection.id, name)


def follow_setting(db: Database, collection: Collection, settings: Settings) -> None:
    """An unset EMBEDDING_MODEL costs no vectors: a command may merely have missed the `.env`."""
    if collection.is_scratch:
        return
    name = settings.embedding_model
    never_worked = collection.embedding_error and collection.dimension is None
    if (
        "embedding_model" in settings.model_fields_set or never_worked
    ) and name != collection.model_setting:
        change_model(db, collection, name, settings)
        collections.note_model_setting(db, collection.id, name)


def embed_pending(
    db: Database,
    collection_id: str,
    settings: Settings,
    progress: Progress = no_progress,
    stopping: Callable[[], bool] = lambda: False,
) -> None:
    """Return when every passage has its vectors, whichever process makes them."""
    follow_setting(db, collections.current(db, collection_id), settings)
    collection = collections.current(db, collection_id)
    total = left = passages.count_after(db, collection.id, collection.embedded_through)
    while left and not stopping():
        progress(_TASK, total - left, total)
        with passages.embedding_turn(db, collection_id) as mine:
            done = _embed_next(db, collections.current(db, collection_id), settings) if mine else 0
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


def keep_for_reuse(db: Database, collection: Collection, check: Callable[[], None]) -> None:
    """Offer the vectors that a collection has to its scratch copies."""
    through = 0
    while batch := passages.after(db, collection.id, through, _BATCH):
        check()
        stored = passages.vectors_after(db, collection, through, _BATCH)
        # A change of model would have dropped and replaced them meanwhile.
        if stored is None or collections.current(db, collection.id).epoch != collection.epoch:
            return
        vectors = {
            _digest(collection, passage): stored.vectors[stored.passage_ids == passage.id]
            for passage in batch
            if passage.id in stored.passage_ids
        }
        copies.keep(db, collection.owner_id, vectors)
        through = batch[-1].id


def _input(passage: StoredPassage) -> tuple[str, str]:
    return context_of(passage), passage.text


def _digest(collection: Collection, passage: StoredPassage) -> bytes:
    parts = (collection.embedding_model, *_input(passage))
    return hashlib.sha256("\0".join(parts).encode()).digest()


def _embed_next(db: Database, collection: Collection, settings: Settings) -> int:
    """Vectors that an evaluation made for the same model and text are not made again."""
    batch = passages.after(db, collection.id, collection.embedded_through, _BATCH)
    if not batch:
        return 0
    digests = {passage.id: _digest(collection, passage) for passage in batch}
    known = copies.find(db, collection.owner_id, list(digests.values()))
    if missing := {digests[p.id]: _input(p) for p in batch if digests[p.id] not in known}:
        try:
            vectors = embedder_of(db, collection, settings).passages([*missing.values()])
        except SourcebookError as error:
            collections.note_embedding_error(db, collection.id, str(error))
            raise
        made = dict(zip(missing, vectors, strict=True))
        if collection.is_scratch:
            copies.keep(db, collection.owner_id, made)
        known |= made
    passages.save_vectors(db, collection, {key: known[digest] for key, digest in digests.items()})
    return len(batch)
