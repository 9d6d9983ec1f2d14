"""Passages and their vectors, as the search caches and the embedder need them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from core.store.database import Database
from core.store.library import collections, passage_rows
from core.store.library.collections import Collection
from core.types import Hit, Scale

_HIT = f"{passage_rows.COLUMNS}, p.id as place, p.document_id, d.name, d.title, d.url"
_WITH_DOCUMENT = "passages p join documents d on d.id = p.document_id"


@dataclass(frozen=True)
class StoredPassage:
    """`captions` are those of its tables, and `section` is that of its first table row."""

    id: int
    document_id: int
    title: str
    heading: str
    text: str
    language: str
    captions: tuple[str, ...] = ()
    section: str = ""
    scale: Scale | None = None


@dataclass(frozen=True, slots=True)
class Card:
    """What a document goes by, and how many passages it has."""

    id: int
    name: str
    title: str
    organisation: str
    period: str
    passages: int


@dataclass(frozen=True)
class StoredVectors:
    passage_ids: NDArray[np.int64]
    document_ids: NDArray[np.int64]
    vectors: NDArray[np.float32]


def after(
    db: Database, collection_id: str, passage_id: int, limit: int, version: int | None = None
) -> list[StoredPassage]:
    """With `version`, they stop at the first that a later version has rewritten.

    A cache that took those in early would drop them when it heard of the rewriting.
    """
    rows = db.rows(
        """select p.id, p.document_id, d.title, p.heading, p.text, d.language, p.scale,
            d.rewritten_at > %s as is_early,
            jsonb_path_query_array(p.tables, '$[*].caption') as captions,
            coalesce(p.tables #>> '{0,rows,0,3}', '') as section
        from (select * from passages where collection_id = %s and id > %s order by id limit %s) p
        join documents d on d.id = p.document_id order by p.id""",
        *(version, collection_id, passage_id, limit),
    )
    rows = list(takewhile(lambda row: not row.pop("is_early"), rows))
    for row in rows:
        row["captions"] = tuple(row["captions"] or ())
        row["scale"] = passage_rows.scale_of(row["scale"])
    return [StoredPassage(**row) for row in rows]


def count_after(db: Database, collection_id: str, passage_id: int) -> int:
    sql = "select count(*) from passages where collection_id = %s and id > %s"
    return int(db.rows(sql, collection_id, passage_id)[0]["count"])


def removed_since(db: Database, collection: Collection, version: int) -> list[int]:
    """The documents whose passages of that version are gone. A rewritten one has new ones."""
    span = collection.id, version, collection.version
    rows = db.rows(
        """select document_id from removed_documents
        where collection_id = %s and version > %s and version <= %s
        union all select id from documents
        where collection_id = %s and rewritten_at > %s and rewritten_at <= %s""",
        *span * 2,
    )
    return [row["document_id"] for row in rows]


def hits(db: Database, collection_id: str, ids: Sequence[int]) -> dict[int, Hit]:
    """Those of the passages that still exist: a cache cannot bring back a removed document."""
    rows = db.rows(
        f"""select p.id, {_HIT} from {_WITH_DOCUMENT}
        where p.id = any(%s::bigint[]) and d.collection_id = %s""",
        *(list(ids), collection_id),
    )
    return {row.pop("id"): Hit(**passage_rows.fields(row)) for row in rows}


def of_document(db: Database, document_id: int) -> list[Hit]:
    sql = f"select {_HIT} from {_WITH_DOCUMENT} where d.id = %s order by p.id"
    return [Hit(**passage_rows.fields(row)) for row in db.rows(sql, document_id)]


def cards(db: Database, collection_id: str) -> list[Card]:
    sql = """select id, name, title, organisation, period, passages from documents
    where collection_id = %s order by id"""
    return [Card(**row) for row in db.rows(sql, collection_id)]


def on_pages(db: Database, document_id: int, first: int, last: int) -> list[Hit]:
    rows = db.rows(
        f"""select {_HIT} from {_WITH_DOCUMENT}
        where d.id = %s and p.page between %s::numeric and %s::numeric order by p.id""",
        *(document_id, first, last),
    )
    return [Hit(**passage_rows.fields(row)) for row in rows]


def around(db: Database, found: Sequence[Hit], reach: int) -> list[Hit]:
    """Stored passages with up to `reach` more on each side, in their documents' order."""
    rows = db.rows(
        f"""select {_HIT} from {_WITH_DOCUMENT} where p.id in (
            select near.id from unnest(%s::bigint[], %s::bigint[]) hit (document_id, id), lateral (
                (select id from passages where document_id = hit.document_id and id < hit.id
                    order by id desc limit %s)
                union all
                (select id from passages where document_id = hit.document_id and id >= hit.id
                    order by id limit %s)) near)
        order by p.document_id, p.id""",
        *([hit.document_id for hit in found], [hit.place for hit in found], reach, reach + 1),
    )
    return [Hit(**passage_rows.fields(row)) for row in rows]


def vectors_after(
    db: Database, collection: Collection, passage_id: int, limit: int
) -> StoredVectors | None:
    """The vectors of the next `limit` embedded passages."""
    with db.connection() as connection:
        rows = connection.execute(
            """select p.id, p.document_id, vector_send(v.embedding) as bytes
            from (select id, document_id from passages
                where collection_id = %s and id > %s and id <= %s order by id limit %s) p
            join vectors v on v.passage_id = p.id order by p.id, v.part""",
            [collection.id, passage_id, collection.embedded_through, limit],
            binary=True,
        ).fetchall()
    if not rows:
        return None
    # pgvector's wire format is a four-byte header, then big-endian floats.
    floats = np.frombuffer(b"".join(row["bytes"] for row in rows), ">f4").reshape(len(rows), -1)
    return StoredVectors(
        np.array([row["id"] for row in rows], dtype=np.int64),
        np.array([row["document_id"] for row in rows], dtype=np.int64),
        floats[:, 1:].astype(np.float32),
    )


def save_vectors(
    db: Database, collection: Collection, vectors: dict[int, NDArray[np.float32]]
) -> None:
    """Store the vectors of the passages that follow `embedded_through`, by passage id.

    Passages removed meanwhile, and vectors from a model the collection has left, are dropped.
    """
    dimension = next(iter(vectors.values())).shape[1]
    header = dimension.to_bytes(2, "big") + bytes(2)
    owner = bytes.fromhex(collection.owner_id.replace("-", ""))
    with collections.changing(db, collection.id) as (connection, now):
        if now.epoch != collection.epoch:
            return
        wanted = connection.execute(
            "select id from passages where id = any(%s::bigint[]) and id > %s",
            [list(vectors), now.embedded_through],
        ).fetchall()
        with connection.cursor().copy(
            "copy vectors (passage_id, part, owner_id, embedding) from stdin (format binary)"
        ) as copy:
            copy.set_types(["int8", "int2", "bytea", "bytea"])
            for row in wanted:
                for part, vector in enumerate(vectors[row["id"]]):
                    copy.write_row(
                        (row["id"], part, owner, header + vector.astype(">f4").tobytes())
                    )
        connection.execute(
            """update collections set dimension = %s, embedding_error = null,
            embedded_through = greatest(embedded_through, %s) where id = %s""",
            [dimension, max(vectors), collection.id],
        )


def embedding_turn(db: Database, collection_id: str) -> AbstractContextManager[bool]:
    """True if no one else is embedding this collection."""
    return db.try_lock(f"sourcebook embedding {collection_id}")
