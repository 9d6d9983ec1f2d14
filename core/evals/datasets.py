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
    try:
        return [json.loads(line) for line in _unpacked(path).splitlines() if line.strip()]
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON Lines: {error}") from None


def _unpacked(path: Path) -> bytes:
    data = path.read_bytes()
    try:
        return gzip.decompress(data) if path.suffix == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is not JSON Lines or TSV in gzip: {error}") from None


def is_beir(folder: Path) -> bool:
    return _judgments(folder) is not None


def _judgments(folder: Path) -> Path | None:
    """Some BEIR sets publish judgments only for their development or training part."""
    names = (f"{part}.tsv{end}" for part in ("test", "dev", "train") for end in ("", ".gz"))
    return next((path for name in names if (path := folder / "qrels" / name).is_file()), None)


def _gains(judgments: Path) -> dict[str, dict[str, int]]:
    text = _unpacked(judgments).decode("utf-8-sig")
    lines = [line.strip().split("\t") for line in text.splitlines() if line.strip()]
    has_header = bool(lines) and not lines[0][-1][-1].isdigit()
    gains: dict[str, dict[str, int]] = {}
    for query, document, gain in lines[has_header:]:
        if not float(gain).is_integer():
            raise ValueError(f"the judgment {gain} is no whole number")
        gains.setdefault(query.strip(), {})[document.strip()] = int(float(gain))
    return gains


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
        gains = _gains(judgments)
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
