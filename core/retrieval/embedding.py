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
_WORTH_TUNING = 100
EMBEDDING = "Embedding passages"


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
        progress(EMBEDDING, total - left, total)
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
        progress(EMBEDDING, total, total)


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
            _digest(collection, _input(p)): stored.vectors[stored.passage_ids == p.id]
            for p in batch
            if p.id in stored.passage_ids
        }
        copies.keep(db, collection.owner_id, vectors)
        through = batch[-1].id


def _input(passage: StoredPassage) -> tuple[str, str]:
    return context_of(passage), passage.text


def _digest(collection: Collection, given: tuple[str, str]) -> bytes:
    return hashlib.sha256("\0".join((collection.embedding_model, *given)).encode()).digest()


def _embed_next(db: Database, collection: Collection, settings: Settings) -> int:
    """Embed a batch, and return how many passages that adds to `embedded_through`."""
    if wanted := passages.asked_about(db, collection, _BATCH):
        _embed(db, collection, settings, wanted, through=0)
        return 0
    batch = passages.after(db, collection.id, collection.embedded_through, _BATCH)
    if batch:
        lacking = passages.without_vectors(db, [passage.id for passage in batch])
        _embed(db, collection, settings, [p for p in batch if p.id in lacking], batch[-1].id)
    return len(batch)


def _embed(
    db: Database,
    collection: Collection,
    settings: Settings,
    batch: list[StoredPassage],
    through: int,
) -> None:
    """What the collection, or an evaluation, has had embedded before is not embedded again."""
    inputs = {passage.id: _input(passage) for passage in batch}
    digests = {key: _digest(collection, given) for key, given in inputs.items()}
    known = copies.find(db, collection.owner_id, list(digests.values()))
    known |= passages.vectors_by_digest(db, collection, list(digests.values()))
    if missing := {digest: inputs[key] for key, digest in digests.items() if digest not in known}:
        try:
            encoder = embedder_of(db, collection, settings)
            if len(missing) >= _WORTH_TUNING:
                encoder.tune(settings.sourcebook_cache)
            vectors = encoder.passages([*missing.values()])
        except SourcebookError as error:
            collections.note_embedding_error(db, collection.id, str(error))
            raise
        made = dict(zip(missing, vectors, strict=True))
        if collection.is_scratch:
            copies.keep(db, collection.owner_id, made)
        known |= made
    by_passage = {key: known[digest] for key, digest in digests.items()}
    passages.save_vectors(db, collection, by_passage, through, digests)
