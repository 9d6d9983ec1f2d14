"""What office-oxide passes over in a DOC file.

anydoc knows its clause numbers and merged cells. Neither library reads letters in the Symbol font
(µ is stored as "m"), form fields or equations, so those come from the file's own records, laid out
as in Microsoft's specification [MS-DOC].
"""

import io
import struct
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import anydoc
from olefile import OleFileIO

from core.documents.glyphs import from_symbol_font, is_symbol_font, ticked
from core.documents.readers.equations import UNREAD, UNREAD_NOTICE
from core.documents.readers.flow import spelled

# How many columns and rows each cell covers, row by row.
Spans = list[list[tuple[int, int]]]

_SAMPLES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
# Each character of a paragraph as it is stored, and what it shows.
_Paragraph = list[tuple[str, str]]
_Settings = dict[int, bytes]

_SETTINGS_TABLE, _FONT_TABLE, _PIECE_TABLE = 0xFA, 0x112, 0x1A2
_DELETED, _HIDDEN, _IS_FORM, _DATA, _SYMBOL, _FONT = 0x0800, 0x083C, 0x0806, 0x6A03, 0x6A09, 0x4A4F
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
_IS_EIGHT_BIT = 1 << 30
_FIELD_START, _FIELD_RESULT, _FIELD_END, _OBJECT = "\x13", "\x14", "\x15", "\x01"
_TICK_BOX, _DROP_DOWN, _UNSET = 1, 2, 25
_UNPLACED = (
    "Some symbols, tick boxes or drop-down fields of this DOC file were not read, and a Greek "
    "letter may be shown as a Latin one (µ as m). Save it as DOCX and add that."
)


class Structure:
    """Paragraphs are known by their first letters and tables by their shape, each in its turn."""

    def __init__(self, data: bytes | None = None) -> None:
        self._numbers: dict[str, deque[str]] = defaultdict(deque)
        self._spans: dict[tuple[int, ...], deque[Spans]] = defaultdict(deque)
        with suppress(anydoc.ConvertError):
            self._note(anydoc.to_document(data, "doc").blocks if data else [])

    def next_number(self, text: str) -> str:
        numbers = self._numbers.get(_letters(text))
        label = numbers.popleft() if numbers else ""
        return f"{label} " if label and not text.lstrip().startswith(f"{label} ") else ""

    def has_table(self, cells_by_row: list[int]) -> bool:
        return bool(self._spans.get(tuple(cells_by_row)))

    def next_spans(self, cells_by_row: list[int]) -> Spans | None:
        spans = self._spans.get(tuple(cells_by_row))
        return spans.popleft() if spans else None

    def _note(self, blocks: list[anydoc.Block], label: str = "") -> None:
        for block in blocks:
            if block.list:
                marker = block.list.marker
                for count, item in enumerate(block.list.items, start=block.list.start):
                    own = f"{spelled(count, _SAMPLES.get(marker, '1'))}." * (marker != "bullet")
                    self._note(item.blocks, item.marker_label or own)
            elif block.table:
                rows = [[slot.cell for slot in row if slot.cell] for row in block.table.grid]
                spans = [[(cell.col_span, cell.row_span) for cell in row] for row in rows]
                self._spans[tuple(map(len, rows))].append(spans)
                self._note([inner for row in rows for cell in row for inner in cell.blocks])
            elif block.content:
                self._numbers[_letters(_plain(block.content))].append(label)
                # A heading's number comes as its first run.
                if block.kind == "heading" and (first := block.content[0].text or "").endswith(" "):
                    rest = _letters(_plain(block.content[1:]))
                    if rest == _letters(_plain(block.content)):
                        self._numbers[rest].pop()
                    self._numbers[rest].append(first.strip() if rest else "")
            else:
                self._note(block.blocks or [])
            label = ""


def _plain(content: list[anydoc.Inline]) -> str:
    return "".join(each.text or _plain(each.content or []) for each in content)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))[:40]


class Marks:
    """Paragraphs are known by their letters and digits, each in its turn."""

    def __init__(self, data: bytes | None = None) -> None:
        self._waiting: dict[str, deque[_Paragraph]] = defaultdict(deque)
        self._has_equations = self._has_failed = False
        try:
            for paragraph in _paragraphs(data) if data else ():
                self._waiting[_key("".join(stored for stored, _ in paragraph))].append(paragraph)
                self._has_equations |= (_OBJECT, UNREAD) in paragraph
        except (OSError, struct.error, LookupError, ValueError):
            self._has_failed = True

    def restored(self, runs: list[str]) -> list[str]:
        """The runs of the next paragraph, as they are shown."""
        text = "".join(runs)
        waiting = self._waiting.get(key) if (key := _key(text)) else None
        if not waiting or not _has_marks(paragraph := waiting.popleft()):
            return runs
        letters = list(text)
        matcher = SequenceMatcher(None, [stored for stored, _ in paragraph], list(text), False)
        for kind, first, last, start, end in matcher.get_opcodes():
            shown = [each for _, each in paragraph[first:last]]
            if kind == "equal":
                letters[start:end] = shown
            elif _has_marks(paragraph[first:last]):
                letters[start:end] = [""] * (end - start)
                if start:
                    letters[start - 1] += "".join(shown)
                else:
                    text = "".join(shown) + text
        ends = pairwise(accumulate(map(len, runs), initial=0))
        first_run, *others = ("".join(letters[start:end]) for start, end in ends)
        return [text[: len(text) - len(letters)] + first_run, *others]

    def notices(self) -> list[str]:
        """To be asked once every paragraph has had its turn."""
        is_left = any(_has_marks(each) for waiting in self._waiting.values() for each in waiting)
        return [UNREAD_NOTICE] * self._has_equations + [_UNPLACED] * (is_left or self._has_failed)


def _key(text: str) -> str:
    return "".join([char for char in text if char.isalnum() or "\uf020" <= char <= "\uf0ff"])


def _has_marks(paragraph: _Paragraph) -> bool:
    return any(stored != shown for stored, shown in paragraph)


def _paragraphs(data: bytes) -> Iterator[_Paragraph]:
    with OleFileIO(io.BytesIO(data)) as container:
        word = container.openstream("WordDocument").read()
        tables = container.openstream("1Table" if word[0x0B] & 2 else "0Table").read()
        forms = container.openstream("Data").read() if container.exists("Data") else b""
        has_equations = any(path[-1] == "Equation Native" for path in container.listdir())

    def table(place: int) -> bytes:
        start, length = struct.unpack_from("<II", word, place)
        return bytes(tables[start : start + length])

    fonts = list(_fonts(table(_FONT_TABLE)))
    paragraph: _Paragraph = []
    # For each open field its instruction, or None once its result has begun.
    fields: list[str | None] = []
    for text, settings in _runs(word, table(_PIECE_TABLE), table(_SETTINGS_TABLE)):
        if any(settings.get(switch) in (b"\x01", b"\x81") for switch in (_DELETED, _HIDDEN)) and (
            _IS_FORM not in settings
        ):
            continue
        font = fonts[int.from_bytes(settings[_FONT], "little")] if _FONT in settings else ""
        is_symbols = is_symbol_font(font)
        for char in text:
            if char == _FIELD_START:
                fields.append("")
            elif char in (_FIELD_RESULT, _FIELD_END) and fields:
                # LibreOffice does not say what it embeds.
                instruction = (fields[-1] or "").split()
                if instruction[:1] == ["EMBED"] and (
                    instruction[1].startswith("Equation") if instruction[1:] else has_equations
                ):
                    paragraph.append((_OBJECT, UNREAD))
                fields[-1:] = [None] if char == _FIELD_RESULT else []
            elif char == _OBJECT and _IS_FORM in settings and _DATA in settings:
                if value := _form_value(forms, int.from_bytes(settings[_DATA], "little")):
                    paragraph.append((_OBJECT, value))
            elif fields and fields[-1] is not None:
                fields[-1] += char
            elif char in "\r\x07\x0c":
                yield paragraph
                paragraph = []
            elif _SYMBOL in settings:
                number, code = struct.unpack("<HH", settings[_SYMBOL])
                paragraph.append((chr(code), from_symbol_font(chr(code), fonts[number])))
            elif char >= " " or char == "\t":
                paragraph.append((char, from_symbol_font(char, font) if is_symbols else char))
    yield paragraph


def _fonts(table: bytes) -> Iterator[str]:
    at = 4
    while at < len(table):
        entry, at = table[at + 1 : at + 1 + table[at]], at + 1 + table[at]
        yield entry[39:].decode("utf-16-le", "ignore").partition("\0")[0]


def _runs(word: bytes, pieces: bytes, pages: bytes) -> Iterator[tuple[str, _Settings]]:
    """The text in its order, cut wherever its settings change."""
    changes = sorted(_changes(word, pages), key=lambda change: change[0])
    starts = [start for start, _, _ in changes]
    while pieces[0] == 1:
        pieces = pieces[3 + int.from_bytes(pieces[1:3], "little") :]
    count = (len(pieces) - 9) // 12
    for number, (first, last) in enumerate(
        pairwise(struct.unpack_from(f"<{count + 1}I", pieces, 5))
    ):
        [place] = struct.unpack_from("<I", pieces, 11 + 4 * count + 8 * number)
        width, codec = (1, "cp1252") if place & _IS_EIGHT_BIT else (2, "utf-16-le")
        begin = (place & ~_IS_EIGHT_BIT) * width // 2
        stop = begin + (last - first) * width
        within = slice(max(bisect_right(starts, begin) - 1, 0), bisect_right(starts, stop))
        for start, end, settings in changes[within]:
            yield word[max(start, begin) : min(end, stop)].decode(codec, "replace"), settings


def _changes(word: bytes, pages: bytes) -> Iterator[tuple[int, int, _Settings]]:
    count = (len(pages) - 4) // 8
    for number in struct.unpack_from(f"<{count}I", pages, 4 + 4 * count):
        page = word[(number & 0x3FFFFF) * 512 :][:512]
        places = struct.unpack_from(f"<{page[511] + 1}I", page)
        for (start, end), half in zip(pairwise(places), page[4 * len(places) :], strict=False):
            yield start, end, _settings(page[2 * half + 1 :][: page[2 * half]]) if half else {}


def _settings(packed: bytes) -> _Settings:
    settings, at = {}, 0
    while at + 2 < len(packed):
        code = int.from_bytes(packed[at : at + 2], "little")
        size = _OPERAND_SIZES[code >> 13] or packed[at + 2] + 1
        settings[code], at = packed[at + 2 : at + 2 + size], at + 2 + size
    return settings


def _form_value(forms: bytes, place: int) -> str:
    """A tick or a choice. What is typed into a field is ordinary text."""
    stream = io.BytesIO(forms)
    stream.seek(place + 72)

    def number() -> int:
        return int(struct.unpack("<H", stream.read(2))[0])

    def string(ending: int = 2) -> str:
        length = 2 * number()
        return stream.read(length + ending)[:length].decode("utf-16-le", "replace")

    flags, _, _, _ = number(), number(), number(), string()
    kind, result = flags & 3, flags >> 2 & 31
    if kind not in (_TICK_BOX, _DROP_DOWN):
        return ""
    default = number()
    chosen = default if result == _UNSET else result
    if kind == _TICK_BOX:
        return ticked(bool(chosen))
    # Its format, two help texts and two macros come before its choices.
    for _ in range(5):
        string()
    _, count, _ = number(), number(), number()
    return "".join([string(0) for _ in range(count)][chosen : chosen + 1])
