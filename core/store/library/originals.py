"""The files that documents came from: in Supabase Storage if it takes them, else in Postgres.

An object in Storage always has a row, so a crash leaves nothing that `sweep` cannot find. While
the object is being written or removed, the row's `sha256` is a placeholder that no file matches.
"""

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import suppress

import psycopg

from core.config import Settings
from core.errors import NotFound, Unavailable
from core.store.database import Connection, Database
from core.store.library.bucket import Bucket

PART_BYTES = 4 * 2**20
REMOVE_BATCH = 500
# A backup holds this lock, so that the objects which its snapshot names stay in Storage.
BACKUP_LOCK = int.from_bytes(b"srcback")
_UNUSED = """
    select id from originals
    where used_at <= now() - make_interval(secs => %s)
      and not exists (select from documents where original_id = originals.id)
      and not exists (select from uploads where original_id = originals.id)
      and not exists (select from check_inputs where original_id = originals.id)
"""


def new_key(owner_id: str, sha256: str) -> str:
    """Never used twice, so removing an old copy cannot take a new one with it."""
    return f"{owner_id}/{sha256}-{secrets.token_hex(6)}"


def write_parts(
    connection: Connection, original_id: int, owner_id: str, parts: Iterable[bytes]
) -> None:
    for number, part in enumerate(parts):
        connection.execute(
            """insert into original_parts (original_id, owner_id, part, bytes)
            values (%s, %s, %s, %b)""",
            (original_id, owner_id, number, part),
        )


class Originals:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db = db
        self._max_megabytes = settings.supabase_max_file_mb
        self.bucket = None
        self._bucket_is_ready = False
        if settings.supabase_url and settings.supabase_service_role_key:
            key = settings.supabase_service_role_key.get_secret_value()
            self.bucket = Bucket(settings.supabase_url, key, settings.supabase_bucket)

    def put(self, owner_id: str, data: bytes, media_type: str) -> int:
        """Keep `data` and return its id, which is the same for the same owner and bytes."""
        sha256 = hashlib.sha256(data).hexdigest()
        return (
            self._renew(owner_id, sha256)
            or self._put_in_bucket(owner_id, sha256, data, media_type)
            or self._put_in_postgres(owner_id, sha256, data, media_type)
        )

    def get(self, owner_id: str, original_id: int) -> bytes:
        row = self._db.row(
            "select sha256, object_key from originals where id = %s and owner_id = %s",
            original_id,
            owner_id,
        )
        if row is None:
            raise NotFound("The original file is not kept.")
        if row["object_key"] is None:
            data = self._read_parts(original_id)
        elif self.bucket:
            data = self.bucket.download(row["object_key"])
        else:
            raise Unavailable(
                "The original file is in Supabase Storage. "
                "Set SUPABASE_URL and SUPABASE_SERVICE_ROLE_KEY to read it."
            )
        if hashlib.sha256(data).hexdigest() != row["sha256"]:
            raise Unavailable("The original file was changed or damaged after it was stored.")
        return data

    def sweep(self, grace_seconds: float) -> int:
        """Delete the files that nothing has referred to or put for that long; say how many."""
        removed = self._db.run(
            f"delete from originals where id in ({_UNUSED} and object_key is null"
            " for update skip locked)",
            grace_seconds,
        )
        while self.bucket and (
            rows := self._db.rows(
                f"update originals set sha256 = 'removing:' || id where id in ({_UNUSED}"
                " and object_key is not null limit %s for update skip locked)"
                " and (select pg_try_advisory_xact_lock_shared(%s)) returning id, object_key",
                *(grace_seconds, REMOVE_BATCH, BACKUP_LOCK),
            )
        ):
            self.bucket.remove([row["object_key"] for row in rows])
            ids = [row["id"] for row in rows]
            removed += self._db.run("delete from originals where id = any(%s)", ids)
        return removed

    def released(self) -> int:
        """How many files in Storage belong to something deleted, and wait for a sweep."""
        sql = f"{_UNUSED} and used_at = '-infinity' and object_key is not null"
        return len(self._db.rows(sql, 0))

    def fits_bucket(self, size: int) -> bool:
        return self.bucket is not None and size <= self._max_megabytes * 2**20

    def check(self) -> str:
        """Say where files go, after really writing to Storage if that is set."""
        if self.bucket is None:
            return "Original files are kept in Postgres."
        self.bucket.prepare()
        key = f"check/{secrets.token_hex(8)}"
        if self.bucket.upload(key, b"check", "text/plain"):
            try:
                self.bucket.download(key)
            finally:
                self.bucket.remove([key])
        return (
            f"Original files are kept in the private Supabase bucket '{self.bucket.name}', "
            f"and those over {self._max_megabytes:g} MB in Postgres."
        )

    def _renew(self, owner_id: str, sha256: str) -> int | None:
        row = self._db.row(
            "update originals set used_at = now() where owner_id = %s and sha256 = %s returning id",
            owner_id,
            sha256,
        )
        return row["id"] if row else None

    def _put_in_bucket(
        self, owner_id: str, sha256: str, data: bytes, media_type: str
    ) -> int | None:
        if self.bucket is None or not self.fits_bucket(len(data)):
            return None
        if not self._bucket_is_ready:
            self.bucket.prepare()
            self._bucket_is_ready = True
        key = new_key(owner_id, sha256)
        placeholder = f"writing:{key}"
        self._db.run(
            "insert into originals (owner_id, sha256, size, media_type, object_key)"
            " values (%s, %s, %s, %s, %s)",
            *(owner_id, placeholder, len(data), media_type, key),
        )
        if not self.bucket.upload(key, data, media_type):
            self._db.run(
                "delete from originals where owner_id = %s and sha256 = %s", owner_id, placeholder
            )
            return None
        # If the same file arrived twice at once, the later copy is left for `sweep`.
        with suppress(psycopg.errors.UniqueViolation):
            if not self._db.run(
                "update originals set sha256 = %s where owner_id = %s and sha256 = %s",
                *(sha256, owner_id, placeholder),
            ):
                # Its user was deleted meanwhile, and the sweep may have come too early.
                self.bucket.remove([key])
        return self._renew(owner_id, sha256)

    def _put_in_postgres(self, owner_id: str, sha256: str, data: bytes, media_type: str) -> int:
        with self._db.transaction() as connection:
            (row,) = connection.execute(
                "insert into originals (owner_id, sha256, size, media_type) values (%s, %s, %s, %s)"
                " on conflict (owner_id, sha256) do update set used_at = now()"
                " returning id, xmax = 0 as is_new",
                (owner_id, sha256, len(data), media_type),
            )
            if row["is_new"]:
                starts = range(0, len(data), PART_BYTES)
                write_parts(
                    connection, row["id"], owner_id, (data[n : n + PART_BYTES] for n in starts)
                )
            return int(row["id"])

    def _read_parts(self, original_id: int) -> bytes:
        with self._db.connection() as connection:
            parts = connection.execute(
                "select bytes from original_parts where original_id = %s order by part",
                [original_id],
                binary=True,
            )
            return b"".join(part["bytes"] for part in parts)
