"""A collection's keyword and vector indexes on local disk, kept in step with Postgres.

The folder can be deleted at any time: whichever process needs it next builds it again.
"""

import logging
import os
import shutil
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from core.retrieval.keywords import KeywordIndex, PlainKeywords
from core.retrieval.naming import Catalogue
from core.retrieval.vectors import VectorIndex
from core.store import disk
from core.store.database import Database
from core.store.library import collections, passages
from core.store.library.collections import Collection

logger = logging.getLogger(__name__)

# Raise it when terms or file layouts change, and every cache rebuilds itself.
_FORMAT = 4
_BATCH = 5000
# The other files are only ever added, appended to or deleted.
_REWRITTEN = ("scale", "keywords/meta.json", "keywords/.managed.json")


class _State(BaseModel):
    """What the files hold. It is written last, so a crash only repeats work."""

    epoch: str
    build: str
    format: int = _FORMAT
    version: int = 0
    # The collection's version at the start of the build. What was removed later is only masked.
    built_at: int = 0
    keywords_through: int = 0
    vectors_through: int = 0
    vector_rows: int = 0
    languages: list[str] = []
    # Each file's length and CRC. Damage may give wrong results, or a panic in mid-search.
    checksums: dict[str, tuple[int, int]] = {}
    own_checksum: int = 0

    def checksum(self) -> int:
        return zlib.crc32(self.model_dump_json(exclude={"own_checksum"}).encode())


class _Damaged(ValueError):
    """Its message is the name of the file."""


@dataclass(frozen=True)
class Indexes:
    epoch: str
    version: int
    keywords: KeywordIndex
    vectors: VectorIndex
    languages: frozenset[str]
    last_passage: int
    # The files' times when they were last found whole.
    stamps: dict[str, tuple[int, int] | None]


class IndexCache:
    def __init__(self, db: Database, folder: Path) -> None:
        self._db, self._folder = db, folder
        self._open: dict[str, Indexes] = {}
        self._plain: dict[str, tuple[int, PlainKeywords]] = {}
        self._catalogues: dict[str, tuple[tuple[str, int], Catalogue]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def indexes(self, collection: Collection) -> Indexes:
        """Indexes at least as new as `collection`."""
        if known := self._fresh(collection):
            return known
        with self._locks.setdefault(collection.id, threading.Lock()):
            if known := self._fresh(collection):
                return known
            with self._writing(f"{collection.id}.lock"):
                latest = collections.current(self._db, collection.id)
                caught_up = self._open[collection.id] = self._catch_up_or_rebuild(latest)
                return caught_up

    def plain_keywords(self, collection: Collection) -> PlainKeywords:
        """rank-bm25 cannot take in a document, so each change of the collection rebuilds it."""
        known = self._plain.get(collection.id)
        if known is None or known[0] != collection.version:
            every = self._new_passages(collection, _State(epoch=collection.epoch, build=""))
            known = self._plain[collection.id] = (collection.version, PlainKeywords(every))
        return known[1]

    def catalogue(self, collection: Collection) -> Catalogue:
        known, now = self._catalogues.get(collection.id), (collection.epoch, collection.version)
        if known is None or known[0] != now:
            catalogue = Catalogue.of(passages.cards(self._db, collection.id))
            known = self._catalogues[collection.id] = (now, catalogue)
        return known[1]

    def forget(self, collection_id: str) -> None:
        self._catalogues.pop(collection_id, None)
        self._open.pop(collection_id, None)
        self._plain.pop(collection_id, None)
        shutil.rmtree(self._folder / collection_id, ignore_errors=True)

    def discard(self, collection_id: str) -> None:
        """Leave nothing of a collection that was deleted."""
        self.forget(collection_id)
        self._locks.pop(collection_id, None)
        shutil.rmtree(self._folder / f"{collection_id}.next", ignore_errors=True)
        for lock in self._folder.glob(f"{collection_id}*.lock"):
            with suppress(OSError):
                lock.unlink()

    def collection_ids(self) -> list[str]:
        """Of the collections that have files here."""
        return sorted({path.name[:36] for path in self._folder.glob("????????-????-????-????-*")})

    def was_built_before(self, collection_id: str, version: int) -> bool:
        try:
            return self._state(collection_id).built_at < version
        except (OSError, ValueError):
            return version > 0 and (self._folder / collection_id).exists()

    def rebuild(self, collection: Collection) -> None:
        """Leave no word of a removed document on disk. Searches use the old files meanwhile."""
        with self._writing(f"{collection.id}.next.lock"):
            if not self.was_built_before(collection.id, collection.version):
                return
            beside = IndexCache(self._db, self._folder / f"{collection.id}.next")
            beside.forget(collection.id)
            beside.indexes(collection)
            beside._open.clear()
            with self._writing(f"{collection.id}.lock"):
                self.forget(collection.id)
                (self._folder / collection.id).mkdir(exist_ok=True)
                # The state goes last.
                for path in sorted((beside._folder / collection.id).iterdir(), key=Path.is_file):
                    path.replace(self._folder / collection.id / path.name)
            shutil.rmtree(beside._folder, ignore_errors=True)

    @contextmanager
    def _writing(self, lock: str) -> Iterator[None]:
        with disk.writing(self._folder, "the search index"):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self._folder / lock):
                yield

    def _state(self, collection_id: str) -> _State:
        with suppress(ValueError):
            state = _State.model_validate_json(self._state_file(collection_id).read_bytes())
            if state.format != _FORMAT or state.own_checksum == state.checksum():
                return state
        raise _Damaged("state.json")

    def _save(self, collection_id: str, state: _State) -> None:
        state.own_checksum = state.checksum()
        draft = self._state_file(collection_id).with_suffix(".draft")
        draft.write_text(state.model_dump_json(), encoding="utf-8")
        draft.replace(self._state_file(collection_id))

    def _fresh(self, collection: Collection) -> Indexes | None:
        known = self._open.get(collection.id)
        if not known or (known.epoch, known.version) != (collection.epoch, collection.version):
            return None
        return known if all(_stamp(file) == seen for file, seen in known.stamps.items()) else None

    def _catch_up_or_rebuild(self, collection: Collection) -> Indexes:
        try:
            state = self._state(collection.id)
            usable = (state.format, state.epoch) == (_FORMAT, collection.epoch)
            if usable and state.version <= collection.version:
                indexes = self._catch_up(collection, state)
                if indexes.vectors.removed_rows() <= max(indexes.vectors.rows // 2, _BATCH):
                    return indexes
        except FileNotFoundError:
            pass
        except BaseException as error:
            # Tantivy's panic is no Exception, and its class cannot be imported.
            is_panic = type(error).__name__ == "PanicException"
            if not (is_panic or isinstance(error, OSError | ValueError)):
                raise
            disk.require_room(self._folder, "the search index")  # It is not damaged.
            cause = f"{error} fails its checksum" if isinstance(error, _Damaged) else error
            logger.error("Rebuilding a damaged search index: %s", cause, exc_info=error)
        self.forget(collection.id)
        build = uuid.uuid4().hex[:8]
        state = _State(epoch=collection.epoch, build=build, built_at=collection.version)
        # Each build has its own folder, since Windows cannot delete files that are still mapped.
        (self._folder / collection.id / state.build / "keywords").mkdir(parents=True)
        return self._catch_up(collection, state)

    def _catch_up(self, collection: Collection, state: _State) -> Indexes:
        folder = self._folder / collection.id / state.build
        if state.keywords_through and not (folder / "keywords" / "meta.json").exists():
            raise FileNotFoundError(folder)
        known = self._open.get(collection.id)
        for name, (size, checksum) in state.checksums.items():
            stamp = _stamp(file := str(folder / name))
            is_changed = stamp and not (known and known.stamps.get(file) == stamp)
            if is_changed and _checksum(folder / name, size) != (size, checksum):
                raise _Damaged(name)
        keywords = KeywordIndex(folder / "keywords")
        vectors = VectorIndex(folder, state.vector_rows, collection.dimension or 0)
        if state.version != collection.version:
            state.checksums = {n: c for n, c in state.checksums.items() if n not in _REWRITTEN}
            self._save(collection.id, state)
            removed = passages.removed_since(self._db, collection, state.version)
            if removed or passages.after(self._db, collection.id, state.keywords_through, 1):
                new = self._new_passages(collection, state)
                keywords.update(new, after=state.keywords_through, removed=removed)
            vectors.remove(removed)
            while rows := passages.vectors_after(
                self._db, collection, state.vectors_through, _BATCH
            ):
                vectors = vectors.appended(rows)
                state.vectors_through = int(rows.passage_ids[-1])
            state.vector_rows, state.version = vectors.rows, collection.version
            names = [f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file()]
            state.checksums = {
                name: _checksum(folder / name, None, *state.checksums.get(name, (0, 0)))
                for name in names
                if not name.endswith(".lock")
            }
            self._save(collection.id, state)
        stamps = {(file := str(folder / name)): _stamp(file) for name in state.checksums}
        languages = frozenset(state.languages)
        return Indexes(
            state.epoch, state.version, keywords, vectors, languages, state.keywords_through, stamps
        )

    def _new_passages(
        self, collection: Collection, state: _State
    ) -> Iterator[passages.StoredPassage]:
        while batch := passages.after(
            self._db, collection.id, state.keywords_through, _BATCH, collection.version
        ):
            state.keywords_through = batch[-1].id
            state.languages = sorted({*state.languages, *(each.language for each in batch)})
            yield from batch

    def _state_file(self, collection_id: str) -> Path:
        return self._folder / collection_id / "state.json"


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        facts = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return facts.st_mtime_ns, facts.st_ctime_ns


def _checksum(file: Path, end: int | None, size: int = 0, checksum: int = 0) -> tuple[int, int]:
    """The length and CRC of the bytes up to `end`, going on from those of the first `size`."""
    with file.open("rb") as data:
        data.seek(size)
        while part := data.read(2**20 if end is None else min(2**20, end - size)):
            size, checksum = size + len(part), zlib.crc32(part, checksum)
    return size, checksum
