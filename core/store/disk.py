"""Names a full disk as the cause of a failure, which libraries often do not."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import Unavailable

_MEGABYTE = 2**20


def require_room(folder: Path, holds: str, megabytes: int = 1) -> None:
    with suppress(OSError):
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        if shutil.disk_usage(existing).free < megabytes * _MEGABYTE:
            raise Unavailable(f"The disk that holds {holds} is full. Make room for {folder}.")


@contextmanager
def writing(folder: Path, holds: str) -> Iterator[None]:
    """Tantivy reports a full disk as a ValueError, often without saying so."""
    try:
        yield
    except (OSError, ValueError):
        require_room(folder, holds)
        raise
