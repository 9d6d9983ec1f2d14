import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadInput
from core.evals.case_files import as_csv, as_json_lines, checked, read_cases
from core.evals.datasets import cases_of
from core.types.evaluation import Case, Evidence

WORDS = st.text('ab=|,;"\n 桥-', min_size=1, max_size=12).filter(str.strip)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(WORDS, st.lists(WORDS, min_size=1, max_size=3), st.booleans())
def test_exported_cases_import_unchanged(question, facts, any_fact):
    case = checked(
        Case(question=question, facts=facts, documents=["a|b"], any_fact=any_fact), ["a|b"]
    )
    placed = Case(question="q", answer=question, evidence=[Evidence(document="a|b", page=2)])
    cases = [case, checked(placed, ["a|b"])]
    for data in (as_csv(cases), as_json_lines(cases)):
        assert [each for _, each in read_cases(data, ["a|b"])] == cases


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([b"", b"question,facts\n", b'{"question":']), st.binary(max_size=60))
def test_any_bytes_give_cases_or_a_clear_error(opening, rest):
    try:
        found = list(read_cases(opening + rest, []))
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
    found = dict(read_cases("\n".join(lines).encode(), ["a.md"]))
    assert found[1] == Case(question="When ?", facts=["1932"])
    assert "JSON" in str(found[2])
    assert "expected fact or document" in str(found[3])
    assert "gone.md" in str(found[4])
    assert not found[5].answerable


def test_a_spreadsheets_csv_is_read():
    data = "Question;Expected facts;Answerable\nWo liegt Köln?;Rhein | 1,5 km;\nWer?;;no\n"
    [(_, first), (_, second)] = read_cases(data.encode("utf-16"), [])
    assert (first.question, first.facts, second.answerable) == (
        "Wo liegt Köln?",
        ["Rhein", "1,5 km"],
        False,
    )
    with pytest.raises(BadInput, match="column named question"):
        list(read_cases(b"a,b\n1,2", []))


def test_an_untidy_csv_is_read_and_an_open_quotation_swallows_no_case():
    data = b'\nquestion, facts, answerable\n"Who,\nthen?", "Oslo, Norway", , \nWhen?,1932'
    assert dict(read_cases(data, [])) == {
        3: Case(question="Who, then?", facts=["Oslo, Norway"]),
        5: Case(question="When?", facts=["1932"]),
    }
    with pytest.raises(BadInput, match="Line 2 opens a quotation"):
        list(read_cases(b'question,facts\nWho?,"Tova\nWhen?,1932\n', []))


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
