"""Documents that wait to be read again. They are rows of `uploads`, and go with their document."""

from collections.abc import Sequence

from core.store.database import Connection, Database


def queue(connection: Connection, job_id: str, document_ids: Sequence[int]) -> set[int]:
    """Returns those that joined the queue: the others are in it already, or were removed."""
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


def stop(db: Database, collection_id: str) -> int:
    return db.run(
        """delete from uploads where collection_id = %s and document_id is not null
        and state in ('waiting', 'reading')""",
        collection_id,
    )
