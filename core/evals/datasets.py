"""Reads public test sets: a BEIR folder, or a corpus with questions and their answers."""

import gzip
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.errors import BadInput
from core.store.database import storable

Row = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """`gains` holds the relevant documents. No `answers` means that none is known."""

    text: str
    gains: dict[str, int]
    answers: list[str]


def file_of(folder: Path, stem: str) -> Path:
    for path in (folder / f"{stem}.jsonl", folder / f"{stem}.jsonl.gz"):
        if path.is_file():
            return path
    raise BadInput(f"{folder} holds no {stem}.jsonl or {stem}.jsonl.gz.")


def rows_of(folder: Path, stem: str) -> list[Row]:
    path = file_of(folder, stem)
    data = path.read_bytes()
    try:
        lines = (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()
        return [json.loads(line) for line in lines if line.strip()]
    except (ValueError, OSError, EOFError, zlib.error, RecursionError) as error:
        raise BadInput(f"{path} is not JSON Lines: {error}") from None


def is_beir(folder: Path) -> bool:
    return _judgments(folder) is not None


def _judgments(folder: Path) -> Path | None:
    """Some BEIR sets publish judgments only for their development part."""
    paths = (folder / "qrels" / f"{part}.tsv" for part in ("test", "dev"))
    return next((path for path in paths if path.is_file()), None)


def cases_of(folder: Path) -> list[Case]:
    try:
        if (judgments := _judgments(folder)) is None:
            return [
                Case(
                    _question(row["question"]),
                    dict.fromkeys(_texts(row["doc_ids"]), 1),
                    _texts(row["answers"]),
                )
                for row in rows_of(folder, "questions")
            ]
        gains: dict[str, dict[str, int]] = {}
        text = judgments.read_text("utf-8-sig")
        lines = [line.split("\t") for line in text.splitlines() if line.strip()]
        has_header = bool(lines) and not lines[0][-1].strip().lstrip("-").isdigit()
        for query, document, gain in lines[has_header:]:
            gains.setdefault(query, {})[document] = int(gain)
        queries = [row for row in rows_of(folder, "queries") if str(row["_id"]) in gains]
        return [Case(_question(row["text"]), gains[str(row["_id"])], []) for row in queries]
    except (KeyError, ValueError, TypeError) as error:
        raise BadInput(f"{folder} is not laid out as a BEIR or QA set: {error!r}") from None


def _question(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("a question is empty, or no text")
    return storable(value)


def _texts(values: object) -> list[str]:
    if not isinstance(values, list):
        raise ValueError("answers and doc_ids are lists")
    return [storable(str(value)) for value in values]


def write_rows(path: Path, rows: list[Row]) -> str:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)
