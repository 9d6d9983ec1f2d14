"""JSON Lines in which each line, `{_id, title, text}`, is a document."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from core.documents.document import Block, Document, one_line
from core.documents.readers.text import LOST_BYTES, encoding_of, from_text
from core.errors import Unreadable

_SAMPLE_LINES = 5000


def read_record_lines(lines: Iterable[bytes]) -> Iterator[tuple[str, Document | Unreadable]]:
    """Each record under its `_id`. A bad line gives its error and does not stop the rest."""
    seen: dict[str, int] = {}
    is_empty = True
    lines = iter(lines)
    sample = b"".join(islice(lines, _SAMPLE_LINES))
    encoding, guessed = encoding_of(sample)
    pieces = codecs.iterdecode(chain([sample], lines), encoding, "replace")
    for number, text in enumerate(_whole_lines(pieces), start=1):
        if not text.strip():
            continue
        is_empty = False
        try:
            name, document = _record(text.lstrip("\ufeff"))
            if seen.setdefault(name, number) != number:
                raise Unreadable(f'The _id "{name}" was already used on line {seen[name]}.')
        except Unreadable as error:
            yield f"line {number}", error
        else:
            document.notices = [] if text.isascii() else list(guessed)
            if "\ufffd" in text:
                document.notices.append(LOST_BYTES.format(encoding))
            yield name, document
    if is_empty:
        yield "line 1", Unreadable("The file is empty.")


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Cut the lines again where "\\n" bytes were the wrong place: UTF-16, or lone returns."""
    line_ends, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
    for piece in pieces:
        *whole, rest = (rest + line_ends.decode(piece)).split("\n")
        yield from whole
    yield rest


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
