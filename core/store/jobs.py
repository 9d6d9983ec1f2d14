"""Jobs, the events that pages replay, and the model calls that jobs make."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.errors import UniqueViolation
from psycopg.types.json import Jsonb

from core.errors import Conflict, NotFound
from core.store.database import Connection, Database, storable_json
from core.types import EVENT, Event, ModelCall

_COLUMNS = "id::text, owner_id::text, kind, input, running, attempts, created_at"


@dataclass(frozen=True)
class Job:
    id: str
    owner_id: str
    kind: str
    input: dict[str, Any]
    running: bool
    attempts: int
    created_at: datetime


def create(
    connection: Connection,
    owner_id: str,
    kind: str,
    given: dict[str, Any],
    worker: str,
    thread_id: str | None = None,
) -> str:
    job_id = str(uuid.uuid4())
    try:
        connection.execute(
            """insert into jobs (id, owner_id, kind, input, worker, thread_id)
            values (%s, %s, %s, %s, %s, %s)""",
            [job_id, owner_id, kind, Jsonb(storable_json(given)), worker, thread_id],
        )
    except UniqueViolation:
        raise still_answering() from None
    return job_id


def still_answering() -> Conflict:
    return Conflict("This thread is still answering a question. Wait for it, or stop it.")


def owned(db: Database, owner_id: str, job_id: str) -> Job:
    try:
        key = uuid.UUID(job_id)
    except ValueError:
        key = None
    row = db.row(f"select {_COLUMNS} from jobs where owner_id = %s and id = %s", owner_id, key)
    if row is None:
        raise NotFound("There is no such job. Ended jobs are kept for a day.")
    return Job(**row)


def take(db: Database, job_id: str, worker: str) -> Job | None:
    """Note that `worker` now runs the job; None if it has ended or was deleted."""
    row = db.row(
        f"""update jobs set worker = %s, seen_at = now(), attempts = attempts + 1
        where id = %s and running returning {_COLUMNS}""",
        *(worker, job_id),
    )
    return Job(**row) if row else None


def end(connection: Connection, job_id: str, last: Event | None = None) -> bool:
    """End the job; False if it had ended already, so that exactly one outcome is saved."""
    if last and not _append(connection, job_id, [last], "for update"):
        return False
    sql = "update jobs set running = false, ended_at = now() where id = %s and running"
    return connection.execute(sql, [job_id]).rowcount > 0


def append_events(db: Database, job_id: str, worker: str, events: Sequence[Event]) -> bool:
    """False, storing nothing, once the job has ended or passed to another worker."""
    with db.connection() as connection:
        return _append(connection, job_id, events, "and worker = %s for share", worker)


def _append(
    connection: Connection, job_id: str, events: Sequence[Event], clause: str, *values: str
) -> bool:
    stored = Jsonb(storable_json([event.model_dump(mode="json") for event in events]))
    cursor = connection.execute(
        f"""insert into job_events (job_id, owner_id, event)
        select j.id, j.owner_id, e.event
        from (select id, owner_id from jobs where id = %s and running {clause}) j,
            jsonb_array_elements(%s) with ordinality e (event, n) order by e.n""",
        [job_id, *values, stored],
    )
    return cursor.rowcount > 0


def events_after(db: Database, job_id: str, position: int) -> list[tuple[int, Event]]:
    rows = db.rows(
        """select position, event from job_events
        where job_id = %s and position > %s order by position""",
        *(job_id, position),
    )
    return [(row["position"], EVENT.validate_python(row["event"])) for row in rows]


def renew(db: Database, worker: str, job_ids: list[str]) -> None:
    sql = "update jobs set seen_at = now() where worker = %s and id = any(%s::uuid[])"
    db.run(sql, worker, job_ids)


def claim_abandoned(db: Database, worker: str, seconds: float, kinds: list[str]) -> list[str]:
    rows = db.rows(
        """update jobs set worker = %s, seen_at = now()
        where running and seen_at < now() - make_interval(secs => %s) and kind = any(%s)
        returning id::text""",
        *(worker, seconds, kinds),
    )
    return [row["id"] for row in rows]


def still_running(db: Database, job_ids: list[str]) -> set[str]:
    rows = db.rows("select id::text from jobs where running and id = any(%s::uuid[])", job_ids)
    return {row["id"] for row in rows}


def forget_old(db: Database) -> None:
    db.run("delete from jobs where ended_at < now() - interval '1 day'")


def record_call(db: Database, owner_id: str, job_id: str, kind: str, call: ModelCall) -> None:
    db.run(
        """insert into model_calls (owner_id, job_id, job_kind, purpose, model, input_tokens,
        output_tokens, cost_usd, seconds, failed)
        values (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)""",
        *(owner_id, job_id, kind, call.purpose, call.model, call.input_tokens),
        *(call.output_tokens, call.cost_usd, call.seconds, call.failed),
    )


def calls_of(db: Database, job_id: str) -> list[ModelCall]:
    rows = db.rows(
        """select purpose, model, input_tokens, output_tokens, cost_usd, seconds, failed
        from model_calls where job_id = %s order by id""",
        job_id,
    )
    return [ModelCall(**row) for row in rows]
