"""An uploaded archive, which gives way to one upload for each file in it."""

from core.store.database import Database
from core.store.library import uploads
from core.store.library.collections import Collection


def replace_upload(
    db: Database,
    collection: Collection,
    job_id: str,
    archive: uploads.Waiting,
    files: list[tuple[str, int, int]],
    keep: bool,
) -> None:
    """`files` holds each one's name, size and original. With `keep`, the archive stays listed."""
    with db.transaction() as connection:
        uploads.queue(connection, collection, job_id, files, archive.replace)
        if not keep:
            connection.execute("delete from uploads where id = %s", [archive.id])
