"""Test cases in spreadsheets, CSV and JSON Lines, and the rules that every case must meet."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import PurePosixPath

from pydantic import ValidationError
from pydantic_core import to_json

from core.documents import read
from core.documents.document import clean
from core.documents.formats import OLE_START, ZIP_STARTS
from core.documents.readers.delimited import rows_of
from core.documents.readers.text import decode
from core.errors import BadInput, Unreadable
from core.export import csv_bytes
from core.store.database import storable
from core.types.evaluation import Case, Evidence
from core.wording import counted

LARGEST_FILE = 5_000_000
_LONGEST = {
    "question": 2000,
    "fact": 500,
    "kind": 40,
    "reference answer": 4000,
    "quotation": 20_000,
}
_MOST_ITEMS = 50
_MOST_TITLE_LINES = 50
_MOST_WORDS_OF_A_FACT = 6
_SECONDS_TO_READ = 60
# Each field's names. Of two that a file has, the earlier is read.
_NAMES = {
    "question": "question questions query prompt user_input input q frage fragen pregunta domanda "
    "vraag pergunta",
    "facts": "facts expected_facts fact expected_fact key_facts must_contain fakten",
    "answers": "answers",
    "answer": "expected_answer expected_answers reference_answer correct_answer right_answer "
    "gold_answer ideal_answer ground_truth expected_output expected_response expected ideal answer "
    "a erwartete_antwort antwort reponse_attendue reponse respuesta_esperada respuesta risposta "
    "antwoord resposta",
    "documents": "documents expected_documents doc_ids document expected_document document_name "
    "source_documents source_document docs doc dokumente dokument documentos documento",
    "answerable": "answerable is_answerable has_answer beantwortbar",
    "unanswerable": "unanswerable is_impossible impossible should_decline",
    "any_fact": "any_fact",
    "kind": "kind",
    "evidence": "evidence",
}
# In published JSON these mostly mean something else, such as the set that a question came from.
_NAMES_IN_A_SHEET = {
    "documents": "file files file_name filename source_file source sources datei quelle fichier",
    "kind": "category type question_type kategorie",
}
_TRUE = """true wahr vrai verdadero vero waar verdadeiro sant sann sand tosi prawda pravda igaz
dogru истина yes ja oui si sim tak да y j t on 1 x ✓ ✔"""
_FALSE = """false falsch faux falso onwaar falskt usann falsk epatosi fałsz nepravda hamis yanlıs
ложь no nein non nee nao nej nei nie нет n f off 0"""
_TRUTHS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
# What keeps a spreadsheet from running a cell that was exported.
_DEFUSED = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")


_Rows = list[tuple[int, Sequence[str]]]


@dataclass
class CaseFile:
    """Each case, or what is wrong with it, under the number of its line or row."""

    cases: dict[int, Case | BadInput] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


class DocumentNames:
    """Finds a document in any letter case, and without its ending or its folder."""

    def __init__(self, names: Collection[str]) -> None:
        self._exact = set(names)
        self._alike: list[dict[str, list[str]]] = [{}, {}]
        for name in sorted(names):
            path = PurePosixPath(_folded(name))
            self._alike[0].setdefault(_folded(name), []).append(name)
            for short in {str(path).removesuffix(path.suffix), path.name, path.stem}:
                self._alike[1].setdefault(short, []).append(name)

    def one(self, typed: str) -> str:
        found = self._matching(typed := storable(typed).strip())
        if not found:
            raise BadInput(f"There is no document named '{typed[:200]}'.")
        if found[1:]:
            listed = " or ".join(f"'{name}'" for name in found[:3])
            raise BadInput(f"'{typed[:200]}' could be {listed}. Give its whole name.")
        return found[0]

    def several(self, typed: str) -> list[str]:
        """A cell may list them with commas, semicolons or line breaks, which a name may hold."""
        parts = [typed] if self._matching(typed.strip()) else re.split(r"[,;\n]", typed)
        return [self.one(part) for part in parts if part.strip()]

    def _matching(self, typed: str) -> list[str]:
        if typed in self._exact:
            return [typed]
        return next(filter(None, (alike.get(_folded(typed)) for alike in self._alike)), [])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")


def _unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _key(name: str) -> str:
    """A column's name without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", _unaccented(name[:100]))


def _line(text: str, what: str) -> str:
    text = " ".join(storable(text).split())
    if len(text) > _LONGEST[what]:
        raise BadInput(f"A {what} has at most {_LONGEST[what]:,} characters.")
    return text


def checked(case: Case, documents: DocumentNames) -> Case:
    """The case tidied, with its documents named as the library names them."""
    question = _line(case.question, "question")
    facts = list(dict.fromkeys(filter(None, (_line(fact, "fact") for fact in case.facts))))
    evidence = [
        Evidence(
            document=documents.one(place.document),
            page=place.page,
            text=_line(place.text, "quotation"),
        )
        for place in case.evidence
    ]
    names = [name for typed in case.documents for name in documents.several(typed)]
    names = list(dict.fromkeys([*names, *(place.document for place in evidence)]))
    if not question:
        raise BadInput("The question is empty.")
    if max(len(facts), len(names), len(evidence)) > _MOST_ITEMS:
        raise BadInput(f"A case has at most {_MOST_ITEMS} each of facts, documents and evidence.")
    if case.answerable and not (facts or names or case.answer.strip()):
        raise BadInput("An answerable case needs an expected fact or document, or an answer.")
    if facts and not case.answerable:
        raise BadInput("An unanswerable case has no expected facts.")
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


def read_cases(data: bytes, documents: Collection[str]) -> CaseFile:
    if len(data) > LARGEST_FILE:
        raise BadInput(f"A file of cases has at most {LARGEST_FILE // 10**6} MB.")
    file, names, ignored, shortened = CaseFile(), DocumentNames(documents), dict[str, None](), 0
    for number, row in _rows(data, file.notices):
        try:
            fields = _fields(row, ignored)
            case = _case_of(fields)
            # With no facts, nothing but a judge would ever compare an answer with the expected one.
            if is_short := "facts" not in fields and _is_a_fact(case):
                case.facts = _listed(case.answer.removesuffix("."))
            file.cases[number] = checked(case, names)
            shortened += is_short
        except BadInput as error:
            file.cases[number] = error
    if ignored:
        listed = ", ".join(f"“{name[:40]}”" for name in list(ignored)[:20])
        file.notices.append(
            f"Ignored {counted(len(ignored), 'column')}: {listed}. Those that are read are "
            "question, expected answer, facts, documents, answerable and kind."
        )
    if shortened:
        file.notices.append(
            f"In {counted(shortened, 'case')}, the short expected answer is also the fact that an "
            "answer must have word for word."
        )
    return file


@dataclass(frozen=True)
class _SheetRow:
    head: Sequence[str]
    columns: dict[str, int]
    cells: Sequence[str]


def _rows(data: bytes, notices: list[str]) -> Iterator[tuple[int, object]]:
    if data.startswith((OLE_START, *ZIP_STARTS)):
        sheets = _sheets(data, notices)
    else:
        text, guessed = decode(data)
        notices += guessed
        if not (text := clean(text)).strip():
            raise BadInput("The file is empty.")
        if text.lstrip().removeprefix("[").lstrip().startswith("{"):
            yield from _json_rows(text)
            return
        sheets = {"": _csv_rows(text, notices)}
    headed = {name: at for name, rows in sheets.items() if (at := _header(rows)[1]) is not None}
    if not headed:
        raise BadInput("Give JSON Lines, or a spreadsheet or CSV with a column named question.")
    name, at = next(iter(headed.items()))
    if others := [f"“{other}”" for other in sheets if other != name]:
        notices.append(f"Only the sheet “{name}” was read, and not {', '.join(others[:10])}.")
    head = sheets[name][at][1]
    columns = _columns(head, in_sheet=True)
    for number, cells in sheets[name][at + 1 :]:
        if any(cells) and cells != head:
            yield number, _SheetRow(head, columns, cells)


def _json_rows(text: str) -> Iterator[tuple[int, object]]:
    if text.lstrip().startswith("["):
        raise BadInput("This is one JSON list. Give JSON Lines: one object a line, no brackets.")
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield number, json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            yield number, None


def _sheets(data: bytes, notices: list[str]) -> dict[str, _Rows]:
    try:
        book = read(data, "", seconds=_SECONDS_TO_READ, as_grid=True)
    except Unreadable as error:
        raise BadInput(str(error)) from None
    notices += book.notices
    sheets: dict[str, _Rows] = {}
    for block in book.blocks:
        if block.cells and block.page:
            sheets.setdefault("".join(block.heading[:1]), []).append((block.page, block.cells))
    return sheets


def _csv_rows(text: str, notices: list[str]) -> _Rows:
    """The header tells the delimiter: the cells below it are full of commas and bars."""

    def numbered(text: str, delimiter: str, notices: list[str]) -> _Rows:
        rows = rows_of(text, delimiter, notices)
        starts = accumulate((1 + "".join(row).count("\n") for row in rows), initial=1)
        return list(zip(starts, rows, strict=False))

    top = "\n".join(text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES])
    delimiter = max(",;\t|", key=lambda each: _header(numbered(top, each, []))[0])
    return numbered(text, delimiter, notices)


def _header(rows: _Rows) -> tuple[int, int | None]:
    """How many fields the header names, and its place. A title may stand above it."""
    named = (_columns(cells, in_sheet=True) for _, cells in rows[:_MOST_TITLE_LINES])
    found = [(len(columns), at) for at, columns in enumerate(named) if "question" in columns]
    return max(found, key=lambda each: each[0], default=(0, None))


def _columns(head: Iterable[str], *, in_sheet: bool) -> dict[str, int]:
    """The place of each field that is there."""
    places: dict[str, int] = {}
    for at, name in enumerate(head):
        places.setdefault(_key(name), at)
    columns: dict[str, int] = {}
    for name, usual in [*_NAMES.items(), *(_NAMES_IN_A_SHEET.items() if in_sheet else ())]:
        for key in usual.replace("_", "").split():
            if key in places:
                columns.setdefault(name, places[key])
    return columns


def _fields(row: object, ignored: dict[str, None]) -> dict[str, object]:
    """A row's filled cells by field. The names of those that have none are added to `ignored`."""
    values: list[object]
    if isinstance(row, dict):
        head, values, columns = list(row), list(row.values()), _columns(row, in_sheet=False)
    elif not isinstance(row, _SheetRow):
        raise BadInput("It is not one JSON object.")
    elif any(row.cells[len(row.head) :]):
        raise BadInput("It has more cells than there are columns. In CSV, quote text with commas.")
    else:
        head, columns = list(row.head[: len(row.cells)]), row.columns
        values = [_DEFUSED.sub("", cell) for cell in row.cells]
    filled = {at: value for at, value in enumerate(values) if value not in ("", None)}
    fields = {name: filled[at] for name, at in columns.items() if at in filled}
    # Evidence is JSON. Any other text there is its writer's note.
    if isinstance(cell := fields.get("evidence"), str) and not re.match(r"\[\s*\{", cell):
        del fields["evidence"]
    used = {columns[name] for name in fields}
    ignored |= dict.fromkeys(head[at] or f"number {at + 1}" for at in filled if at not in used)
    # Where facts have a column, an empty cell in it is meant.
    return fields if "facts" not in columns or "answers" in fields else {"facts": []} | fields


def _case_of(given: dict[str, object]) -> Case:
    fields: dict[str, object] = {"question": ""} | given
    for name in ("answerable", "unanswerable", "any_fact"):
        if isinstance(cell := fields.get(name), str):
            if (truth := _TRUTHS.get(_unaccented(cell))) is None:
                raise BadInput(f"{name}: '{cell[:40]}' is neither true nor false.")
            fields[name] = truth
    if "unanswerable" in fields:
        fields.setdefault("answerable", not fields["unanswerable"])
    if "answers" in fields and "facts" not in fields:
        answers = fields["answers"]
        fields = {"facts": answers, "any_fact": True, "answerable": bool(answers)} | fields
    for name in ("facts", "documents"):
        if isinstance(cell := fields.get(name), str):
            fields[name] = _listed(cell)
    if not isinstance(answer := fields.get("answer", ""), str):
        fields["answer"] = json.dumps(answer, ensure_ascii=False)
    try:
        if isinstance(cell := fields.get("evidence"), str):
            fields["evidence"] = json.loads(cell)
        return Case.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = " ".join(part for part in first["loc"] if isinstance(part, str))
        raise BadInput(f"{where}: {first['msg']}.") from None
    except (ValueError, RecursionError):
        raise BadInput("evidence: It is not a JSON list of {document, page}.") from None


def _listed(cell: str) -> list[str]:
    return [part.replace("\\|", "|") for part in re.split(r"(?<!\\)\|", cell)]


def _is_a_fact(case: Case) -> bool:
    """Whether its answer is a few words that a document could hold, as "yes" is not."""
    if case.facts or case.evidence or not case.answerable or not any(map(str.isalnum, case.answer)):
        return False
    word = _unaccented(case.answer).rstrip(".")
    is_yes_or_no = word in _TRUTHS and not word.isdigit()
    return not is_yes_or_no and all(
        len(part.split()) <= _MOST_WORDS_OF_A_FACT for part in _listed(case.answer)
    )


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
