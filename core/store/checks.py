"""What saved checks read. Each is a thread, whose turns are its runs."""

from collections.abc import Sequence
from typing import Any

from psycopg.types.json import Jsonb

from core.store.database import Connection, Database, storable_json
from core.types import Source
from core.types.checks import CheckInput, CheckSummary, Manuscript

_SOURCES = "check_inputs where thread_id = %s and run_id is null"


def add_draft(
    connection: Connection,
    owner_id: str,
    check_id: str,
    run_id: str,
    draft: Manuscript,
    original_id: int | None,
) -> None:
    connection.execute(
        """insert into check_inputs (owner_id, thread_id, run_id, name, text, original_id)
        values (%s, %s, %s, %s, %s, %s)""",
        [owner_id, check_id, run_id, draft.name, draft.text, original_id],
    )


def draft(db: Database, check_id: str, run_id: str | None = None) -> tuple[Manuscript, int | None]:
    """That run's or else the latest, and the id of its Word file."""
    [row] = db.rows(
        """select name, text, original_id from check_inputs
        where thread_id = %s and run_id = coalesce(%s::uuid, run_id) order by id desc limit 1""",
        *(check_id, run_id),
    )
    return Manuscript(row["text"], row["name"]), row["original_id"]


def set_sources(
    connection: Connection, owner_id: str, check_id: str, inputs: Sequence[CheckInput]
) -> None:
    """Those that have an id are stored already. A file takes its namesake's place."""
    connection.execute(
        f"delete from {_SOURCES} and id <> all(%s::bigint[]) and (name = '' or name <> all(%s))",
        [check_id, [each.id for each in inputs], [each.name for each in inputs]],
    )
    for each in (each for each in inputs if not each.id):
        values = [_stored(each.source), each.original_id, check_id, each.name]
        replace = """update check_inputs set source = %s, original_id = %s
            where thread_id = %s and run_id is null and name = %s"""
        if not (each.name and connection.execute(replace, values).rowcount):
            connection.execute(
                """insert into check_inputs (source, original_id, thread_id, name, owner_id)
                values (%s, %s, %s, %s, %s)""",
                [*values, owner_id],
            )


def sources(db: Database, check_id: str, *, with_files_text: bool = True) -> list[CheckInput]:
    """In the order of their numbers."""
    rows = db.rows(
        f"""select id, name, original_id, case when %s or name = '' then source end as source
        from {_SOURCES} order by name <> '', id""",
        *(with_files_text, check_id),
    )
    for row in rows:
        row["source"] = row["source"] and Source(**row["source"])
    return [CheckInput(**row) for row in rows]


def note_read(db: Database, file: CheckInput, source: Source) -> None:
    """Its text takes the original's place, so that no later run needs a password."""
    sql = (
        "update check_inputs set source = %s, original_id = null where id = %s and original_id = %s"
    )
    db.run(sql, _stored(source), file.id, file.original_id)


def _stored(source: Source | None) -> Any:
    return source and Jsonb(storable_json(source.model_dump(mode="json")))


def recent(db: Database, owner_id: str, limit: int) -> list[CheckSummary]:
    rows = db.rows(
        """select t.id as check_id, title, updated_at, count(verdict) as claims,
            count(*) filter (where verdict <> '"supported"') as doubts,
            exists (select from jobs where thread_id = t.id and running) as running
        from (select id, title, updated_at from threads where owner_id = %s and kind = 'check'
            order by updated_at desc limit %s) t
        left join lateral jsonb_path_query(
            (select answer from turns where thread_id = t.id and answer ->> 'status' <> 'failed'
                order by position desc limit 1), '$.claims[*].verdict') verdict on true
        group by t.id, title, updated_at order by updated_at desc""",
        *(owner_id, limit),
    )
    return [CheckSummary(**row) for row in rows]
