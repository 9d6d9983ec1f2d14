"""What jobs keep of deleted things: events, and checkpoints in DBOS's schema.

It is plain SQL, since a command must do this without starting DBOS.
"""

from collections.abc import Sequence

from psycopg import sql

from core.store.database import Database

STEPS = "sourcebook_steps"
_IN_EVENTS = """select jsonb_path_query(event, '$.sources[*].document_id ? (@ != null)')::bigint
    as document_id, true as shown from job_events where job_id = j.id"""
# A step's result is JSON inside a JSON string.
_IN_CHECKPOINTS = rf"""select (regexp_matches(
        output, '"document_id\\*": ?([0-9]{{1,18}})', 'g'))[1]::bigint, false
    from {STEPS}.operation_outputs where workflow_uuid = j.id::text"""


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
