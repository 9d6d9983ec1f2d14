"""JSON, JSON Lines and notebooks. A list of records is a table."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.markdown import from_markdown
from core.documents.readers.text import decode

# Numbers stay as they were written.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=str)
_BETWEEN = re.compile(r"[\s,\x1e\x1a\x00]*")
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/|(/\*.*)", re.S)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_LONGEST_ROW = 1000
_MOST_COLUMNS = 200


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    outline = Outline()
    outline.label(PurePosixPath(file.name).stem, 0)
    values = _values(text)
    if values is None:
        values = _values(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1\2", text)))
    if values is None:
        notices.append(_add_lines(outline, text))
    elif len(values) == 1 and isinstance(values[0], dict) and "nbformat" in values[0]:
        _add_notebook(outline, values[0])
    else:
        _add(outline, values[0] if len(values) == 1 else values, 1)
    return Document(blocks=outline.blocks, notices=notices)


def _values(text: str) -> list[Any] | None:
    """The one value of a JSON file or the many of JSON Lines; None if it is neither."""
    values, position = [], 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        try:
            value, position = _DECODER.raw_decode(text, gap.end())
        except ValueError:
            return None
        values.append(value)
    return values


def _add_lines(outline: Outline, text: str) -> str:
    """Keep what can be kept of broken JSON, and say what happened."""
    lines = text.split("\n")
    parsed = [_values(line) if line.lstrip().startswith("{") else None for line in lines]
    bad = [index for index, line in enumerate(lines) if line.strip() and parsed[index] is None]
    if len(bad) > sum(map(bool, parsed)):
        outline.code(text)
        return "The file is not valid JSON, so it was read as plain text."
    _add(outline, [value for values in parsed for value in values or []], 1)
    for index in bad:
        outline.prose(lines[index])
    return f"Line {bad[0] + 1} is not valid JSON. Such lines ({len(bad)}) were read as plain text."


def _is_nested(value: object) -> bool:
    inner = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict | list) for item in inner)


def _fields(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and _is_nested(value):
        for item in value:
            yield from _fields(item, path)
    elif isinstance(value, list):
        yield path, ", ".join(text for item in value for _, text in _fields(item))
    elif value is not None:
        yield path, value if isinstance(value, str) else json.dumps(value)


def _add_rows(outline: Outline, records: Iterable[object]) -> None:
    """One table, with a column for every key, until a record has nothing in common with it."""
    columns: dict[tuple[str, int], None] = {}
    rows: list[list[str]] = []
    for record in records:
        # A list inside a record repeats its keys.
        seen: Counter[str] = Counter()
        cells = {}
        for path, text in _fields(record):
            seen[path] += 1
            cells[path, seen[path]] = text
        new = [key for key in cells if key not in columns]
        if rows and new and (len(new) == len(cells) or len(columns) + len(new) > _MOST_COLUMNS):
            outline.table(rows, [path for path, _ in columns])
            columns, rows, new = {}, [], list(cells)
        columns.update(dict.fromkeys(new))
        rows.append([cells.get(key, "") for key in columns])
    if rows:
        outline.table(rows, [path for path, _ in columns])


def _is_long_record(item: object) -> bool:
    """Too long for a row, and with lists that can be tables of their own."""
    if not isinstance(item, dict) or all(map(_is_field, item.values())):
        return False
    return sum(len(path) + len(text) for path, text in _fields(item)) > _LONGEST_ROW


def _is_field(value: object) -> bool:
    return not _is_nested(value) or (isinstance(value, dict) and _is_flat(value))


def _add(outline: Outline, value: object, level: int) -> None:
    if isinstance(value, list):
        for is_long, items in groupby(value, _is_long_record):
            if is_long:
                for item in items:
                    _add_object(outline, item, level, is_record=True)
            else:
                _add_rows(outline, items)
    elif isinstance(value, dict):
        _add_object(outline, value, level, is_record=False)
    else:
        _add_rows(outline, [value])


def _add_object(outline: Outline, value: dict[str, Any], level: int, is_record: bool) -> None:
    """Its plain fields make a row; its lists of records follow, under their keys."""
    nested = {key: item for key, item in value.items() if _is_nested(item)}
    small = {key for key, item in nested.items() if _is_field(item)}
    own = {key: item for key, item in value.items() if key not in nested or key in small}
    if len(small) > 3 and not is_record:
        # A table whose records are keyed by name.
        _add_rows(outline, [{key: item for key, item in own.items() if key not in small}])
        _add_rows(outline, ([key, value[key]] for key in value if key in small))
    else:
        _add_rows(outline, [own])
    names = (value.get(key) for key in ("title", "name", "id"))
    name = next((f"{n[:80]}: " for n in names if is_record and isinstance(n, str)), "")
    for key, item in nested.items():
        if key not in small:
            outline.label(name + key, level)
            _add(outline, item, level + 1)
            outline.close(level)


def _is_flat(value: dict[str, Any]) -> bool:
    return not any(map(_is_nested, value.values()))


def _add_notebook(outline: Outline, notebook: dict[str, Any]) -> None:
    pieces = []
    for cell in notebook.get("cells", []):
        source = "".join(cell.get("source", ""))
        outputs = (
            "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
            for output in cell.get("outputs", [])
        )
        if cell.get("cell_type") == "markdown":
            pieces.append(source)
        else:
            pieces += [f"~~~~~~~~\n{text}\n~~~~~~~~" for text in (source, *outputs)]
    outline.include(from_markdown("\n\n".join(pieces)).blocks)
