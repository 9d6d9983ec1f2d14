"""Test cases as CSV and JSON Lines, and the rules that every case must meet."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Sequence

from pydantic import ValidationError

from core.documents.readers.text import decode
from core.engine.export import csv_bytes
from core.errors import BadInput
from core.store.database import storable
from core.types.evaluation import Case

LARGEST_FILE = 5_000_000
_LONGEST = {"question": 2000, "fact": 500, "kind": 40}
_MOST_ITEMS = 50
_OTHER_NAMES = {
    "expected_facts": "facts",
    "expected_documents": "documents",
    "doc_ids": "documents",
}
# What keeps a spreadsheet from running a cell that was exported.
_DEFUSED = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")


def _line(text: str, what: str) -> str:
    text = " ".join(storable(text).split())
    if len(text) > _LONGEST[what]:
        raise BadInput(f"A {what} has at most {_LONGEST[what]:,} characters.")
    return text


def checked(case: Case, documents: Collection[str]) -> Case:
    """The case tidied. `documents` are the names that it may expect."""
    question = _line(case.question, "question")
    facts = list(dict.fromkeys(filter(None, (_line(fact, "fact") for fact in case.facts))))
    names = list(dict.fromkeys(filter(None, (storable(name).strip() for name in case.documents))))
    if not question:
        raise BadInput("The question is empty.")
    if max(len(facts), len(names)) > _MOST_ITEMS:
        raise BadInput(f"A case has at most {_MOST_ITEMS} facts and {_MOST_ITEMS} documents.")
    if case.answerable and not (facts or names):
        raise BadInput("An answerable case needs an expected fact or document.")
    if facts and not case.answerable:
        raise BadInput("An unanswerable case has no expected facts.")
    if unknown := [name for name in names if name not in documents]:
        raise BadInput(f"There is no document named '{unknown[0][:200]}'.")
    return Case(
        question=question,
        facts=facts,
        documents=names,
        answerable=case.answerable,
        kind=_line(case.kind, "kind"),
        any_fact=case.any_fact,
    )


def read_cases(data: bytes, documents: Collection[str]) -> Iterator[tuple[int, Case | BadInput]]:
    """Each case, or what is wrong with it, under its line's number."""
    if len(data) > LARGEST_FILE:
        raise BadInput(f"A file of cases has at most {LARGEST_FILE // 10**6} MB.")
    text = storable(decode(data)[0])
    if not text.strip():
        raise BadInput("The file is empty.")
    for number, row in _json_rows(text) if text.lstrip()[0] in "{[" else _csv_rows(text):
        try:
            yield number, checked(_case_of(row), documents)
        except BadInput as error:
            yield number, error


def _json_rows(text: str) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield number, json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            yield number, None


def _csv_rows(text: str) -> Iterator[tuple[int, object]]:
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    records = _records(text, delimiter)
    _, names = next(records, (0, []))
    head = [name.strip().lower().replace(" ", "_") for name in names]
    if "question" not in head:
        raise BadInput("Give JSON Lines, or CSV whose first row has a column named question.")
    for number, cells in records:
        plain = (_DEFUSED.sub("", cell.strip()) for cell in cells)
        fits = not "".join(cells[len(head) :]).strip()
        yield number, dict(zip(head, plain, strict=False)) if fits else cells


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, under the line that it starts on."""
    # The reader lets a quote that is never closed take in the rest, and with it this empty line.
    lines, start = [*io.StringIO(text), "\n"], 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if cells and reader.line_num == len(lines):
                raise BadInput(f"Line {start} opens a quotation that is never closed.")
            if "".join(cells).strip():
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"Line {start} is not CSV: {error}.") from None


def _case_of(row: object) -> Case:
    if not isinstance(row, dict):
        raise BadInput("It is neither one JSON object nor a row that fits the columns.")
    fields = {_OTHER_NAMES.get(k, k): value for k, value in row.items() if value not in ("", None)}
    if "answers" in fields and "facts" not in fields:
        answers = fields["answers"]
        fields = {"facts": answers, "any_fact": True, "answerable": bool(answers)} | fields
    for name in ("facts", "documents"):
        if isinstance(cell := fields.get(name), str):
            fields[name] = [part.replace("\\|", "|") for part in re.split(r"(?<!\\)\|", cell)]
    for name in ("answerable", "any_fact"):
        if isinstance(cell := fields.get(name), str):
            fields[name] = cell.strip()
    try:
        return Case.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise BadInput(f"{first['loc'][0]}: {first['msg']}.") from None


def as_csv(cases: Sequence[Case]) -> bytes:
    def cell(value: object) -> str:
        if isinstance(value, list):
            return " | ".join(item.replace("|", "\\|") for item in value)
        return str(value).lower() if isinstance(value, bool) else str(value)

    head = list(Case.model_fields)
    return csv_bytes(head, ([cell(getattr(case, name)) for name in head] for case in cases))


def as_json_lines(cases: Sequence[Case]) -> bytes:
    lines = (case.model_dump_json(include=set(Case.model_fields)) + "\n" for case in cases)
    return "".join(lines).encode()
