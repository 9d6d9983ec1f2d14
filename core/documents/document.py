"""What every reader gives back: blocks of text, each with its page and the headings above it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple

from core.tables import Scale, Table, row_line

Kind = Literal["prose", "heading", "code", "row"]

SHARED_CELLS = 2**16
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
# Postgres stores neither NUL nor a lone surrogate, and invisible marks split words for search.
_UNWANTED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u200b\ufeff\ud800-\udfff\ufb00-\ufb06]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CJK = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_CJK_LINE_BREAK = re.compile(f"(?<=[{_CJK}])[ \t]*\n\\s*(?=[{_CJK}])")


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, heading, code block or table row. A heading's path ends with itself.

    The rows of one table share one `table` object, which holds no rows itself. A section row has
    no `cells`.
    """

    text: str
    page: int | None = None
    heading: tuple[str, ...] = ()
    kind: Kind = "prose"
    table: Table | None = None
    cells: tuple[str, ...] = ()
    section: str = ""
    scale: Scale | None = None

    def __reduce__(self) -> tuple[type["Block"], tuple[object, ...]]:
        # Several times quicker than a dataclass's own pickling, and tables have many rows.
        return Block, _FIELDS(self)


_FIELDS = attrgetter(*(each.name for each in fields(Block)))


class Section(NamedTuple):
    """A table row that names the rows below it, until the next one. `Section("")` only ends one.

    `within` are the outer sections that are still open.
    """

    name: str
    within: tuple[str, ...] = ()


@dataclass
class Document:
    title: str = ""
    author: str = ""
    date: str = ""
    organisation: str = ""
    period: str = ""
    media_type: str = "text/plain"
    blocks: list[Block] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)


def _replacement(match: re.Match[str]) -> str:
    if match[0] in "\xad\u200b\ufeff":
        return ""
    return "\ufffd" if "\ud800" <= match[0] <= "\udfff" else _LIGATURES.get(match[0], " ")


def clean(text: str) -> str:
    """Text that can be stored and searched, with its lines kept."""
    text = _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", _UNWANTED.sub(_replacement, text))


def one_line(text: str) -> str:
    """`clean` text with its wrapped lines rejoined."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    if "\n" in text and not text.isascii():
        text = _CJK_LINE_BREAK.sub("", text)
    return " ".join(clean(text).split())


class Outline:
    """Collects a reader's blocks and keeps track of the headings above each."""

    def __init__(self, as_grid: bool = False) -> None:
        self.as_grid = as_grid
        self.blocks: list[Block] = []
        self._levels: list[int] = []
        self._path: tuple[str, ...] = ()

    def heading(self, text: str, level: int, page: int | None = None) -> None:
        if text := one_line(text):
            self.label(text, level)
            self.blocks.append(Block(text, page, self._path, "heading"))

    def label(self, text: str, level: int) -> None:
        """Open a section under a name that is not part of the text."""
        self.close(level)
        if text := one_line(text):
            self._levels.append(level)
            self._path += (text,)

    def close(self, level: int) -> None:
        """End the sections at `level` and below it."""
        self._levels = [above for above in self._levels if above < level]
        self._path = self._path[: len(self._levels)]

    def prose(self, text: str, page: int | None = None) -> None:
        self._add(one_line(text), page, "prose")

    def code(self, text: str, page: int | None = None) -> None:
        lines = [line.rstrip() for line in clean(text).split("\n")]
        self._add("\n".join(lines).strip("\n"), page, "code")

    def row(self, cells: Sequence[str], columns: Sequence[str], page: int | None = None) -> None:
        self.table([cells], columns, page)

    def table(
        self,
        rows: Sequence[Sequence[str | None] | Section],
        columns: Sequence[str],
        page: int | None = None,
        *,
        header: Sequence[Sequence[str | None]] = (),
        caption: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        """Add rows. They continue the table right above them, if it has the same columns.

        `header` is the header's rows as printed, where they differ from `columns`. The caption and
        notes only describe the table: a reader adds them as prose too, where they stand. Left
        out, they are looked for in the blocks around it.
        """
        if not rows:
            return self.table([columns], (), page) if any(columns) else None
        names = tuple(map(one_line, columns)) if any(columns) else ()
        printed = tuple(tuple(cell and one_line(cell) for cell in row) for row in header)
        table = Table(
            names,
            printed or ((names,) if names else ()),
            one_line(caption),
            tuple(map(one_line, notes)),
        )
        section, above = "", self.blocks[-1] if self.blocks else Block("")
        if above.table == table and above.heading == self._path:
            table, section = above.table, above.section
        # Equal cells share one string, since most of a long sheet's cells are repeats.
        tidy = lru_cache(SHARED_CELLS)(one_line)
        for row in rows:
            if isinstance(row, Section):
                text = one_line(row.name)
                section = " > ".join(filter(None, (*map(one_line, row.within), text)))
                cells: tuple[str, ...] = ()
            else:
                cells = tuple([tidy(cell) if cell else "" for cell in row])
                text = row_line(names, cells)
            if text:
                self.blocks.append(Block(text, page, self._path, "row", table, cells, section))
        return None

    def include(self, blocks: Sequence[Block]) -> None:
        """Put another document's blocks under the current heading."""
        self.blocks += [replace(block, heading=self._path + block.heading) for block in blocks]

    def first_heading(self) -> str:
        """The heading that the document opens with, which serves as its title."""
        return next((block.text for block in self.blocks[:3] if block.kind == "heading"), "")

    def _add(self, text: str, page: int | None, kind: Kind) -> None:
        if text:
            self.blocks.append(Block(text, page, self._path, kind))
