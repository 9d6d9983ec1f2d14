"""A short-lived cache that is bounded in bytes and shared between threads."""

import threading
import time
from typing import Generic, TypeVar

T = TypeVar("T")

# Counted for every entry, so that empty ones are bounded too.
_ENTRY_BYTES = 1024


class Cache(Generic[T]):
    def __init__(self, seconds: float, max_bytes: int) -> None:
        self._seconds, self._max_bytes = seconds, max_bytes
        self._entries: dict[str, tuple[float, int, T]] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: str) -> T | None:
        with self._lock:
            entry = self._entries.get(key)
        return entry[2] if entry and time.monotonic() < entry[0] else None

    def put(self, key: str, value: T, size: int) -> None:
        size += _ENTRY_BYTES
        if size > self._max_bytes:
            return
        with self._lock:
            now = time.monotonic()
            if key in self._entries:
                self._bytes -= self._entries.pop(key)[1]
            self._entries[key] = (now + self._seconds, size, value)
            self._bytes += size
            for oldest, (expires, _, _) in list(self._entries.items()):
                if expires > now and self._bytes <= self._max_bytes:
                    break
                self._bytes -= self._entries.pop(oldest)[1]
