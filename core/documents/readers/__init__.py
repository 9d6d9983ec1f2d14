"""One module a format, each with `read(file: File) -> Document`; `reading.READERS` lists them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    data: bytes = field(repr=False)
    password: str | None = field(default=None, repr=False)
    charset: str | None = None
