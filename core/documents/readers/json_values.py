"""JSON, JSON Lines and notebooks. Each record is a row that names its fields."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.markdown import from_markdown
from core.documents.readers.text import decode

# Numbers stay as they were written.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=str)
_BETWEEN = re.compile(r"[\s,\x1e\x1a\x00]*")
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.S)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_LONGEST_ROW = 1000


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    outline = Outline()
    outline.label(PurePosixPath(file.name).stem, 0)
    values = _values(text)
    if values is None:
        values = _values(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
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
    for line, values in zip(lines, parsed, strict=True):
        if values:
            _add(outline, values, 1)
        else:
            outline.prose(line)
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


def _add_row(outline: Outline, value: object) -> None:
    fields = list(_fields(value))
    outline.row([text for _, text in fields], [path for path, _ in fields])


def _add(outline: Outline, value: object, level: int) -> None:
    if isinstance(value, list):
        for item in value:
            is_long = sum(len(path) + len(text) for path, text in _fields(item)) > _LONGEST_ROW
            if is_long and isinstance(item, dict):
                _add_object(outline, item, level, is_record=True)
            else:
                _add_row(outline, item)
    elif isinstance(value, dict):
        _add_object(outline, value, level, is_record=False)
    else:
        _add_row(outline, value)


def _add_object(outline: Outline, value: dict[str, Any], level: int, is_record: bool) -> None:
    """Its plain fields make a row; its lists of records follow, under their keys."""
    nested = {key: item for key, item in value.items() if _is_nested(item)}
    small = {key for key, item in nested.items() if isinstance(item, dict) and _is_flat(item)}
    own = {key: item for key, item in value.items() if key not in nested or key in small}
    if len(small) > 3 and not is_record:
        # A table whose records are keyed by name.
        _add_row(outline, {key: item for key, item in own.items() if key not in small})
        for key in filter(small.__contains__, value):
            _add_row(outline, [key, value[key]])
    else:
        _add_row(outline, own)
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
