"""Turns what the user named into a list of things to read, each with its origin and name."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

from core.documents.reading import MAX_FILE_MB
from core.errors import Unreadable
from core.types import Skipped
from core.web import Fetcher

_LONGEST_NAME = 400
_TOOL_FOLDERS = {"__pycache__", "node_modules", "__MACOSX"}


@dataclass(frozen=True)
class Content:
    """Bytes, with the type and charset that a web server gave for them."""

    data: bytes
    served_as: str | None = None
    charset: str | None = None


@dataclass(frozen=True)
class Input:
    origin: str
    name: str
    load: Callable[[], Content]
    url: str | None = None


def printable(name: str) -> str:
    """A name that can be stored, whatever bytes the file system allowed in it."""
    text = name.encode("utf-8", "backslashreplace").decode()
    return "".join(character if character >= " " else " " for character in text)


def short_name(name: str) -> str:
    name = printable(name).strip() or "untitled"
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def find_inputs(targets: list[str], fetcher: Fetcher) -> Iterator[Input | Skipped]:
    for target in targets:
        if is_url(target):
            yield _from_url(target, fetcher)
        elif target and os.path.isdir(folder := os.path.expanduser(target)):  # noqa: PTH111, PTH112
            yield from _from_folder(Path(folder).resolve())
        else:
            path = Path(os.path.expanduser(target))  # noqa: PTH111
            yield _from_file(path, path.name or target)


def _from_url(target: str, fetcher: Fetcher) -> Input | Skipped:
    try:
        url = printable(urldefrag(target).url)
        parts = urlsplit(url)
    except ValueError:
        return Skipped(name=short_name(target), reason="This is not a valid URL.")
    name = unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.hostname or url

    def download() -> Content:
        page = fetcher.download(url, fresh=True)
        return Content(page.data, page.media_type, page.charset)

    return Input(url, short_name(name), download, url)


def _from_folder(folder: Path) -> Iterator[Input | Skipped]:
    closed: list[OSError] = []
    found = False
    for parent, folders, files in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _TOOL_FOLDERS)
        # Office keeps a "~$" lock file beside each open document.
        for file in sorted(name for name in files if not name.startswith((".", "~$"))):
            found, path = True, Path(parent, file)
            yield _from_file(path, path.relative_to(folder).as_posix())
    for error in closed:
        reason = f"The folder cannot be read: {error.strerror}."
        yield Skipped(name=short_name(error.filename), reason=reason)
    if not found and not closed:
        yield Skipped(name=short_name(folder.name), reason="The folder holds no files.")


def _from_file(path: Path, name: str) -> Input:
    return Input(printable(os.path.realpath(path)), short_name(name), partial(_read_file, path))


def _read_file(path: Path) -> Content:
    try:
        if path.stat().st_size > MAX_FILE_MB * 2**20:
            raise Unreadable(f"The file is larger than {MAX_FILE_MB} MB.")
        if not path.is_file():
            raise Unreadable("This is not an ordinary file.")
        return Content(path.read_bytes())
    except OSError as error:
        raise Unreadable(f"The file cannot be opened: {error.strerror}.") from None
