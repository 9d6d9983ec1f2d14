"""Test cases as CSV and JSON Lines, and the rules that every case must meet."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Sequence

from pydantic import ValidationError
from pydantic_core import to_json

from core.documents.readers.text import decode
from core.errors import BadInput
from core.export import csv_bytes
from core.store.database import storable
from core.types.evaluation import Case, Evidence

LARGEST_FILE = 5_000_000
_LONGEST = {
    "question": 2000,
    "fact": 500,
    "kind": 40,
    "reference answer": 4000,
    "quotation": 20_000,
}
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
    evidence = [
        Evidence(
            document=storable(place.document).strip(),
            page=place.page,
            text=_line(place.text, "quotation"),
        )
        for place in case.evidence
    ]
    names = list(filter(None, (storable(name).strip() for name in case.documents)))
    names = list(dict.fromkeys([*names, *(place.document for place in evidence)]))
    if not question:
        raise BadInput("The question is empty.")
    if max(len(facts), len(names), len(evidence)) > _MOST_ITEMS:
        raise BadInput(f"A case has at most {_MOST_ITEMS} each of facts, documents and evidence.")
    if case.answerable and not (facts or names):
        raise BadInput("An answerable case needs an expected fact or document, or evidence.")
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
        answer=_line(case.answer, "reference answer"),
        evidence=evidence,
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
    if not isinstance(answer := fields.get("answer", ""), str):
        fields["answer"] = json.dumps(answer, ensure_ascii=False)
    if isinstance(cell := fields.get("evidence"), str):
        fields["evidence"] = _evidence_in(cell)
    try:
        return Case.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = " ".join(part for part in first["loc"] if isinstance(part, str))
        raise BadInput(f"{where}: {first['msg']}.") from None


def _evidence_in(cell: str) -> object:
    """A sheet's cell holds it as JSON. Any other text there is its writer's note."""
    try:
        return json.loads(cell) if re.match(r"\[\s*\{", cell) else []
    except (ValueError, RecursionError):
        raise BadInput("evidence: It is not a JSON list of {document, page}.") from None


def as_csv(cases: Sequence[Case]) -> bytes:
    def cell(name: str, value: object) -> str:
        if name == "evidence":
            return json.dumps(value, ensure_ascii=False) if value else ""
        if isinstance(value, list):
            return " | ".join(item.replace("|", "\\|") for item in value)
        return str(value).lower() if isinstance(value, bool) else str(value)

    rows = [case.as_written() for case in cases]
    head = list(
        dict.fromkeys(key for row in [Case(question="").as_written(), *rows] for key in row)
    )
    return csv_bytes(head, ([cell(name, row.get(name, "")) for name in head] for row in rows))


def as_json_lines(cases: Sequence[Case]) -> bytes:
    lines = (to_json(case.as_written()) + b"\n" for case in cases)
    return b"".join(lines)
