"""The files in a ZIP archive and in the archives inside it, within the limits on unpacking."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from core.documents import formats, limits
from core.errors import Unreadable

PASSWORD_FAULT = "The archive's password is missing or wrong."
_TOOL_FOLDERS = {"__pycache__", "node_modules", "__MACOSX"}
_SYSTEM_FILES = {"Thumbs.db", "desktop.ini"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800

# The path within each archive on the way down, and the bytes or why there are none.
Member = tuple[tuple[str, ...], bytes | Unreadable]


def is_clutter(name: str) -> bool:
    """Office keeps a "~$" lock file beside each open document."""
    return name.startswith((".", "~$")) or name in _TOOL_FOLDERS or name in _SYSTEM_FILES


def open_zip(data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*_DAMAGE, NotImplementedError):
        raise Unreadable("The file is truncated or damaged.") from None
    _Budget().spend(archive.infolist())
    return archive


def unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, password: str | None) -> bytes:
    if entry.file_size > limits.MAX_FILE_MB * limits.MB:
        raise Unreadable(f"The file unpacks to more than {limits.MAX_FILE_MB} MB.")
    # zipfile puts no bound on what one read of the other methods unpacks to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("It is packed with AES or a method other than Deflate. Unpack it first.")
    try:
        with archive.open(entry, pwd=password.encode() if password else None) as stream:
            # With a size, a member that lies about its own is cut there and fails its checksum.
            return stream.read(entry.file_size + 1)
    except (*_DAMAGE, RuntimeError):
        if entry.flag_bits & _ENCRYPTED:
            raise Unreadable(PASSWORD_FAULT) from None
        raise Unreadable("The file's packed data is damaged.") from None


def members(data: bytes, password: str | None = None) -> Iterator[Member]:
    """Unpacks one file at a time, in memory: no name in an archive ever reaches the disk."""
    return _walk(data, (), password, _Budget())


class _Budget:
    def __init__(self) -> None:
        self._bytes = self._files = 0

    def spend(self, entries: list[zipfile.ZipInfo]) -> None:
        size = self._bytes + sum(entry.file_size for entry in entries)
        if size > limits.MAX_UNPACKED_MB * limits.MB:
            raise Unreadable(f"The file unpacks to more than {limits.MAX_UNPACKED_MB:,} MB.")
        if self._files + len(entries) > limits.MAX_MEMBERS:
            raise Unreadable(f"The archive holds more than {limits.MAX_MEMBERS:,} files.")
        self._bytes, self._files = size, self._files + len(entries)


def _walk(
    data: bytes, above: tuple[str, ...], password: str | None, budget: _Budget
) -> Iterator[Member]:
    if len(above) >= limits.MAX_NESTING:
        raise Unreadable(f"Archives are nested more than {limits.MAX_NESTING} deep.")
    archive = open_zip(data)
    budget.spend(archive.infolist())
    # Where a name repeats, the later entry is the update.
    entries = {path: entry for entry in archive.infolist() if (path := _path_of(entry))}
    if not entries:
        raise Unreadable("The archive holds no files.")
    for path, entry in entries.items():
        try:
            content = unpacked(archive, entry, password)
            if formats.is_archive(content):
                yield from _walk(content, (*above, path), password, budget)
            else:
                yield (*above, path), content
        except Unreadable as error:
            yield (*above, path), error


def _path_of(entry: zipfile.ZipInfo) -> str:
    """Empty for a folder or for clutter."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        # macOS and Linux write UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    name = name.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    return "" if name.endswith("/") or any(map(is_clutter, parts)) else "/".join(parts)
