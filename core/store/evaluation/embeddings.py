"""Vectors kept from evaluation runs, so that no variant or later run makes them again."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from core.store.database import Database

Vectors = NDArray[np.float32]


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
