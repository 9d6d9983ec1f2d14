"""The backup's container: a ZIP archive that is written whole or not at all."""

import errno
import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from core.errors import BadInput, Conflict, Unavailable, Unreadable
from core.store.migrate import files_in
from core.types.backup import VERSION, Manifest

MANIFEST = "manifest.json"
CHUNK_BYTES = 2**20
_LARGEST_MANIFEST = 256 * 2**20
# What the zipfile module raises for the many ways in which an archive can be broken.
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)


def table_member(table: str) -> str:
    return f"tables/{table}.copy"


def original_member(original_id: int) -> str:
    return f"originals/{original_id}"


def new_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    return archive.open(name, "w", force_zip64=True)


def require_free(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not path.is_file():
        raise BadInput(f"{path} is not a file. Give the backup a file's name.")
    if os.path.lexists(path) and not overwrite:
        raise Conflict(f"{path} exists. Choose another name, or replace it with --force.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")


@contextmanager
def written(path: Path, overwrite: bool) -> Iterator[zipfile.ZipFile]:
    draft = None
    try:
        # mkstemp creates the file with mode 0600, so others can never read it.
        descriptor, name = tempfile.mkstemp(".partial", ".backup-", path.parent)
        draft = Path(name)
        with os.fdopen(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            file.flush()
            os.fsync(file.fileno())
        _publish(draft, path, overwrite)
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or error
        raise Unavailable(f"No backup was written to {path}: {cause}.") from None
    finally:
        if draft:
            draft.unlink(missing_ok=True)


def _publish(draft: Path, path: Path, overwrite: bool) -> None:
    try:
        # Unlike a rename, this fails if the name has been taken meanwhile.
        os.link(draft, path)
    except OSError:
        # Or else the file system has no hard links.
        require_free(path, overwrite)
        draft.replace(path)
    # Windows cannot open a folder.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def damaged(path: Path | str | None, how: str) -> Unreadable:
    return Unreadable(f"{path} is damaged: {how}. Nothing was restored.")


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Only a backup that is whole, and that this version can read."""
    if not path.is_file():
        raise BadInput(f"There is no file at {path}.")
    with path.open("rb") as file:
        opening = file.read(64)
        archive = None
        with suppress(*_BROKEN):
            archive = zipfile.ZipFile(file)
        # Without its own index, a backup opens as the last Word file or archive in it.
        if archive is None or min((m.header_offset for m in archive.infolist()), default=0):
            if opening.startswith(b"PK") and b"tables/" in opening:
                raise damaged(path, "it is cut short, or its index is broken")
            raise _foreign(path)
        try:
            manifest = _manifest(path, archive)
            wanted = [
                *map(table_member, manifest.tables),
                *map(original_member, manifest.originals),
            ]
            if absent := set(wanted) - set(archive.namelist()):
                raise damaged(path, f"it lacks {min(absent)}")
            if broken := archive.testzip():
                raise damaged(path, f"{broken} fails its checksum")
        except _BROKEN:
            raise damaged(path, "part of it cannot be read") from None
        yield archive, manifest


def _foreign(path: Path) -> Unreadable:
    return Unreadable(f"{path} is not a Sourcebook backup.")


def _manifest(path: Path, archive: zipfile.ZipFile) -> Manifest:
    if (
        MANIFEST not in archive.namelist()
        or archive.getinfo(MANIFEST).file_size > _LARGEST_MANIFEST
    ):
        raise _foreign(path)
    text = archive.read(MANIFEST)
    if b'"sourcebook-backup"' not in text:
        raise _foreign(path)
    fields = json.loads(text)
    if isinstance(fields, dict) and isinstance(v := fields.get("version"), int) and v > VERSION:
        raise _newer(path, f"format {v}")
    manifest = Manifest.model_validate(fields)
    if unknown := set(manifest.migrations) - {file.stem for file in files_in()}:
        raise _newer(path, ", ".join(sorted(unknown)))
    return manifest


def _newer(path: Path, sign: str) -> Unavailable:
    return Unavailable(
        f"{path} was made by a newer Sourcebook (it has {sign}). Upgrade Sourcebook to restore it."
    )
