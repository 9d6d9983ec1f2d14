"""Deletes documents, collections, threads and users, with the copies made of them."""

from collections.abc import Sequence

from psycopg import sql
from psycopg.types.json import Jsonb

from core.store import threads
from core.store.database import Connection, Database, storable
from core.store.library import collections, documents
from core.store.library.collections import Collection

_ERASED_TRANSCRIPT = {"notes": ["This transcript was erased with a document that it quoted."]}
RUNS_ON_COLLECTION = """select r.id from eval_runs r join collections c on c.owner_id = r.owner_id
    and c.name = r.record -> 'request' ->> 'collection' where c.id = %s"""

STEPS = "sourcebook_steps"
_IN_EVENTS = """select jsonb_path_query(event, '$.sources[*].document_id ? (@ != null)')::bigint
    as document_id, true as shown from job_events where job_id = j.id"""
# A step's result is JSON inside a JSON string.
_IN_CHECKPOINTS = rf"""select (regexp_matches(
        output, '"document_id\\*": ?([0-9]{{1,18}})', 'g'))[1]::bigint, false
    from {STEPS}.operation_outputs where workflow_uuid = j.id::text"""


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


def _checkpoint_tables(db: Database) -> list[str]:
    """The statuses come first: deleting one waits for its step's write, and fences off the next."""
    rows = db.rows(
        """select c.relname from pg_class c join pg_attribute a on a.attrelid = c.oid
        where c.relnamespace = to_regnamespace(%s) and c.relkind = 'r'
        and a.attname = 'workflow_uuid' order by c.relname <> 'workflow_status'""",
        STEPS,
    )
    return [row["relname"] for row in rows]


def holding_erased(db: Database, going_on: list[str], *, only_recent: bool) -> dict[str, str]:
    """The owners, by job id, of the jobs that read a document which has been erased since.

    A search's checkpoint also holds its near misses. Those end a job of the kinds that are
    `going_on` only when purged.
    """
    read = [_IN_EVENTS] + [_IN_CHECKPOINTS] * ("operation_outputs" in _checkpoint_tables(db))
    rows = db.rows(
        f"""with candidates as materialized (
            select id, owner_id, created_at,
                running and kind = any(%s) as may_go_on
            from jobs
            where created_at < (select max(erased_at) from removed_documents)
            and (running or not %s or ended_at > now() - interval '5 minutes'))
        select distinct j.id::text, j.owner_id::text
        from candidates j, lateral ({" union ".join(read)}) read
        join removed_documents r using (document_id) where r.erased_at > j.created_at
        and (read.shown or not j.may_go_on or r.purged_at is not null)""",
        going_on,
        only_recent,
    )
    return {row["id"]: row["owner_id"] for row in rows}


def silence(db: Database, job_id: str) -> bool:
    """Take a running job from its worker and drop its events. An ended one is deleted: False."""
    with db.transaction() as connection:
        running = connection.execute(
            "update jobs set worker = '', seen_at = now() where id = %s and running", [job_id]
        ).rowcount
        table, key = ("job_events", "job_id") if running else ("jobs", "id")
        connection.execute(f"delete from {table} where {key} = %s", [job_id])
    return running > 0


def forget_checkpoints(db: Database, job_ids: Sequence[str] = ()) -> None:
    """Those of these jobs, and of every job that has been deleted."""
    if not (tables := _checkpoint_tables(db)):
        return
    with db.transaction() as connection:
        rows = connection.execute(
            f"""select workflow_uuid from {STEPS}.workflow_status w where name = 'job'
            and not exists (select from jobs j where j.id::text = w.workflow_uuid)"""
        )
        if ids := [*job_ids, *(row["workflow_uuid"] for row in rows)]:
            for table in tables:
                delete = sql.SQL("delete from {} where workflow_uuid = any(%s)")
                connection.execute(delete.format(sql.Identifier(STEPS, table)), [ids])
