"""A private bucket in Supabase Storage."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from core.errors import BadSettings, NotFound, Unavailable

if TYPE_CHECKING:
    from storage3 import SyncStorageClient

_TIMEOUT_SECONDS = 60
_ADVICE = {
    "401": " Check SUPABASE_SERVICE_ROLE_KEY.",
    "403": " Check SUPABASE_SERVICE_ROLE_KEY: it must be the secret key, not the public one.",
    "404": " Check SUPABASE_URL.",
}


class _Refused(Unavailable):
    """`status` is from the reply's body: Storage sends most errors as HTTP 400."""

    def __init__(self, message: str, status: str) -> None:
        super().__init__(message)
        self.status = status


class Bucket:
    def __init__(self, url: str, key: str, name: str) -> None:
        self.name = name
        self._url, self._key = url, key

    def prepare(self) -> None:
        """Create the bucket if it is missing, and refuse one that anyone could read."""
        try:
            public = self._is_public()
        except _Refused as refused:
            if refused.status != "404":
                raise
            self._create()
            public = self._is_public()
        if public:
            raise BadSettings(
                f"The Supabase bucket '{self.name}' is public, so anyone could read the files. "
                "Make it private, or set SUPABASE_BUCKET to another name."
            )

    def upload(self, key: str, data: bytes, media_type: str) -> bool:
        """False if Storage does not take a file of this size or type."""
        try:
            with self._storage() as storage:
                storage.from_(self.name).upload(key, data, {"content-type": media_type})
        except _Refused as refused:
            if refused.status in ("413", "415"):
                return False
            raise
        return True

    def download(self, key: str) -> bytes:
        try:
            with self._storage() as storage:
                return storage.from_(self.name).download(key)
        except _Refused as refused:
            if refused.status == "404":
                raise NotFound(
                    f"The original file is no longer in the Supabase bucket '{self.name}'."
                ) from None
            raise

    def remove(self, keys: list[str]) -> None:
        with self._storage() as storage:
            storage.from_(self.name).remove(keys)

    def _is_public(self) -> bool:
        with self._storage() as storage:
            return storage.get_bucket(self.name).public

    def _create(self) -> None:
        try:
            with self._storage() as storage:
                storage.create_bucket(self.name, options={"public": False})
        except _Refused as refused:
            if refused.status != "409":  # Another process got there first.
                raise

    @contextmanager
    def _storage(self) -> Iterator["SyncStorageClient"]:
        import httpx
        from storage3.exceptions import StorageApiError

        if not (self._key.isascii() and self._key.isprintable()):
            raise BadSettings("SUPABASE_SERVICE_ROLE_KEY holds characters that no key has.")
        try:
            yield _client(self._url, self._key)
        except StorageApiError as error:
            status = str(error.status)
            reason = " ".join(str(error.message).replace(self._key, "[key]").split())[:200]
            message = f"Supabase Storage answered {status}: {reason.rstrip('.')}."
            raise _Refused(message + _ADVICE.get(status, ""), status) from None
        except httpx.HTTPError as error:
            reason = str(error).replace(self._key, "[key]") or type(error).__name__
            raise Unavailable(f"Supabase Storage cannot be reached: {reason}") from None
        except (ValueError, KeyError, TypeError):
            raise Unavailable(
                "The server at SUPABASE_URL does not answer as Supabase Storage does."
            ) from None


@lru_cache(maxsize=4)
def _client(url: str, key: str) -> "SyncStorageClient":
    import httpx
    from supabase import ClientOptions, create_client

    options = ClientOptions(httpx_client=httpx.Client(timeout=_TIMEOUT_SECONDS))
    return create_client(url, key, options).storage
