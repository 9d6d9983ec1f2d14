"""Passages and their vectors, as the search caches and the embedder need them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.store.database import Connection, Database
from core.store.library import collections, passage_rows
from core.store.library.collections import Collection
from core.types import Hit, Scale

_HIT = f"{passage_rows.COLUMNS}, p.id as place, p.document_id, d.name, d.title, d.url"
_WITH_DOCUMENT = "passages p join documents d on d.id = p.document_id"
_TABLE_NAMES = "jsonb_path_query_array(p.tables, '$[*].caption')", "p.tables #>> '{0,rows,0,3}'"
_STORED = f"""p.id, p.document_id, d.title, p.heading, p.text, d.language, p.scale,
    {_TABLE_NAMES[0]} as captions, coalesce({_TABLE_NAMES[1]}, '') as section"""
_HAS_VECTORS = "exists (select from vectors v where v.passage_id = p.id)"
_WITHOUT_VECTORS = f"select id from passages p where id = any(%s::bigint[]) and not {_HAS_VECTORS}"

Vectors = NDArray[np.float32]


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
        f"""select {_STORED}, d.rewritten_at > %s as is_early
        from (select * from passages where collection_id = %s and id > %s order by id limit %s) p
        join documents d on d.id = p.document_id order by p.id""",
        *(version, collection_id, passage_id, limit),
    )
    return [_stored(row) for row in takewhile(lambda row: not row.pop("is_early"), rows)]


def _stored(row: dict[str, Any]) -> StoredPassage:
    row["captions"] = tuple(row["captions"] or ())
    row["scale"] = passage_rows.scale_of(row["scale"])
    return StoredPassage(**row)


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


def versions(db: Database, document_ids: Sequence[int]) -> dict[int, int]:
    """For each document, a number that changes whenever its passages do, and that no other has."""
    sql = """select document_id, max(id) from passages where document_id = any(%s::bigint[])
    group by document_id"""
    return {row["document_id"]: row["max"] for row in db.rows(sql, list(document_ids))}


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
    return StoredVectors(
        np.array([row["id"] for row in rows], dtype=np.int64),
        np.array([row["document_id"] for row in rows], dtype=np.int64),
        _unpacked([row["bytes"] for row in rows]),
    )


def _packed(vector: Vectors) -> bytes:
    """pgvector's wire format is a four-byte header, then big-endian floats."""
    return len(vector).to_bytes(2, "big") + bytes(2) + vector.astype(">f4").tobytes()


def _unpacked(vectors: Sequence[bytes]) -> Vectors:
    floats = np.frombuffer(b"".join(vectors), ">f4").reshape(len(vectors), -1)
    return floats[:, 1:].astype(np.float32)


def save_vectors(
    db: Database,
    collection: Collection,
    vectors: Mapping[int, Vectors],
    through: int,
    digests: Mapping[int, bytes] | None = None,
) -> None:
    """Store vectors by passage id. Every passage up to `through` then has its own.

    Passages removed meanwhile, and vectors from a model the collection has left, are dropped.
    """
    dimension = next((rows.shape[1] for rows in vectors.values()), None)
    owner = bytes.fromhex(collection.owner_id.replace("-", ""))
    with collections.changing(db, collection.id) as (connection, now):
        if now.epoch != collection.epoch:
            return
        wanted = connection.execute(_WITHOUT_VECTORS, [list(vectors)]).fetchall()
        with connection.cursor().copy(
            """copy vectors (passage_id, part, owner_id, embedding, digest)
            from stdin (format binary)"""
        ) as copy:
            copy.set_types(["int8", "int2", "bytea", "bytea", "bytea"])
            for key in (row["id"] for row in wanted):
                digest = _within(collection, digests[key]) if digests else None
                for part, vector in enumerate(vectors[key]):
                    copy.write_row((key, part, owner, _packed(vector), None if part else digest))
        connection.execute(
            """update collections set dimension = coalesce(%s, dimension), embedding_error = null,
            embedded_through = greatest(embedded_through, %s) where id = %s""",
            [dimension, through, collection.id],
        )


def without_vectors(db: Database, ids: list[int]) -> set[int]:
    return {row["id"] for row in db.rows(_WITHOUT_VECTORS, ids)}


def _within(collection: Collection, digest: bytes) -> bytes:
    """Nothing, not even its speed, then tells one collection what another holds."""
    return hashlib.sha256(collection.id.encode() + digest).digest()[:16]


def vectors_by_digest(
    db: Database, collection: Collection, digests: Sequence[bytes]
) -> dict[bytes, Vectors]:
    """Those that the collection's passages were saved with."""
    sought = {_within(collection, digest): digest for digest in digests}
    with db.connection() as connection:
        rows = connection.execute(
            """select sought.digest, array_agg(vector_send(v.embedding) order by v.part) as parts
            from unnest(%b::bytea[]) sought (digest),
                lateral (select passage_id from vectors where digest = sought.digest limit 1) twin
                join vectors v using (passage_id)
            group by sought.digest""",
            [list(sought)],
            binary=True,
        ).fetchall()
    return {sought[bytes(row["digest"])]: _unpacked(row["parts"]) for row in rows}


@contextmanager
def keeping_vectors(
    connection: Connection, collection: Collection, document_ids: list[int]
) -> Iterator[None]:
    """New passages that are written inside take the vectors of these documents' identical ones."""
    if not document_ids:
        yield
        return
    # One new chapter heading stands above all that follows it, so only the nearest counts.
    nearest = "regexp_replace(p.heading, '^.* > ', '')"
    words = f"md5(row(d.title, {nearest}, p.text, {', '.join(_TABLE_NAMES)})::text)"
    connection.execute(
        f"""create temporary table kept as select words, v.part, v.embedding, v.digest
        from (select distinct on (words) {words} as words, p.id from {_WITH_DOCUMENT}
            where d.id = any(%s::bigint[]) and {_HAS_VECTORS}) old
        join vectors v on v.passage_id = old.id""",
        [document_ids],
    )
    newest = "select coalesce(max(id), 0) as id from passages where collection_id = %s"
    [last] = connection.execute(newest, [collection.id])
    yield
    connection.execute(
        f"""insert into vectors (passage_id, part, owner_id, embedding, digest)
        select p.id, part, p.owner_id, embedding, digest
        from {_WITH_DOCUMENT} join pg_temp.kept on words = {words}
        where p.collection_id = %s and p.id > %s""",
        [collection.id, last["id"]],
    )
    connection.execute("drop table pg_temp.kept")


def put_first(db: Database, collection: Collection, document_ids: Sequence[int]) -> None:
    """Have those of the documents that wait for their vectors embedded before the others."""
    db.run(
        f"""update documents set asked_at = now() where id in (
            select id from documents d where collection_id = %s and id = any(%s::bigint[])
            and exists (select from passages p
                where p.document_id = d.id and p.id > %s and not {_HAS_VECTORS})
            for no key update skip locked)""",
        *(collection.id, list(document_ids), collection.embedded_through),
    )


def asked_about(db: Database, collection: Collection, limit: int) -> list[StoredPassage]:
    """Passages without vectors, of the documents that were last put first."""
    rows = db.rows(
        f"""select {_STORED} from (
            select * from documents where collection_id = %s and asked_at is not null) d,
            lateral (select * from passages p where document_id = d.id and id > %s
                and not {_HAS_VECTORS} order by id limit %s) p
        order by d.asked_at desc, p.id limit %s""",
        *(collection.id, collection.embedded_through, limit, limit),
    )
    return list(map(_stored, rows))


def cosines_ahead(
    db: Database, collection: Collection, document_ids: Sequence[int], query: Vectors
) -> dict[int, float]:
    """For passages that were embedded out of turn, and so are in no search cache yet."""
    rows = db.rows(
        """select p.id, max(inner_product(v.embedding, %s::real[]::vector)) as cosine
        from passages p join vectors v on v.passage_id = p.id
        join collections c on c.id = p.collection_id and c.id = %s and c.epoch = %s
        where p.document_id = any(%s::bigint[]) and p.id > %s group by p.id""",
        *(query.tolist(), collection.id, collection.epoch),
        *(list(document_ids), collection.embedded_through),
    )
    return {row["id"]: row["cosine"] for row in rows}


def embedding_turn(db: Database, collection_id: str) -> AbstractContextManager[bool]:
    """True if no one else is embedding this collection."""
    return db.try_lock(f"sourcebook embedding {collection_id}")
