"""Reads a collection's documents back to copy or recut them, and keeps the copies' vectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from core.store.database import Connection, Database
from core.store.library import collections, passage_rows
from core.store.library.documents import NewDocument
from core.types import Hit, Passage

_BATCH = 50

Vectors = NDArray[np.float32]


def _after(connection: Connection, collection_id: str, last: int) -> dict[int, NewDocument]:
    rows = connection.execute(
        f"""select id, origin, name, sha256, title, author, date, organisation, period, url,
            media_type, charset, size, language, readers_version, notices, text,
            (select json_agg(part) from (select {passage_rows.COLUMNS} from passages p
                where p.document_id = d.id order by p.id) part) as parts
        from documents d where collection_id = %s and id > %s order by id limit %s""",
        [collection_id, last, _BATCH],
    )
    batch = {}
    for row in rows:
        key = row.pop("id")
        parts = [Passage(**passage_rows.fields(part)) for part in row.pop("parts") or []]
        batch[key] = NewDocument(**row, original_id=None, passages=parts)
    return batch


def batches_of(db: Database, collection_id: str) -> Iterator[list[NewDocument]]:
    """Copies of its documents, which hold no original file."""
    last = 0
    while True:
        with db.connection() as connection:
            batch = _after(connection, collection_id, last)
        if not batch:
            return
        yield list(batch.values())
        last = max(batch)


def contents(db: Database, collection_id: str) -> dict[str, str]:
    """Each document's digest by its name."""
    sql = "select name, sha256 from documents where collection_id = %s order by name"
    return {row["name"]: row["sha256"] for row in db.rows(sql, collection_id)}


def cut_anew(
    db: Database,
    collection_id: str,
    size: int,
    overlap: int,
    cut: Callable[[NewDocument], Sequence[Passage]],
) -> None:
    """Replace all passages or none. Documents keep their ids, so old answers still open them."""
    with collections.changing(db, collection_id) as (connection, collection):
        connection.execute("set local statement_timeout = 0")
        connection.execute("set local idle_in_transaction_session_timeout = 0")
        batch: dict[int, NewDocument] = {}
        while batch := _after(connection, collection_id, max(batch, default=0)):
            parts = {key: cut(document) for key, document in batch.items()}
            connection.execute("delete from passages where document_id = any(%s)", [list(batch)])
            passage_rows.write(connection, collection, parts.items())
            connection.execute(
                """update documents d set passages = new.count
                from unnest(%s::bigint[], %s::integer[]) new (id, count) where d.id = new.id""",
                [list(parts), [len(passages) for passages in parts.values()]],
            )
        connection.execute(
            """update collections set chunk_size = %s, chunk_overlap = %s, embedded_through = 0,
            epoch = gen_random_uuid() where id = %s""",
            [size, overlap, collection_id],
        )


def random_passages(db: Database, collection_id: str, count: int, shortest: int) -> list[Hit]:
    """Passages from as many documents as can be, short ones last."""
    rows = db.rows(
        f"""select {passage_rows.COLUMNS}, p.document_id, d.name, d.title
        from (select *, row_number() over (
                partition by document_id order by length(text) < %s, random()) as turn
            from passages where collection_id = %s) p
        join documents d on d.id = p.document_id
        order by length(p.text) < %s, p.turn, random() limit %s""",
        *(shortest, collection_id, shortest, count),
    )
    return [Hit(**passage_rows.fields(row)) for row in rows]


def find(db: Database, owner_id: str, digests: list[bytes]) -> dict[bytes, Vectors]:
    with db.connection() as connection:
        rows = connection.execute(
            """update eval_embeddings set used_at = now() where (owner_id, digest) in (
                select owner_id, digest from eval_embeddings
                where owner_id = %s and digest = any(%s) order by digest for update)
            returning digest, dimension, vectors""",
            [owner_id, digests],
            binary=True,
        ).fetchall()
    return {
        bytes(row["digest"]): np.frombuffer(row["vectors"], "<f4").reshape(-1, row["dimension"])
        for row in rows
    }


def keep(db: Database, owner_id: str, vectors: Mapping[bytes, Vectors]) -> None:
    # Runs side by side take their rows in one order, so they cannot deadlock.
    digests = sorted(vectors)
    db.run(
        """insert into eval_embeddings (owner_id, digest, dimension, vectors)
        select %s, * from unnest(%b::bytea[], %s::integer[], %b::bytea[]) on conflict do nothing""",
        owner_id,
        digests,
        [vectors[digest].shape[1] for digest in digests],
        [vectors[digest].astype("<f4").tobytes() for digest in digests],
    )


def forget_old(db: Database) -> None:
    """They may come from documents since removed, so they do not stay for ever."""
    db.run("delete from eval_embeddings where used_at < now() - interval '30 days'")


def forget_without_runs(db: Database, owner_id: str) -> None:
    db.run(
        """delete from eval_embeddings
        where owner_id = %s and not exists (select from eval_runs where owner_id = %s)""",
        *(owner_id, owner_id),
    )
