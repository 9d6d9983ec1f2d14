"""RTF's syntax: groups in braces, which hold control words, text and more groups."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.S
)


class Word(NamedTuple):
    name: str
    value: int | None = None


class Group(list["Group | Word | bytearray"]):
    """Text stays as bytes, since the font that it is set in decides their meaning."""

    @property
    def name(self) -> str:
        """Its first word, which says what it is for."""
        words = (item for item in self[:2] if item != Word("*"))
        first = next(words, None)
        return first.name if isinstance(first, Word) else ""

    def words(self) -> dict[str, int | None]:
        return {item.name: item.value for item in self if isinstance(item, Word)}

    def groups(self, name: str = "") -> Iterator["Group"]:
        """Those within it at any depth, or only those of one name."""
        for item in self:
            if isinstance(item, Group):
                if not name or item.name == name:
                    yield item
                yield from item.groups(name)

    def own_bytes(self) -> bytes:
        return b"".join(item for item in self if isinstance(item, bytearray))


def parse(data: bytes) -> Group:
    """The outermost group. Some writers close it early, so it runs to the end of the file."""
    open_groups, position = [Group()], data.index(b"{") + 1
    while token := _TOKEN.search(data, position):
        position, group = token.end(), open_groups[-1]
        name, value, code, symbol, brace, text = token.groups()
        if name == b"bin":
            position += max(int(value or 0), 0)
        elif name:
            group.append(Word(name.decode(), int(value) if value else None))
        elif brace == b"{":
            open_groups.append(Group())
            group.append(open_groups[-1])
        elif brace:
            del open_groups[max(len(open_groups) - 1, 1) :]
        elif symbol and symbol not in b"\\{}":
            group.append(Word("par" if symbol in b"\r\n" else symbol.decode("latin-1")))
        else:
            if not group or not isinstance(last := group[-1], bytearray):
                group.append(last := bytearray())
            last += text or symbol or bytes.fromhex(code.decode())
    return open_groups[0]
