"""`--batch`: JSON Lines in, one JSON line out for each, in order."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import click

from core.cli.base import FAILED
from core.cli.output import note, print_json
from core.errors import BadInput, SourcebookError

batch_option = click.option(
    "--batch", type=click.File("rb"), help="Read JSON Lines from this file (- for standard input)."
)


def require_one(text: str | None, batch: object, name: str) -> None:
    if (text is None) == (batch is None):
        raise click.UsageError(f"Give either {name} or --batch FILE.")


def _finite(literal: str) -> float:
    """An `_id` is echoed, and JSON has no way to write infinity or NaN."""
    if not math.isfinite(number := float(literal)):
        raise ValueError(literal)
    return number


def _record(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line.decode("utf-8-sig"), parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        raise BadInput("It is not JSON in UTF-8.") from None
    if not isinstance(record, dict):
        raise BadInput("It is not a JSON object.")
    return record


def run_batch(lines: Iterable[bytes], field: str, handle: Callable[[str], dict[str, Any]]) -> int:
    """Hand each line's `field` to `handle`. Returns the exit status."""
    return run_batch_in_chunks(lines, [field], lambda chunk: [handle(chunk[0][0])], 1)


def run_batch_in_chunks(
    lines: Iterable[bytes],
    fields: Sequence[str],
    handle: Callable[[list[list[str]]], list[dict[str, Any]]],
    size: int,
) -> int:
    """`handle` gets the `fields` of up to `size` sound lines, and gives a result for each."""
    status = 0
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    while chunk := dict(islice(numbered, size)):
        records: dict[int, dict[str, Any]] = {}
        sound: dict[int, list[str]] = {}
        results: dict[int, dict[str, Any]] = {}
        for number, line in chunk.items():
            try:
                records[number] = _record(line)
                sound[number] = [_string(records[number], field) for field in fields]
            except BadInput as error:
                results[number] = _failure(number, error)
        try:
            results |= zip(sound, handle(list(sound.values())) if sound else [], strict=True)
        except SourcebookError as error:
            results |= {number: _failure(number, error) for number in sound}
            status = FAILED
        if len(sound) < len(chunk):
            status = FAILED
        for number in chunk:
            print_json({"_id": records.get(number, {}).get("_id"), **results[number]})
    return status


def _string(record: dict[str, Any], field: str) -> str:
    if not isinstance(value := record.get(field), str):
        raise BadInput(f'It needs a string named "{field}".')
    return value


def _failure(number: int, error: SourcebookError) -> dict[str, Any]:
    message = f"Line {number}: {error}"
    note(message)
    return {"error": {"code": error.code, "message": message}}
