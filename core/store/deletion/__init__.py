"""Deletes documents, collections, threads and users, with the copies made of them."""

from collections.abc import Sequence

from psycopg.types.json import Jsonb

from core.store import threads
from core.store.database import Connection, Database, storable
from core.store.library import collections, documents
from core.store.library.collections import Collection

_ERASED_TRANSCRIPT = {"notes": ["This transcript was erased with a document that it quoted."]}
RUNS_ON_COLLECTION = """select r.id from eval_runs r join collections c on c.owner_id = r.owner_id
    and c.name = r.record -> 'request' ->> 'collection' where c.id = %s"""


def evaluations_running(db: Database, collection: Collection) -> list[str]:
    sql = f"select id::text from eval_runs where state = 'running' and id in ({RUNS_ON_COLLECTION})"
    return [row["id"] for row in db.rows(sql, collection.id)]


def erase_documents(db: Database, collection_id: str, found: Sequence[documents.Stored]) -> None:
    ids, names = [each.id for each in found], [each.name for each in found]
    with collections.changing(db, collection_id) as (connection, collection):
        documents.delete(connection, collection, ids, erased=True)
        # A name that clashed has its suffix only in the report.
        connection.execute(
            """delete from uploads where collection_id = %s and state not in ('waiting', 'reading')
            and coalesce(report ->> 'name', name) = any(%s)""",
            [collection_id, names],
        )
        connection.execute(
            """delete from jobs where not running and owner_id = %s
            and input ->> 'collection' = %s and input -> 'documents' ?| %s""",
            [collection.owner_id, collection.name, names],
        )
        connection.execute(
            f"""update eval_results set transcript = %s where run_id in ({RUNS_ON_COLLECTION})
            and jsonb_path_query_array(transcript, 'strict $.**.name') ?| %s""",
            [Jsonb(_ERASED_TRANSCRIPT), collection_id, names],
        )
        _forget_evaluation_vectors(connection, collection)


def erase_collection(db: Database, collection_id: str) -> None:
    """An evaluation keeps its figures, and loses its cases' results."""
    with collections.changing(db, collection_id) as (connection, collection):
        connection.execute("set local statement_timeout = 0")
        rows = connection.execute(
            "select id from documents where collection_id = %s", [collection_id]
        )
        documents.delete(connection, collection, [row["id"] for row in rows], erased=True)
        connection.execute(
            f"delete from eval_results where run_id in ({RUNS_ON_COLLECTION})", [collection_id]
        )
        connection.execute(
            "delete from jobs where input ->> 'collection_id' = %s and not running", [collection_id]
        )
        _forget_evaluation_vectors(connection, collection)
        connection.execute("delete from collections where id = %s", [collection_id])


def _forget_evaluation_vectors(connection: Connection, collection: Collection) -> None:
    """They are kept by a digest of their text, so those of one document cannot be told apart."""
    connection.execute("delete from eval_embeddings where owner_id = %s", [collection.owner_id])


def erase_thread(db: Database, owner_id: str, thread_id: str) -> None:
    values = [owner_id, storable(thread_id)]
    with db.transaction() as connection:
        sql = "delete from threads where owner_id = %s and id = %s"
        if not connection.execute(sql, values).rowcount:
            raise threads.missing(thread_id)
        # A plan is made before its thread, so no foreign key ties them.
        sql = "delete from jobs where owner_id = %s and input ->> 'thread_id' = %s"
        connection.execute(sql, values)


def halt_user(db: Database, user_id: str) -> list[str]:
    """Stop all that acts in the user's name, and return the ids of their own collections."""
    db.run("update users set disabled = true where id = %s", user_id)
    db.run("delete from jobs where owner_id = %s", user_id)
    sql = "select id::text from collections where owner_id = %s and listed"
    return [row["id"] for row in db.rows(sql, user_id)]


def erase_user(db: Database, user_id: str, heir_id: str) -> list[str]:
    """Returns the ids of the collections that the user has ever removed documents from.

    The heir gets the right to purge, and the rows by which a sweep finds files in Storage.
    """
    with db.transaction() as connection:
        connection.execute("set local statement_timeout = 0")
        connection.execute("delete from collections where owner_id = %s", [user_id])
        passed_on = connection.execute(
            """with passed as (update removed_documents set owner_id = %s where owner_id = %s
                returning collection_id)
            select distinct collection_id::text from passed""",
            [heir_id, user_id],
        ).fetchall()
        connection.execute(
            """update originals set owner_id = %s, sha256 = 'removing:' || id, used_at = '-infinity'
            where owner_id = %s and object_key is not null""",
            [heir_id, user_id],
        )
        connection.execute("delete from users where id = %s", [user_id])
    return [row["collection_id"] for row in passed_on]


def latest_erasures(db: Database, ids: Sequence[str]) -> dict[str, tuple[int, int]]:
    """For those that exist: the version of the latest erasure, and the number of passages."""
    rows = db.rows(
        """select id::text, coalesce(erased, 0) as erased, (select coalesce(sum(passages), 0)
            from documents where collection_id = c.id and erased is not null) as size
        from collections c, lateral (select max(version) as erased from removed_documents
            where collection_id = c.id and erased_at is not null) r
        where id::text = any(%s)""",
        list(ids),
    )
    return {row["id"]: (row["erased"], row["size"]) for row in rows}
