"""Files that wait to be read, stored documents that wait to be read again, and how each ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb

from core.errors import NotFound
from core.store.database import Connection, Database, storable, storable_json
from core.store.library.collections import Collection
from core.types import Added, AddReport, Skipped, Unchanged, Upload

_STATES = {Added: "added", Unchanged: "unchanged", Skipped: "failed"}
_NAMESAKES = """select from uploads mine join uploads other using (collection_id, name)
    where mine.id = %s and other.replace"""
_UNREAD = "state in ('waiting', 'reading')"
_LISTED = 1000
# Opening and storing any file takes about as long as reading this many bytes.
_BYTES_PER_FILE = 50_000


@dataclass(frozen=True)
class Waiting:
    id: int
    name: str
    original_id: int
    replace: bool
    # Set when it is a stored document that is read again.
    document_id: int | None
    # When it was sent. A retry keeps this, and an archive's files share the archive's.
    created_at: datetime


def now(db: Database) -> datetime:
    """By the database's clock, which every server shares."""
    moment: datetime = db.rows("select now()")[0]["now"]
    return moment


def queue(
    connection: Connection,
    collection: Collection,
    job_id: str,
    files: list[tuple[str, int, int]],
    replace: bool,
    sent_at: datetime,
) -> None:
    """`files` holds each one's name, size and original."""
    connection.cursor().executemany(
        """insert into uploads
            (owner_id, collection_id, job_id, replace, created_at, name, size, original_id)
        values (%s, %s, %s, %s, %s, %s, %s, %s)""",
        [(collection.owner_id, collection.id, job_id, replace, sent_at, *file) for file in files],
    )


def failed_in(db: Database, owner_id: str, upload_id: int) -> str:
    """The id of the collection that a failed upload was meant for."""
    sql = "select collection_id from uploads where owner_id = %s and id = %s and state = 'failed'"
    if row := db.row(sql, owner_id, upload_id):
        return str(row["collection_id"])
    raise NotFound("There is no such failed upload.")


def failures(db: Database, collection_id: str) -> list[int]:
    sql = "select id from uploads where collection_id = %s and state = 'failed'"
    return [row["id"] for row in db.rows(sql, collection_id)]


def locked(db: Database, owner_id: str, job_id: str) -> dict[int, str]:
    """The names of a job's files that wait for a password, by id."""
    sql = "select id, name from uploads where owner_id = %s and job_id = %s and needs_password"
    return {row["id"]: row["name"] for row in db.rows(f"{sql} order by id", owner_id, job_id)}


def queue_again(connection: Connection, upload_ids: list[int], job_id: str) -> None:
    connection.execute(
        """update uploads set job_id = %s, state = 'waiting', reason = '', needs_password = false,
        report = null, started_at = null, ended_at = null
        where id = any(%s::bigint[]) and state = 'failed'""",
        [job_id, upload_ids],
    )


def waiting(db: Database, job_id: str) -> list[Waiting]:
    rows = db.rows(
        """select id, name, original_id, replace, document_id, created_at from uploads
        where job_id = %s and state in ('waiting', 'reading') order by id""",
        job_id,
    )
    return [Waiting(**row) for row in rows]


def start_reading(db: Database, upload_id: int) -> None:
    sql = f"update uploads set state = 'reading', started_at = now() where id = %s and {_UNREAD}"
    if not db.run(sql, upload_id):
        raise NotFound("It is no longer wanted.")


def is_replaced(db: Database, upload_id: int) -> bool:
    """Whether an upload that was sent later, to replace this name, has been stored."""
    sql = f"""{_NAMESAKES} and other.state in ('added', 'unchanged')
        and (other.created_at, other.id) > (mine.created_at, mine.id)"""
    return bool(db.rows(sql, upload_id))


def follows_a_replacement(db: Database, upload_id: int) -> bool:
    """Whether another file, sent earlier and still unread, is going to replace this name."""
    sql = f"""{_NAMESAKES} and other.{_UNREAD} and other.original_id <> mine.original_id
        and (other.created_at, other.id) < (mine.created_at, mine.id)"""
    return bool(db.rows(sql, upload_id))


def settle(
    db: Database,
    upload_id: int,
    outcome: Added | Unchanged | Skipped,
    needs_password: bool = False,
    note: str = "",
) -> None:
    """Record the outcome. Only a failed upload holds on to its bytes, for another try."""
    failed = isinstance(outcome, Skipped)
    details = outcome.model_dump()
    db.run(
        """update uploads set state = %s, reason = %s, needs_password = %s, report = %s,
        started_at = coalesce(started_at, now()), ended_at = now(),
        original_id = case when %s then original_id end where id = %s""",
        _STATES[type(outcome)],
        storable(details.get("reason") or " ".join(details.get("notices", [note]))),
        *(needs_password, Jsonb(storable_json(details)), failed, upload_id),
    )


def report(db: Database, job_id: str) -> AddReport:
    lists: dict[str, list[Any]] = {"added": [], "unchanged": [], "failed": []}
    sql = "select state, report from uploads where job_id = %s and report is not null order by id"
    for row in db.rows(sql, job_id):
        lists[row["state"]].append(row["report"])
    return AddReport(added=lists["added"], unchanged=lists["unchanged"], skipped=lists["failed"])


def listing(db: Database, collection_id: str) -> list[Upload]:
    """Newest first: all that are under way or failed, and the latest of the rest."""
    rows = db.rows(
        """select id, name, size, state, reason, needs_password, job_id, started_at, ended_at,
            now(), document_id is not null as reread
        from (select *, row_number() over (order by id desc) as place,
                bool_or(state in ('waiting', 'reading')) over (partition by job_id) as under_way
            from uploads where collection_id = %s) u
        where place <= %s or under_way or state = 'failed' order by id desc""",
        *(collection_id, _LISTED),
    )
    by_job: dict[object, list[dict[str, Any]]] = {}
    for row in reversed(rows):
        by_job.setdefault(row["job_id"], []).append(row)
    for job in by_job.values():
        _estimate(job)
    return [Upload(**row) for row in rows]


def _estimate(job: list[dict[str, Any]]) -> None:
    """Give each unread file of a job its `seconds_left`, at the pace that the job has kept."""
    ended = [row for row in job if row["ended_at"]]
    if not ended:
        return
    latest = max(row["ended_at"] for row in ended)
    spent = (latest - min(row["started_at"] for row in ended)).total_seconds()
    pace = spent / sum(row["size"] + _BYTES_PER_FILE for row in ended)
    left = (latest - job[0]["now"]).total_seconds()
    for index, row in enumerate(row for row in job if row["state"] in ("waiting", "reading")):
        left += pace * (row["size"] + _BYTES_PER_FILE)
        # A file that is taking longer than expected gets no figure, and holds up the rest.
        row["seconds_left"] = left if index or left > 0 else None
        left = max(left, 0.0)


def clear_ended(db: Database, collection_id: str) -> None:
    """A replacement stays while it is needed to keep an unread older version out."""
    db.run(
        f"""delete from uploads u where collection_id = %s and not {_UNREAD} and not (replace
        and exists (select from uploads where collection_id = u.collection_id and {_UNREAD}
            and created_at < u.created_at and starts_with(u.name, name)))""",
        collection_id,
    )


def unread_names(db: Database, collection_id: str, names: Sequence[str]) -> set[str]:
    sql = f"select name from uploads where collection_id = %s and name = any(%s) and {_UNREAD}"
    return {row["name"] for row in db.rows(sql, collection_id, list(names))}


def queue_rereads(connection: Connection, job_id: str, document_ids: Sequence[int]) -> set[int]:
    """Returns the documents that joined the queue: the others are in it, or were removed."""
    rows = connection.execute(
        """insert into uploads
            (owner_id, collection_id, job_id, replace, name, size, original_id, document_id)
        select owner_id, collection_id, %s, false, name, size, original_id, id from documents
        where id = any(%s::bigint[]) order by id for key share
        on conflict (document_id) where document_id is not null do update
        set id = excluded.id, job_id = excluded.job_id, state = 'waiting', reason = '',
            needs_password = false, report = null, started_at = null, ended_at = null
        where uploads.state not in ('waiting', 'reading') returning document_id""",
        [job_id, list(document_ids)],
    )
    return {row["document_id"] for row in rows}


def is_wanted(db: Database, upload_id: int) -> bool:
    """False once it was stopped, or its document was removed or replaced."""
    return db.row("select id from uploads where id = %s", upload_id) is not None


def stop_rereads(db: Database, collection_id: str) -> int:
    return db.run(
        """delete from uploads where collection_id = %s and document_id is not null
        and state in ('waiting', 'reading')""",
        collection_id,
    )


def replace_upload(
    db: Database,
    collection: Collection,
    job_id: str,
    archive: Waiting,
    files: list[tuple[str, int, int]],
    keep: bool,
) -> None:
    """`files` holds each one's name, size and original. With `keep`, the archive stays listed."""
    with db.transaction() as connection:
        unread = f"select from uploads where id = %s and {_UNREAD} for update"
        if not connection.execute(unread, [archive.id]).rowcount:
            return  # Its job was stopped, and nobody would read them.
        queue(connection, collection, job_id, files, archive.replace, archive.created_at)
        if not keep:
            connection.execute("delete from uploads where id = %s", [archive.id])
