"""Jobs, the events that pages replay, and the model calls that jobs make."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.errors import InsufficientPrivilege, OperationalError, UniqueViolation
from psycopg.types.json import Jsonb

from core.errors import Conflict, NotFound, Unavailable, disk_was_full
from core.store.database import Connection, Database, as_uuid, storable_json
from core.types import EVENT, Event, ModelCall

_COLUMNS = (
    "id::text, owner_id::text, kind, input, running, attempts, created_at, fruitless, waiting"
)
_TAKE_A_MEGABYTE = "create temporary table room on commit drop as select generate_series(1, 30000)"

# The job that this thread is running, and the hold under which it runs.
_holding: ContextVar[tuple[str, str]] = ContextVar("holding", default=("", ""))


@dataclass(frozen=True)
class Job:
    id: str
    owner_id: str
    kind: str
    input: dict[str, Any]
    running: bool
    attempts: int
    created_at: datetime
    fruitless: int = 0
    waiting: bool = False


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
    key = as_uuid(job_id)
    row = db.row(f"select {_COLUMNS} from jobs where owner_id = %s and id = %s", owner_id, key)
    if row is None:
        raise NotFound("There is no such job. Ended jobs are kept for a day.")
    return Job(**row)


def take(db: Database, job_id: str, hold: str, kinds: list[str]) -> Job | None:
    """Begin an attempt; None if the job has ended, was deleted or is of another kind.

    The job's `waiting` is as it was until now.
    """
    with db.transaction() as connection:
        row = connection.execute(
            f"""update jobs set worker = %s, seen_at = now(), attempts = attempts + 1,
                fruitless = fruitless + 1
            where id = %s and running and kind = any(%s) returning {_COLUMNS}""",
            [hold, job_id, kinds],
        ).fetchone()
        if row and row["waiting"]:
            connection.execute("update jobs set waiting = false where id = %s", [job_id])
    return Job(**row) if row else None


@contextmanager
def holding(job_id: str, hold: str) -> Iterator[None]:
    """Inside, `end` refuses to end this job once it has passed to another worker."""
    token = _holding.set((job_id, hold))
    try:
        yield
    finally:
        _holding.reset(token)


def is_held(db: Database, job_id: str, hold: str) -> bool:
    sql = "select id from jobs where id = %s and running and worker = %s"
    return db.row(sql, job_id, hold) is not None


def is_lost(db: Database) -> bool:
    """Whether this thread runs a job that has ended, or has passed to another worker."""
    job_id, hold = _holding.get()
    return bool(job_id) and not is_held(db, job_id, hold)


def note_progress(db: Database, job_id: str, hold: str) -> None:
    db.run("update jobs set fruitless = 0 where id = %s and worker = %s", job_id, hold)


def waits_for_room(db: Database, job_id: str, hold: str) -> bool:
    """Whether the database's disk is full. If so, this attempt is not held against the job."""
    try:
        # A user who may make no temporary table cannot tell.
        with suppress(InsufficientPrivilege), db.transaction() as connection:
            connection.execute(_TAKE_A_MEGABYTE)
    except Unavailable as error:
        if not disk_was_full(error):
            raise
        db.run(
            "update jobs set fruitless = fruitless - 1 where id = %s and worker = %s", job_id, hold
        )
        return True
    return False


def database_was_away(error: BaseException) -> bool:
    return isinstance(error.__cause__, OperationalError)


def end(connection: Connection, job_id: str, last: Event | None = None) -> bool:
    """End the job; False if it had ended or was taken over, so that one outcome is saved."""
    held, hold = _holding.get()
    mine, values = ("and worker = %s", [hold]) if held == job_id else ("", [])
    if last and not _append(connection, job_id, [last], f"{mine} for update", *values):
        return False
    sql = f"update jobs set running = false, ended_at = now() where id = %s and running {mine}"
    return connection.execute(sql, [job_id, *values]).rowcount > 0


def append_events(db: Database, job_id: str, hold: str, events: Sequence[Event]) -> bool:
    """False, storing nothing, once the job has ended or passed to another worker."""
    with db.connection() as connection:
        return _append(connection, job_id, events, "and worker = %s for share", hold)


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


def renew(db: Database, holds: list[str]) -> None:
    """Passes over a locked job: waiting for it would hold up the others, and their events."""
    db.run(
        """update jobs set seen_at = now() where id in (
            select id from jobs where running and worker = any(%s)
            for no key update skip locked)""",
        holds,
    )


def hand_over(db: Database, holds: list[str]) -> None:
    """Mark the jobs as long abandoned. An attempt that ends so is not held against its job."""
    with db.transaction() as connection:
        # A locked job must not keep the process from ending.
        connection.execute("set local lock_timeout = '2s'")
        connection.execute(
            """update jobs set worker = '', seen_at = 'epoch',
                fruitless = greatest(fruitless - 1, 0)
            where running and worker = any(%s)""",
            [holds],
        )


def quiet(db: Database, seconds: float, kinds: list[str]) -> dict[str, bool]:
    """The jobs not yet begun or not renewed for `seconds`, and whether each is known to wait."""
    rows = db.rows(
        """select id::text, waiting from jobs
        where running and (attempts = 0 or seen_at < now() - make_interval(secs => %s))
        and kind = any(%s) order by created_at""",
        *(seconds, kinds),
    )
    return {row["id"]: row["waiting"] for row in rows}


def note_waiting(db: Database, job_id: str, seconds: float, event: Event) -> None:
    """Tell a job's watchers once that it waits, unless a worker has just taken it."""
    with db.transaction() as connection:
        if connection.execute(
            """update jobs set waiting = true where id = %s and running and not waiting
            and seen_at < now() - make_interval(secs => %s)""",
            [job_id, seconds],
        ).rowcount:
            _append(connection, job_id, [event], "")


def claim_if_abandoned(db: Database, job_id: str, seconds: float, dequeued_at: float) -> str | None:
    """Take the job from its silent worker, and return its kind. Of several that try, one succeeds.

    A job that has just left the queue was silent only because it waited.
    """
    row = db.row(
        """update jobs set worker = '', seen_at = now() where id = (
            select id from jobs where id = %s and running and (seen_at = 'epoch'
                or greatest(seen_at, to_timestamp(%s)) < now() - make_interval(secs => %s))
            for update skip locked) returning kind""",
        *(job_id, dequeued_at, seconds),
    )
    return row["kind"] if row else None


def still_running(db: Database, job_ids: list[str]) -> set[str]:
    rows = db.rows("select id::text from jobs where running and id = any(%s::uuid[])", job_ids)
    return {row["id"] for row in rows}


def forget_old(db: Database) -> None:
    db.run("delete from jobs where ended_at < now() - interval '1 day'")


def record_call(db: Database, owner_id: str, job_id: str, kind: str, call: ModelCall) -> None:
    """It is kept, with no owner, also if its user was deleted while it ran."""
    db.run(
        """insert into model_calls (owner_id, job_id, job_kind, purpose, model, input_tokens,
        output_tokens, cost_usd, seconds, failed)
        values ((select id from users where id = %s), %s, %s, %s, %s, %s, %s, %s, %s, %s)""",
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


def spread(db: Database, job_ids: list[str]) -> tuple[int, int]:
    """How many of the jobs were begun more than once, and how many processes ran them."""
    [row] = db.rows(
        """select count(*) filter (where attempts > 1) as restarted,
            count(distinct split_part(worker, '/', 1)) as processes
        from jobs where id = any(%s::uuid[])""",
        job_ids,
    )
    return row["restarted"], row["processes"]
