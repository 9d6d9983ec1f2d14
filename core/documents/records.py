"""JSON Lines in which each line, `{_id, title, text}`, is a document."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain

from core.documents.document import Block, Document, one_line
from core.documents.encoding import decode, wide_encoding
from core.documents.readers.text import from_text
from core.errors import Unreadable


def read_record_lines(lines: Iterable[bytes]) -> Iterator[tuple[str, Document | Unreadable]]:
    """Each record under its `_id`. A bad line gives its error and does not stop the rest."""
    seen: dict[str, int] = {}
    is_empty = True
    for number, line in enumerate(_utf8_lines(iter(lines)), start=1):
        text, notices = decode(line)
        if not text.strip():
            continue
        is_empty = False
        try:
            name, document = _record(text)
            if seen.setdefault(name, number) != number:
                raise Unreadable(f'The _id "{name}" was already used on line {seen[name]}.')
        except Unreadable as error:
            yield f"line {number}", error
        else:
            document.notices = notices
            yield name, document
    if is_empty:
        yield "line 1", Unreadable("The file is empty.")


def _utf8_lines(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Cut the lines again where "\\n" bytes were the wrong place: UTF-16, or lone returns."""
    first = next(lines, b"")
    if wide_encoding(first):
        yield from io.BytesIO(decode(first + b"".join(lines))[0].encode())
        return
    for line in chain([first], lines):
        yield from line.rstrip(b"\r\n").split(b"\r")


def _record(line: str) -> tuple[str, Document]:
    try:
        record = json.loads(line, strict=False, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"Not valid JSON ({error.msg} at column {error.colno}). "
            "Write one {_id, title, text} object on each line."
        ) from None
    except RecursionError:
        raise Unreadable("The JSON is nested too deeply.") from None
    if not isinstance(record, dict):
        raise Unreadable("Write one {_id, title, text} object on each line.")
    name, title = one_line(_field(record, "_id")), one_line(_field(record, "title"))
    if not name:
        raise Unreadable('The record has no "_id".')
    if "text" not in record:
        raise Unreadable(f'The record "{name}" has no "text".')
    blocks = from_text(_field(record, "text").replace("\r\n", "\n")).blocks
    if not blocks and not title:
        raise Unreadable(f'The record "{name}" is empty.')
    # With no text, the title is all that there is to find.
    return name, Document(title=title, blocks=blocks or [Block(title)])


def _field(record: dict[str, object], name: str) -> str:
    value = record.get(name)
    if value is not None and not isinstance(value, str):
        raise Unreadable(f'"{name}" must be a string.')
    return value or ""
