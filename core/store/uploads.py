"""Uploaded files that are waiting to be read, and how each one ended."""

from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from core.errors import NotFound
from core.store.collections import Collection
from core.store.database import Connection, Database, storable, storable_json
from core.types import Added, AddReport, Skipped, Unchanged, Upload

_STATES = {Added: "added", Unchanged: "unchanged", Skipped: "failed"}
_LISTED = 1000


@dataclass(frozen=True)
class Waiting:
    id: int
    name: str
    original_id: int
    replace: bool


def queue(
    connection: Connection,
    collection: Collection,
    job_id: str,
    files: list[tuple[str, int, int]],
    replace: bool,
) -> None:
    """`files` holds each one's name, size and original."""
    connection.cursor().executemany(
        """insert into uploads (owner_id, collection_id, job_id, replace, name, size, original_id)
        values (%s, %s, %s, %s, %s, %s, %s)""",
        [(collection.owner_id, collection.id, job_id, replace, *file) for file in files],
    )


def failed_in(db: Database, owner_id: str, upload_id: int) -> str:
    """The id of the collection that a failed upload was meant for."""
    sql = "select collection_id from uploads where owner_id = %s and id = %s and state = 'failed'"
    if row := db.row(sql, owner_id, upload_id):
        return str(row["collection_id"])
    raise NotFound("There is no such failed upload.")


def queue_again(connection: Connection, upload_id: int, job_id: str) -> None:
    connection.execute(
        """update uploads set job_id = %s, state = 'waiting', reason = '', needs_password = false,
        report = null where id = %s and state = 'failed'""",
        [job_id, upload_id],
    )


def waiting(db: Database, job_id: str) -> list[Waiting]:
    rows = db.rows(
        """select id, name, original_id, replace from uploads
        where job_id = %s and state in ('waiting', 'reading') order by id""",
        job_id,
    )
    return [Waiting(**row) for row in rows]


def start_reading(db: Database, upload_id: int) -> None:
    db.run("update uploads set state = 'reading' where id = %s", upload_id)


def settle(
    db: Database, upload_id: int, outcome: Added | Unchanged | Skipped, needs_password: bool = False
) -> None:
    """Record the outcome. Only a failed upload holds on to its bytes, for another try."""
    failed = isinstance(outcome, Skipped)
    details = outcome.model_dump()
    db.run(
        """update uploads set state = %s, reason = %s, needs_password = %s, report = %s,
        original_id = case when %s then original_id end where id = %s""",
        _STATES[type(outcome)],
        storable(details.get("reason") or " ".join(details.get("notices", []))),
        *(needs_password, Jsonb(storable_json(details)), failed, upload_id),
    )


def report(db: Database, job_id: str) -> AddReport:
    lists: dict[str, list[Any]] = {"added": [], "unchanged": [], "failed": []}
    sql = "select state, report from uploads where job_id = %s and report is not null order by id"
    for row in db.rows(sql, job_id):
        lists[row["state"]].append(row["report"])
    return AddReport(added=lists["added"], unchanged=lists["unchanged"], skipped=lists["failed"])


def listing(db: Database, collection_id: str) -> list[Upload]:
    rows = db.rows(
        """select id, name, size, state, reason, needs_password from uploads
        where collection_id = %s order by id desc limit %s""",
        *(collection_id, _LISTED),
    )
    return [Upload(**row) for row in rows]


def clear_ended(db: Database, collection_id: str) -> None:
    sql = "delete from uploads where collection_id = %s and state not in ('waiting', 'reading')"
    db.run(sql, collection_id)
