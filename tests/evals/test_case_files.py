import gzip
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadInput
from core.evals.case_files import DocumentNames, as_csv, as_json_lines, checked, read_cases
from core.evals.datasets import cases_of
from core.evals.evaluation import Evaluation
from core.types.evaluation import Case, Evidence, RunRequest
from tests.evaluating import HONEST, answering
from tests.library import stock

NAMES = DocumentNames(["a|b"])
WORDS = st.text('ab=|,;"\n 桥-', min_size=1, max_size=12).filter(str.strip)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(WORDS, st.lists(WORDS, min_size=1, max_size=3), st.booleans())
def test_exported_cases_import_unchanged(question, facts, any_fact):
    case = checked(
        Case(question=question, facts=facts, documents=["a|b"], any_fact=any_fact), NAMES
    )
    placed = Case(question="q", answer=question, evidence=[Evidence(document="a|b", page=2)])
    cases = [case, checked(placed, NAMES)]
    for data in (as_csv(cases), as_json_lines(cases)):
        assert list(read_cases(data, ["a|b"]).cases.values()) == cases


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([b"", b"question,facts\n", b'{"question":']), st.binary(max_size=60))
def test_any_bytes_give_cases_or_a_clear_error(opening, rest):
    try:
        found = read_cases(opening + rest, []).cases.items()
    except BadInput:
        return
    assert all(isinstance(each, Case | BadInput) for _, each in found)


def test_a_bad_line_is_named_and_the_rest_are_read():
    lines = [
        '{"question": "When\\u0000?", "facts": [1932]}',
        "{broken",
        '{"question": "Who?"}',
        '{"question": "Where?", "documents": ["gone.md"]}',
        '{"question": "Why?", "answers": [], "doc_ids": ["a.md"]}',
    ]
    found = read_cases("\n".join(lines).encode(), ["a.md"]).cases
    assert found[1] == Case(question="When ?", facts=["1932"])
    assert "JSON" in str(found[2])
    assert "expected fact or document" in str(found[3])
    assert "gone.md" in str(found[4])
    assert not found[5].answerable


def test_a_spreadsheets_csv_is_read():
    data = "Question;Expected facts;Answerable\nWo liegt Köln?;Rhein | 1,5 km;\nWer?;;no\n"
    [(_, first), (_, second)] = read_cases(data.encode("utf-16"), []).cases.items()
    assert (first.question, first.facts, second.answerable) == (
        "Wo liegt Köln?",
        ["Rhein", "1,5 km"],
        False,
    )
    with pytest.raises(BadInput, match="column named question"):
        read_cases(b"a,b\n1,2", [])


def test_an_untidy_csv_is_read_and_an_open_quotation_swallows_no_case():
    data = b'\nquestion, facts, answerable\n"Who,\nthen?", "Oslo, Norway", , \nWhen?,1932'
    assert read_cases(data, []).cases == {
        3: Case(question="Who, then?", facts=["Oslo, Norway"]),
        5: Case(question="When?", facts=["1932"]),
    }
    unclosed = read_cases(b'question,facts\nWho?,"Tova\nWhen?,1932\n', [])
    assert [case.facts for case in unclosed.cases.values()] == [["Tova"], ["1932"]]
    assert "line 2 is never closed" in unclosed.notices[0]


LONG = "It was closed in order to mend the deck."
SHEET = [
    ["Tests, spring"],
    [],
    ["No.", "Question:", "Expected Answer", "Source", "Answerable", "Notes"],
    [1, "When did it open?", 1932, "BRIDGE", "WAHR", "easy"],
    [2, "What did the toll cost?", "unknown", None, "FALSCH"],
    [],
    [3, "Why was it closed?", LONG, "Bridge.MD, ferry", True],
    [4, "Who runs it?", "Tova", "report"],
    [5, "Is it long?", "Yes", None, "perhaps"],
]


def as_xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["How to fill this in"])
    sheet = book.create_sheet("Cases")
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_text(rows):
    return "\r\n".join(";".join(str(cell or "") for cell in row) for row in rows).encode()


@pytest.mark.parametrize("saved", [as_xlsx, as_text])
def test_a_sheet_is_read_as_people_fill_it_in(saved):
    file = read_cases(saved(SHEET), ["bridge.md", "old/ferry.pdf", "report.pdf", "report.docx"])
    assert [file.cases[row] for row in (4, 5, 7)] == [
        Case(question=SHEET[3][1], answer="1932", facts=["1932"], documents=["bridge.md"]),
        Case(question=SHEET[4][1], answer="unknown", answerable=False),
        Case(question=SHEET[6][1], answer=LONG, documents=["bridge.md", "old/ferry.pdf"]),
    ]
    assert "could be 'report.docx' or 'report.pdf'" in str(file.cases[8])
    assert "'perhaps' is neither true nor false" in str(file.cases[9])
    said = " ".join(file.notices)
    assert "Ignored 2 columns: “No.”, “Notes”" in said
    assert ("Only the sheet “Cases”" in said) == (saved is as_xlsx)


def test_a_wrong_or_ungraded_answer_is_never_right_and_a_run_says_what_it_leaves_out(
    open_app, model, tmp_path
):
    model.responder = answering(HONEST)
    app = open_app(**model.env())
    stock(app, tmp_path)
    owner, evaluation = app.accounts.owner(), Evaluation(app)
    sheet = f"""Question,Expected answer,Document,Impossible
When did the Aldmoor Bridge open?,1066,Bridge,
What does a ferry ticket cost?,{LONG},,
What do pandas eat in winter?,,,x"""
    assert evaluation.cases.import_file(owner, "a.csv", sheet.encode(), "default").added == 3
    found = evaluation.run(owner, RunRequest(suite="retrieval", collection="default"))
    assert (found.cases, found.metrics["recall@5"]) == (1, 0)
    assert "1 of the 3 cases. Left out: 1 unanswerable" in found.notices[0]
    run = evaluation.run(owner, RunRequest(suite="answers", collection="default", judge=False))
    assert [row.passed for row in evaluation.rows(owner, run.run_id)] == [False, None, True]
    assert "1 case cannot count as right" in " ".join(run.notices)


def test_judgments_may_be_gzipped_and_written_as_decimals(tmp_path):
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels" / "train.tsv.gz").write_bytes(gzip.compress(b"1\t7\t2.0\r\n1\t8\t-1\r\n"))
    (tmp_path / "queries.jsonl").write_text('{"_id": 1, "text": "x"}')
    assert [case.gains for case in cases_of(tmp_path)] == [{"7": 2, "8": -1}]


@pytest.mark.parametrize("header", ["", "query-id\tcorpus-id\tscore\n"])
def test_judgments_are_read_with_or_without_a_header(tmp_path, header):
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels" / "test.tsv").write_text(f"{header}1\ta\t2\n1\tb\t0\n")
    (tmp_path / "queries.jsonl").write_text('{"_id": 1, "text": "x"}\n{"_id": 2, "text": "y"}')
    assert [(case.text, case.gains) for case in cases_of(tmp_path)] == [("x", {"a": 2, "b": 0})]
