"""`--batch`: JSON Lines in, one JSON line out for each, in order."""

import json
import math
from collections.abc import Callable, Iterable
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
    status = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        record = {}
        try:
            record = _record(line)
            if not isinstance(record.get(field), str):
                raise BadInput(f'It needs a string named "{field}".')
            result = handle(record[field])
        except SourcebookError as error:
            message = f"Line {number}: {error}"
            note(message)
            result, status = {"error": {"code": error.code, "message": message}}, FAILED
        print_json({"_id": record.get("_id"), **result})
    return status
