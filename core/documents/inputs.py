"""Files, folders and archives as a list of things to read, each with its origin and name."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from core.documents import archive, limits
from core.errors import Unreadable
from core.types import Skipped

_LONGEST_NAME = 400
MEMBER = "!/"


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


def files_at(target: str) -> Iterator[Input | Skipped]:
    """The file at a path, or all those in the folder there."""
    path = Path(os.path.expanduser(target))  # noqa: PTH111
    if target and os.path.isdir(path):  # noqa: PTH112
        yield from _from_folder(path.resolve())
    else:
        yield _from_file(path, path.name or target)


def files_that_could_hold(origin: str) -> list[str]:
    """The archives that the origin may point into, then itself: a folder's name can end in "!"."""
    parts = origin.split(MEMBER)
    return [MEMBER.join(parts[:count]) for count in range(1, len(parts) + 1)]


def members_of(
    item: Input, data: bytes, password: str | None, listed: Callable[[str], None] = lambda _: None
) -> Iterator[Input | Skipped]:
    """The files of a ZIP archive. If it cannot be opened, the archive itself is skipped.

    `listed` hears of each member's origin, whether or not it can be unpacked.
    """
    try:
        for path, content in archive.members(data, password):
            name = short_name("/".join((item.name, *path)))
            listed(origin := printable(MEMBER.join((item.origin, *path))))
            if isinstance(content, Unreadable):
                yield Skipped(name=name, reason=str(content))
            else:
                yield Input(origin, name, partial(Content, content), item.url)
    except Unreadable as error:
        yield Skipped(name=item.name, reason=str(error))


def _from_folder(folder: Path) -> Iterator[Input | Skipped]:
    closed: list[OSError] = []
    found = False
    for parent, folders, files in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(name for name in folders if not archive.is_clutter(name))
        for file in sorted(name for name in files if not archive.is_clutter(name)):
            found, path = True, Path(parent, file)
            yield _from_file(path, path.relative_to(folder).as_posix())
    for error in closed:
        reason = f"The folder cannot be read: {error.strerror}."
        yield Skipped(name=short_name(error.filename), reason=reason)
    if not found and not closed:
        yield Skipped(name=short_name(folder.name), reason="The folder holds no files.")


def _from_file(path: Path, name: str) -> Input:
    """A linked file belongs to the folder that holds the link, so `sync` sees the link go."""
    return Input(
        printable(str(Path(os.path.realpath(path.parent), path.name))),
        short_name(name),
        partial(_read_file, path),
    )


def _read_file(path: Path) -> Content:
    try:
        if path.stat().st_size > limits.MAX_FILE_MB * limits.MB:
            raise Unreadable(limits.TOO_LARGE)
        if not path.is_file():
            raise Unreadable("This is not an ordinary file.")
        return Content(path.read_bytes())
    except OSError as error:
        raise Unreadable(f"The file cannot be opened: {error.strerror}.") from None
