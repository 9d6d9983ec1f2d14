"""RTF, as it reads with every tracked change accepted.

The libraries that we tried run deleted text and superscripts into the figures beside them.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from lxml import etree

from core.documents.document import Document, Outline
from core.documents.glyphs import Look, is_symbol_font, symbol_field, ticked
from core.documents.readers import File
from core.documents.readers.equations import UNREAD, UNREAD_NOTICE, beside, linear
from core.documents.readers.flow import (
    Cell,
    Grid,
    Paragraph,
    Part,
    Role,
    Runs,
    add_flow,
    flat,
    margin_lines,
)
from core.documents.readers.package import Element

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.S
)
_DEEPEST = 20
_CHARACTERS = {
    **{"tab": "\t", "line": "\n", "~": "\xa0", "_": "-", "emdash": "—", "endash": "–"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"},
    **dict.fromkeys(("emspace", "enspace", "qmspace", "page", "column"), " "),
}
_UNSEEN = {
    *("fonttbl", "colortbl", "stylesheet", "info", "pict", "nonesttables", "shprslt", "sp"),
    *("listtable", "listoverridetable", "revtbl", "xe", "tc", "template", "pn", "mmathPr"),
}
# Marked as safe to skip, but they hold text or what makes sense of it.
_STARRED = {"shpinst", "nesttableprops", "do", "ud"}
_MARGIN = re.compile(r"(?:header|footer)[lrf]?")
_CODE_PAGES = {77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254}
_CODE_PAGES |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_SHIFTS = {"super": 1, "sub": -1, "nosupersub": 0}
# A form field with this result shows its default.
_UNSET = 25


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


def _parse(data: bytes) -> Group:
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


@dataclass
class RowFormat:
    """Each cell's right edge, with the merge words that came before it."""

    edges: list[tuple[int, set[str]]] = field(default_factory=list)
    merges: set[str] = field(default_factory=set)
    is_header: bool = False


@dataclass
class _Table:
    rows: list[tuple[list[Cell], RowFormat]] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)


class Story:
    """The body, or one note or text box. `depth` counts the tables that a paragraph lies in."""

    def __init__(self) -> None:
        self.runs = Runs()
        self._levels = [_Table()]

    def end_paragraph(self, depth: int, level: int | None = None, role: Role = "") -> None:
        paragraph, self.runs = self.runs.paragraph(level, role), Runs()
        # Characters beyond the first plane come as pairs of surrogates.
        paragraph.text = paragraph.text.encode("utf-16", "surrogatepass").decode(
            "utf-16", "replace"
        )
        self._at(depth).parts.append(paragraph)

    def end_cell(self, depth: int) -> None:
        table = self._at(depth)
        table.cells.append(Cell(table.parts))
        table.parts = []

    def end_row(self, depth: int, row_format: RowFormat) -> None:
        table = self._at(depth)
        table.rows.append((table.cells, row_format))
        table.cells = []

    def finished(self) -> list[Part]:
        self.end_paragraph(0)
        return self._levels[0].parts

    def _at(self, depth: int) -> _Table:
        depth = min(depth, _DEEPEST)
        while len(self._levels) > depth + 1:
            table = self._levels.pop()
            rows = table.rows + [(table.cells, RowFormat())] * bool(table.cells)
            self._levels[-1].parts += [_grid(rows), *table.parts] if rows else table.parts
        self._levels += [_Table() for _ in range(len(self._levels), depth + 1)]
        return self._levels[depth]


def _grid(rows: list[tuple[list[Cell], RowFormat]]) -> Grid:
    """A cell spans the columns whose middles it covers, taking the row with most cells as guide."""
    guide = [edge for edge, _ in max((form.edges for _, form in rows), key=len)]
    middles = [(left + right) / 2 for left, right in pairwise([0, *guide])]
    grid = []
    for cells, form in rows:
        row: list[Cell] = []
        left = float("-inf")
        for index, cell in enumerate(cells):
            if index < len(form.edges):
                right, merges = form.edges[index]
                if len(cells) < len(guide):
                    cell.span = max(sum(left < middle <= right for middle in middles), 1)
                cell.continues, left = "clvmrg" in merges, right
                if "clmrg" in merges and row:
                    row[-1].span += cell.span
                    row[-1].parts += cell.parts
                    continue
            row.append(cell)
        grid.append(row)
    return Grid(grid, next((at for at, (_, form) in enumerate(rows) if not form.is_header), 0))


@dataclass(slots=True)
class _State:
    """What a group inherits, and gives up at its closing brace."""

    font: int | None = None
    shift: int = 0
    rise: int = 0
    is_struck: bool = False
    is_bold: bool = False
    is_hidden: bool = False
    is_deleted: bool = False
    fallback_length: int = 1
    depth: int = 0
    style: int | None = None
    level: int | None = None


def read(file: File) -> Document:
    root, outline = _parse(file.data), Outline()
    walker = _Walker(root)
    add_flow(outline, walker.story(root).finished())
    outline.close(0)
    add_flow(outline, margin_lines(walker.margins))
    info = next(root.groups("info"), Group())
    title, author = (walker.text(next(info.groups(key), Group())) for key in ("title", "author"))
    made = next(info.groups("creatim"), Group()).words()
    year, month, day = (made.get(key) for key in ("yr", "mo", "dy"))
    return Document(
        title=title or outline.first_heading(),
        author=author,
        date=f"{year}-{month:02}-{day:02}" if year and month and day else "",
        blocks=outline.blocks,
        notices=list(walker.notices),
    )


def _codec(page: int | None, default: str) -> str:
    try:
        return codecs.lookup("mac-roman" if page == 10000 else f"cp{page}").name
    except LookupError:
        return default


class _Walker:
    def __init__(self, root: Group) -> None:
        self.margins: list[str] = []
        self.notices: set[str] = set()
        settings = Group(root[:30]).words()
        self._codec = _codec(
            settings.get("ansicpg", 10000 if "mac" in settings else None), "cp1252"
        )
        self._default_font = settings.get("deff")
        self._fonts: dict[int | None, tuple[str, str]] = {}
        table = next(root.groups("fonttbl"), Group())
        for font in (font for font in [table, *table.groups()] if "f" in font.words()):
            name, words = font.own_bytes().decode("latin-1").strip("; "), font.words()
            codec = _codec(_CODE_PAGES.get(words.get("fcharset") or 0), self._codec)
            self._fonts[words["f"]] = name, "latin-1" if is_symbol_font(name) else codec
        self._styles = {
            style.words()["s"]: style.own_bytes().decode("latin-1").strip("; ").lower()
            for style in next(root.groups("stylesheet"), Group()).groups("s")
        }
        self._row, self._notes, self._to_skip = RowFormat(), 0, 0

    def story(self, group: Group) -> Story:
        story = Story()
        self._walk(group, state := _State(), story)
        if story.runs.pieces:
            self._end_paragraph(state, story, 0)
        return story

    def text(self, group: Group) -> str:
        return flat(self.story(group).finished())

    def _walk(self, group: Group, state: _State, story: Story) -> None:
        for item in group:
            if isinstance(item, Word):
                self._word(item, state, story)
            elif isinstance(item, Group):
                self._to_skip = 0
                self._group(item, replace(state), story)
                self._to_skip = 0
            else:
                # A Unicode character is followed by its stand-in for older programs.
                data, self._to_skip = item[self._to_skip :], 0
                self._add(data.decode(self._font(state)[1], "replace"), state, story)

    def _font(self, state: _State) -> tuple[str, str]:
        key = self._default_font if state.font is None else state.font
        return self._fonts.get(key, ("", self._codec))

    def _add(self, text: str, state: _State, story: Story, font: str | None = None) -> None:
        if text and not state.is_hidden and not state.is_deleted:
            font = self._font(state)[0] if font is None else font
            story.runs.add(
                text, Look(state.shift, state.is_struck, font, state.rise), state.is_bold
            )

    def _word(self, word: Word, state: _State, story: Story) -> None:
        name, value = word
        match name:
            case "u" if value is not None:
                character = chr(value % 0x10000)
                self._add(character, state, story, None if character >= "\uf000" else "")
                self._to_skip = state.fallback_length
            case _ if name in _CHARACTERS:
                self._add(_CHARACTERS[name], state, story, "")
            case _ if name in _SHIFTS:
                state.shift = _SHIFTS[name]
            case "up" | "dn":
                state.rise = (6 if value is None else value) * (1 if name == "up" else -1)
            case "uc":
                state.fallback_length = max(value or 0, 0)
            case "f":
                state.font = value
            case "b":
                state.is_bold = value != 0
            case "strike" | "striked":
                state.is_struck = value != 0
            case "v":
                state.is_hidden = value != 0
            case "deleted":
                state.is_deleted = value != 0
            case "plain":
                state.font, state.shift, state.rise = None, 0, 0
                state.is_struck = state.is_bold = state.is_hidden = state.is_deleted = False
            case _:
                self._layout_word(name, value or 0, state, story)

    def _layout_word(self, name: str, value: int, state: _State, story: Story) -> None:
        match name:
            case "pard":
                state.depth, state.style, state.level = 0, None, None
            case "s":
                state.style = value
            case "outlinelevel":
                state.level = value + 1 if value < 9 else None
            case "intbl":
                state.depth = max(state.depth, 1)
            case "itap":
                state.depth = max(value, 0)
            case "par" | "sect" if not state.is_deleted:
                self._end_paragraph(state, story, state.depth)
            case "cell" | "nestcell":
                depth = 1 if name == "cell" else max(state.depth, 2)
                self._end_paragraph(state, story, depth)
                story.end_cell(depth)
            case "row" | "nestrow":
                story.end_row(1 if name == "row" else max(state.depth, 2), self._row)
            case "trowd":
                self._row = RowFormat()
            case "trhdr":
                self._row.is_header = True
            case "clmrg" | "clvmrg":
                self._row.merges.add(name)
            case "cellx":
                self._row.edges.append((value, self._row.merges))
                self._row.merges = set()

    def _end_paragraph(self, state: _State, story: Story, depth: int) -> None:
        style = self._styles.get(state.style, "")
        heading = re.fullmatch(r"title|heading ?(\d)", style)
        if style.startswith("toc "):
            story.runs.pieces = []
        level = int(heading[1] or 0) if heading else state.level
        story.end_paragraph(depth, level, "caption" if style == "caption" else "")

    def _group(self, group: Group, state: _State, story: Story) -> None:
        name = group.name
        if name in ("footnote", "annotation"):
            self._note(group, state, story)
        elif name in ("shptxt", "dptxbxtext"):
            story.runs.asides += self.story(group).finished()
        elif name in ("listtext", "pntext"):
            label = self.text(group)
            is_number = any(map(str.isalnum, label)) and label != "o"
            self._add(f"{label} " * is_number, replace(state, shift=0), story, "")
        elif name == "fldinst":
            self._add(self._field(group), state, story, "")
        elif name == "mmath":
            equation = linear(self._as_element(group))
            self._add(beside(story.runs.last, equation), state, story, "")
        elif name == "objclass" and group.own_bytes().startswith(b"Equation"):
            self._add(UNREAD, state, story, "")
            self.notices.add(UNREAD_NOTICE)
        elif name == "upr":
            self._walk(next(group.groups("ud"), group), state, story)
        elif _MARGIN.fullmatch(name):
            self.margins += self.text(group).split("\n")
        elif name == "nesttableprops":
            outer = self._row
            self._walk(group, state, story)
            self._row = outer
        elif name not in _UNSEEN and (group[:1] != [Word("*")] or name in _STARRED):
            self._walk(group, state, story)

    def _note(self, group: Group, state: _State, story: Story) -> None:
        if state.is_deleted or not (text := self.text(group)):
            return
        label = "Comment" if group.name == "annotation" else "Footnote"
        if any("chftn" in inner.words() for inner in [group, *group.groups()]):
            self._notes += 1
            label += f" {self._notes}"
            story.runs.add(str(self._notes), Look(1))
        story.runs.asides.append(Paragraph(f"{label}: {text}"))

    def _field(self, instruction: Group) -> str:
        """What a field shows that has no result of its own: a symbol, a tick or a choice."""
        if (form := next(instruction.groups("formfield"), None)) is None:
            return symbol_field(self.text(instruction))
        words = {k: v for inner in [form, *form.groups()] for k, v in inner.words().items()}
        result = words.get("ffres")
        chosen = (words.get("ffdefres") if result in (None, _UNSET) else result) or 0
        if words.get("fftype") == 1:
            return ticked(bool(chosen))
        return "".join([self.text(entry) for entry in form.groups("ffl")][chosen : chosen + 1])

    def _as_element(self, group: Group) -> Element:
        """An equation's groups are Office's math elements, each with an "m" before its name."""
        name = group.name[1:] if group.name.startswith("m") and group.name[1:] else "group"
        is_run = name == "r" or (name == "group" and "mr" in group.words())
        element = etree.Element("t" if is_run else name)
        if is_run:
            element.text = " ".join(self.text(group).split())
            return element
        if name in ("chr", "begChr", "endChr", "sepChr", "type"):
            element.set("val", self.text(group))
        element.extend(self._as_element(item) for item in group if isinstance(item, Group))
        return element
