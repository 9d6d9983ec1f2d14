"""Digests, their runs, and what they have already seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb

from core.errors import NotFound
from core.store.database import Connection, Database, storable, storable_json
from core.store.sharing import new_token
from core.types import Answer, Hit, Question, Scope
from core.types.digests import Outcome

# The cron fields, the time zone and the next tick.
Timing = tuple[str, str, datetime]
NEWS_KEPT, QUIET_KEPT = 100, 20
_ENABLED = "exists (select from users where id = d.owner_id and not disabled)"
_RUNNING = "exists (select from jobs where id = d.job_id and running)"
_SELECT = f"""select d.id::text, d.owner_id::text, question, scope, collection, schedule, time_zone,
        paused, due_at, feed_token, read_through, d.created_at, {_RUNNING} as running,
        job_id::text, r.created_at as last_run_at, r.outcome as last_outcome
    from digests d left join lateral (select created_at, outcome from digest_runs
        where digest_id = d.id order by created_at desc limit 1) r on true"""


@dataclass(frozen=True)
class Saved:
    id: str
    owner_id: str
    question: str
    scope: Scope
    collection: str
    schedule: str
    time_zone: str
    paused: bool
    due_at: datetime
    feed_token: str
    read_through: int
    created_at: datetime
    job_id: str | None
    running: bool
    last_run_at: datetime | None
    last_outcome: Outcome | None


def create(db: Database, owner_id: str, question: Question, timing: Timing) -> str:
    [row] = db.rows(
        """insert into digests
        (owner_id, question, scope, collection, schedule, time_zone, due_at, feed_token)
        values (%s, %s, %s, %s, %s, %s, %s, %s) returning id::text""",
        *(owner_id, question.text, question.scope, question.collection, *timing, new_token()),
    )
    return str(row["id"])


def listing(db: Database, owner_id: str) -> list[Saved]:
    rows = db.rows(f"{_SELECT} where d.owner_id = %s order by d.created_at desc", owner_id)
    return [Saved(**row) for row in rows]


def owned(db: Database, owner_id: str, digest_id: str) -> Saved:
    sql = f"{_SELECT} where d.owner_id = %s and d.id::text = %s"
    if row := db.row(sql, owner_id, storable(digest_id)):
        return Saved(**row)
    raise NotFound(f"There is no digest with the id '{storable(digest_id)[:80]}'.")


def by_token(db: Database, token: str) -> Saved:
    if row := db.row(f"{_SELECT} where feed_token = %s and {_ENABLED}", storable(token)):
        return Saved(**row)
    raise NotFound("There is no such feed. Its address may have been replaced.")


def locked(connection: Connection, digest_id: str) -> Saved | None:
    """Lock a digest before its job. It is read apart, to see what the last holder wrote."""
    connection.execute("select from digests where id = %s for no key update", [digest_id])
    row = connection.execute(f"{_SELECT} where d.id = %s", [digest_id]).fetchone()
    return Saved(**row) if row else None


def due(db: Database, now: datetime) -> list[str]:
    sql = f"select id::text from digests d where due_at <= %s and not paused and {_ENABLED}"
    return [row["id"] for row in db.rows(sql, now)]


def set_timing(db: Database, digest_id: str, timing: Timing, *, paused: bool) -> None:
    sql = "update digests set schedule = %s, time_zone = %s, due_at = %s, paused = %s where id = %s"
    db.run(sql, *timing, paused, digest_id)


def take_tick(connection: Connection, digest_id: str, tick: datetime, following: datetime) -> bool:
    """Of all who bring the same tick, or a later one before `following`, one gets True."""
    sql = f"""update digests d set due_at = %s
        where id = %s and due_at <= %s and not paused and {_ENABLED}"""
    return connection.execute(sql, [following, digest_id, tick]).rowcount > 0


def set_job(connection: Connection, digest: Saved, job_id: str) -> None:
    connection.execute("update digests set job_id = %s where id = %s", [job_id, digest.id])


def forget_job(connection: Connection, job_id: str) -> None:
    """Its events hold passages, and nobody replays them."""
    connection.execute("delete from jobs where id = %s", [job_id])


def replace_token(db: Database, digest_id: str) -> None:
    db.run("update digests set feed_token = %s where id = %s", new_token(), digest_id)


def delete(db: Database, digest_id: str) -> None:
    with db.transaction() as connection:
        sql = "delete from digests where id = %s returning job_id"
        if row := connection.execute(sql, [digest_id]).fetchone():
            forget_job(connection, row["job_id"])


def documents_after(db: Database, collection_id: str, document_id: int) -> list[int]:
    """Writers lock the collection, so its documents' ids rise in commit order."""
    sql = "select id from documents where collection_id = %s and id > %s order by id"
    return [row["id"] for row in db.rows(sql, collection_id, document_id)]


def seen_among(db: Database, digest_id: str, keys: Sequence[str]) -> set[str]:
    sql = "select key from digest_sentences where digest_id = %s and key = any(%s)"
    return {row["key"] for row in db.rows(sql, digest_id, list(keys))}


def carried(db: Database, digest_id: str) -> list[Hit]:
    sql = "select jsonb_array_elements(carried) as hit from digests where id = %s"
    return [Hit(**row["hit"]) for row in db.rows(sql, digest_id)]


def move_baseline(
    connection: Connection, digest: Saved, keys: Sequence[str], read_through: int, left: list[Hit]
) -> None:
    connection.execute(
        """insert into digest_sentences (digest_id, owner_id, key)
        select %s, %s, unnest(%s::text[]) on conflict do nothing""",
        [digest.id, digest.owner_id, list(keys)],
    )
    stored = Jsonb(storable_json([hit.model_dump(mode="json") for hit in left]))
    sql = "update digests set read_through = %s, carried = %s where id = %s"
    connection.execute(sql, [read_through, stored, digest.id])


def add_run(
    connection: Connection, digest: Saved, run_id: str, outcome: Outcome, answer: Answer
) -> None:
    """Each outcome has its own quota, so that quiet or failed runs never push out news."""
    stored = Jsonb(storable_json(answer.model_dump(mode="json")))
    connection.execute(
        """insert into digest_runs (id, owner_id, digest_id, outcome, answer)
        values (%s, %s, %s, %s, %s)""",
        [run_id, digest.owner_id, digest.id, outcome, stored],
    )
    connection.execute(
        """delete from digest_runs where id in (select id from digest_runs
            where digest_id = %s and outcome = %s order by created_at desc offset %s)""",
        [digest.id, outcome, NEWS_KEPT if outcome == "news" else QUIET_KEPT],
    )


def runs(db: Database, digest_id: str) -> list[dict[str, Any]]:
    return db.rows(
        """select id::text, outcome, answer, created_at from digest_runs
        where digest_id = %s order by created_at desc""",
        digest_id,
    )


def reported(db: Database, digest_id: str, limit: int) -> list[str]:
    """The supported claims of earlier runs, newest first."""
    rows = db.rows(
        """select claim ->> 'text' as text
        from digest_runs, jsonb_array_elements(answer -> 'claims') claim
        where digest_id = %s and claim ->> 'verdict' = 'supported'
        order by created_at desc limit %s""",
        *(digest_id, limit),
    )
    return [row["text"] for row in rows]
