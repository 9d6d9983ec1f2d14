"""One module a format, each with `read(file: File) -> Document`; `reading.READERS` lists them."""

from collections.abc import Callable
from dataclasses import dataclass, field


def _always(seconds: float) -> bool:
    return True


@dataclass(frozen=True)
class File:
    """`served_as` and `charset` are what a web server or an e-mail said of it, if anything."""

    data: bytes = field(repr=False)
    name: str = ""
    password: str | None = field(default=None, repr=False)
    served_as: str | None = None
    charset: str | None = None
    # How many messages and archives it lies within.
    depth: int = 0
    # Asks for that many seconds from now. False: no time is left, so finish with what is read.
    ask_for_time: Callable[[float], bool] = _always
