"""Collections: named sets of documents that share an embedding model and chunk settings."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from core.errors import NotFound
from core.store.database import Connection, Database, storable
from core.types import CollectionInfo
from core.types.evaluation import SearchMethod
from core.types.library import READERS_VERSION

_COLUMNS = """id::text, owner_id::text, name, embedding_model, dimension, chunk_size,
    chunk_overlap, embedded_through, version, epoch::text, model_setting, embedding_error,
    search_method, rerank_searches, rerank_answers, repair_citations,
    eval_run is not null as is_scratch"""
# Of a row of `documents`. Without its original, nothing could be done about it.
READ_BY_OLDER_READERS = f"readers_version < {READERS_VERSION} and original_id is not null"
_writers: "WeakValueDictionary[str, threading.RLock]" = WeakValueDictionary()
_meeting = threading.Lock()


@dataclass(frozen=True)
class Collection:
    id: str
    owner_id: str
    name: str
    embedding_model: str
    dimension: int | None
    chunk_size: int
    chunk_overlap: int
    embedded_through: int
    version: int
    epoch: str
    model_setting: str | None
    embedding_error: str | None
    search_method: SearchMethod
    rerank_searches: bool
    rerank_answers: bool
    repair_citations: bool
    # An evaluation run's own: it fills it, and it goes when the run ends.
    is_scratch: bool


def find(db: Database, owner_id: str, name: str) -> Collection | None:
    sql = f"select {_COLUMNS} from collections where owner_id = %s and name = %s and listed"
    row = db.row(sql, owner_id, name)
    return Collection(**row) if row else None


def readable(db: Database, user_id: str, name: str) -> Collection | None:
    """The user's own collection of this name, else the one that is shared as `OWNER/NAME`."""
    if (own := find(db, user_id, name)) or "/" not in name:
        return own
    row = db.row(
        f"""select {_COLUMNS} from collections where listed and (shared or owner_id = %s)
        and owner_id = (select id from users where name = %s) and name = %s""",
        *(user_id, *name.split("/", 1)),
    )
    if row is None:
        return None
    if row["owner_id"] != user_id:
        row["name"] = name
    return Collection(**row)


def missing(db: Database, user_id: str, name: str) -> NotFound:
    """Names the team's collections that a bare name may have meant."""
    rows = db.rows(
        """select u.name || '/' || c.name as name from collections c join users u on u.id = owner_id
        where shared and listed and owner_id <> %s and c.name = %s order by 1""",
        *(user_id, name),
    )
    meant = " or ".join(f"'{row['name']}'" for row in rows)
    hint = f" The team's is called {meant}." if meant else ""
    gone = " It may no longer be shared." if "/" in name else ""
    return NotFound(f"There is no collection named '{name}'.{hint or gone}")


def owner_of_readable(db: Database, user_id: str, document_id: int) -> str | None:
    """The id of a document's owner, if the user may read the document."""
    row = db.row(
        """select c.owner_id::text from documents d join collections c on c.id = d.collection_id
        where d.id = %s and (c.owner_id = %s or c.shared)""",
        *(document_id, user_id),
    )
    return row["owner_id"] if row else None


def set_shared(db: Database, collection_id: str, shared: bool) -> None:
    db.run("update collections set shared = %s where id = %s", shared, collection_id)


def current(db: Database, collection_id: str) -> Collection:
    return _still_there(db.row(f"select {_COLUMNS} from collections where id = %s", collection_id))


@contextmanager
def changing(db: Database, collection_id: str) -> Iterator[tuple[Connection, Collection]]:
    """A transaction that takes the collection's next version, and keeps other writers out.

    This process's writers queue first, so that a long change does not fill the pool with them.
    """
    with _meeting:
        turn = _writers.setdefault(collection_id, threading.RLock())
    with turn, db.transaction() as connection:
        cursor = connection.execute(
            f"update collections set version = version + 1 where id = %s returning {_COLUMNS}",
            [collection_id],
        )
        yield connection, _still_there(cursor.fetchone())


def _still_there(row: dict[str, Any] | None) -> Collection:
    if row is None:
        raise NotFound("The collection was deleted.")
    return Collection(**row)


def create(db: Database, owner_id: str, name: str, model: str, size: int, overlap: int) -> bool:
    """Make the collection; False if the owner already has one of that name."""
    return bool(
        db.run(
            """insert into collections
            (owner_id, name, embedding_model, model_setting, chunk_size, chunk_overlap)
            values (%s, %s, %s, %s, %s, %s) on conflict do nothing""",
            *(owner_id, name, model, model, size, overlap),
        )
    )


def scratch(
    db: Database, owner_id: str, run_id: str, label: str, model: str, size: int, overlap: int
) -> Collection:
    """An evaluation run's hidden collection of this label, made if need be."""
    # No user's collection has a name that starts with a space.
    name = f" {run_id} {label}"
    db.run(
        """insert into collections (owner_id, name, embedding_model, model_setting, chunk_size,
            chunk_overlap, listed, eval_run)
        select owner_id, %s, %s, %s, %s, %s, false, id from eval_runs
        where id = %s and owner_id = %s and state = 'running' on conflict do nothing""",
        *(name, model, model, size, overlap, run_id, owner_id),
    )
    sql = f"select {_COLUMNS} from collections where eval_run = %s and name = %s"
    return _still_there(db.row(sql, run_id, name))


def spent_scratch(db: Database) -> list[str]:
    """The ids of scratch collections whose run has ended."""
    rows = db.rows(
        """select c.id::text from collections c join eval_runs r on r.id = c.eval_run
        where r.state <> 'running'"""
    )
    return [row["id"] for row in rows]


def save_switches(db: Database, collection: Collection) -> None:
    """Store how `collection` says that it is searched and answered from."""
    db.run(
        """update collections set search_method = %s, rerank_searches = %s, rerank_answers = %s,
        repair_citations = %s where id = %s""",
        *(collection.search_method, collection.rerank_searches, collection.rerank_answers),
        *(collection.repair_citations, collection.id),
    )


def change_model(db: Database, collection_id: str, model: str) -> None:
    """Drop every vector in the transaction that records the model, so that two never mix."""
    with changing(db, collection_id) as (connection, collection):
        if collection.embedding_model == model:
            return
        connection.execute(
            """delete from vectors v using passages p
            where p.id = v.passage_id and p.collection_id = %s""",
            [collection_id],
        )
        connection.execute(
            """update collections set embedding_model = %s, dimension = null, embedded_through = 0,
            epoch = gen_random_uuid(), embedding_error = null where id = %s""",
            [model, collection_id],
        )


def note_model_setting(db: Database, collection_id: str, model: str) -> None:
    db.run("update collections set model_setting = %s where id = %s", model, collection_id)


def note_embedding_error(db: Database, collection_id: str, error: str) -> None:
    sql = "update collections set embedding_error = %s where id = %s"
    db.run(sql, storable(error), collection_id)


def passages_by_language(db: Database, collection_id: str) -> dict[str, int]:
    sql = "select language, sum(passages) from documents where collection_id = %s group by 1"
    return {row["language"]: row["sum"] for row in db.rows(sql, collection_id)}


def every(db: Database) -> list[Collection]:
    rows = db.rows(f"select {_COLUMNS} from collections where eval_run is null")
    return [Collection(**row) for row in rows]


def delete(db: Database, collection_id: str) -> None:
    db.run(
        """with released as (update originals set used_at = '-infinity'
            where id in (select original_id from documents where collection_id = %s))
        delete from collections where id = %s""",
        *(collection_id, collection_id),
    )


def describe(db: Database, user_id: str) -> list[CollectionInfo]:
    """The user's own collections, then those that others share."""
    rows = db.rows(
        f"""select case when u.id = %s then '' else u.name || '/' end || c.name as name,
            case when u.id <> %s then u.name end as shared_by, c.shared,
            c.embedding_model, c.chunk_size, c.chunk_overlap, d.documents, d.passages,
            c.search_method, c.rerank_searches, c.rerank_answers, c.repair_citations,
            d.read_by_older_readers, d.passages - (select count(*) from passages p
                where p.collection_id = c.id and p.id > c.embedded_through) as embedded
        from collections c join users u on u.id = c.owner_id, lateral (
            select count(*) as documents, coalesce(sum(passages), 0) as passages,
                count(*) filter (where {READ_BY_OLDER_READERS}) as read_by_older_readers
            from documents where collection_id = c.id) d
        where (u.id = %s or c.shared) and c.listed order by u.id <> %s, u.name, c.name""",
        *[user_id] * 4,
    )
    own = {row["name"] for row in rows if not row["shared_by"]}
    return [CollectionInfo(**row) for row in rows if not (row["shared_by"] and row["name"] in own)]


def with_unembedded_passages(db: Database) -> list[Collection]:
    rows = db.rows(
        f"""select {_COLUMNS} from collections c where eval_run is null and exists (
            select from passages p where p.collection_id = c.id and p.id > c.embedded_through)"""
    )
    return [Collection(**row) for row in rows]
