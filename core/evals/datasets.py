"""Reads public test sets: a BEIR folder, or a corpus with questions and their answers."""

import csv
import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.errors import BadInput

Row = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """`gains` holds the relevant documents. No `answers` means that none is known."""

    text: str
    gains: dict[str, int]
    answers: list[str]


def rows_of(folder: Path, stem: str) -> list[Row]:
    for path in (folder / f"{stem}.jsonl", folder / f"{stem}.jsonl.gz"):
        if path.is_file():
            data = path.read_bytes()
            try:
                lines = (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()
                return [json.loads(line) for line in lines if line.strip()]
            except (ValueError, OSError, EOFError) as error:
                raise BadInput(f"{path} is not JSON Lines: {error}") from None
    raise BadInput(f"{folder} holds no {stem}.jsonl or {stem}.jsonl.gz.")


def cases_of(folder: Path) -> list[Case]:
    judgments = folder / "qrels" / "test.tsv"
    try:
        if not judgments.is_file():
            return [
                Case(row["question"], dict.fromkeys(row["doc_ids"], 1), row["answers"])
                for row in rows_of(folder, "questions")
            ]
        gains: dict[str, dict[str, int]] = {}
        _, *lines = csv.reader(judgments.read_text("utf-8").splitlines(), delimiter="\t")
        for query, document, gain in filter(None, lines):
            gains.setdefault(query, {})[document] = int(gain)
        queries = [row for row in rows_of(folder, "queries") if str(row["_id"]) in gains]
        return [Case(row["text"], gains[str(row["_id"])], []) for row in queries]
    except (KeyError, ValueError) as error:
        raise BadInput(f"{folder} is not laid out as a BEIR or QA set: {error!r}") from None


def write_rows(path: Path, rows: list[Row]) -> str:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)
