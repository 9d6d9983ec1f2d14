"""The files that documents came from: in Supabase Storage if it takes them, else in Postgres.

An object in Storage always has a row, so a crash leaves nothing that `sweep` cannot find. While
the object is being written or removed, the row's `sha256` is a placeholder that no file matches.
"""

import hashlib
import secrets
from contextlib import suppress

import psycopg

from core.config import Settings
from core.errors import NotFound, Unavailable
from core.store.bucket import Bucket
from core.store.database import Database

PART_BYTES = 4 * 2**20
_REMOVE_BATCH = 500
_UNUSED = """
    select id from originals
    where used_at <= now() - make_interval(secs => %s)
      and not exists (select from documents where original_id = originals.id)
      and not exists (select from uploads where original_id = originals.id)
"""


class Originals:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db = db
        self._max_megabytes = settings.supabase_max_file_mb
        self._bucket = None
        self._bucket_is_ready = False
        if settings.supabase_url and settings.supabase_service_role_key:
            key = settings.supabase_service_role_key.get_secret_value()
            self._bucket = Bucket(settings.supabase_url, key, settings.supabase_bucket)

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
        elif self._bucket:
            data = self._bucket.download(row["object_key"])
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
        while self._bucket and (
            rows := self._db.rows(
                f"update originals set sha256 = 'removing:' || id where id in ({_UNUSED}"
                " and object_key is not null limit %s for update skip locked)"
                " returning id, object_key",
                grace_seconds,
                _REMOVE_BATCH,
            )
        ):
            self._bucket.remove([row["object_key"] for row in rows])
            ids = [row["id"] for row in rows]
            removed += self._db.run("delete from originals where id = any(%s)", ids)
        return removed

    def check(self) -> str:
        """Say where files go, after really writing to Storage if that is set."""
        if self._bucket is None:
            return "Original files are kept in Postgres."
        self._bucket.prepare()
        key = f"check/{secrets.token_hex(8)}"
        if self._bucket.upload(key, b"check", "text/plain"):
            try:
                self._bucket.download(key)
            finally:
                self._bucket.remove([key])
        return (
            f"Original files are kept in the private Supabase bucket '{self._bucket.name}', "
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
        if self._bucket is None or len(data) > self._max_megabytes * 2**20:
            return None
        if not self._bucket_is_ready:
            self._bucket.prepare()
            self._bucket_is_ready = True
        # Never used twice, so removing an old copy cannot take a new one with it.
        key = f"{owner_id}/{sha256}-{secrets.token_hex(6)}"
        placeholder = f"writing:{key}"
        self._db.run(
            "insert into originals (owner_id, sha256, size, media_type, object_key)"
            " values (%s, %s, %s, %s, %s)",
            *(owner_id, placeholder, len(data), media_type, key),
        )
        if not self._bucket.upload(key, data, media_type):
            self._db.run(
                "delete from originals where owner_id = %s and sha256 = %s", owner_id, placeholder
            )
            return None
        # If the same file arrived twice at once, the later copy is left for `sweep`.
        with suppress(psycopg.errors.UniqueViolation):
            self._db.run(
                "update originals set sha256 = %s where owner_id = %s and sha256 = %s",
                *(sha256, owner_id, placeholder),
            )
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
                for part, start in enumerate(range(0, len(data), PART_BYTES)):
                    connection.execute(
                        "insert into original_parts (original_id, owner_id, part, bytes)"
                        " values (%s, %s, %s, %b)",
                        (row["id"], owner_id, part, data[start : start + PART_BYTES]),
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
