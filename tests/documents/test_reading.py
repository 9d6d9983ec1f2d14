"""Whole files, against what `expected.jsonl` says reading each must give."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import ROOT
from core.documents import media_type_of, read, split_passages
from core.errors import Unreadable
from tests.documents.making import zipped

FIXTURES = ROOT / "fixtures/documents"


def expectations(folder):
    lines = (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def check(folder, case):
    data = (folder / case["file"]).read_bytes()
    if "refused" in case:
        with pytest.raises(Unreadable, match=r"is empty|truncated or damaged|Unsupported binary"):
            read(data, case["file"])
        return
    document = read(data, case["file"], password=case.get("password"))
    passages = split_passages(document, 1200, 100)
    pages = set()
    for wanted in case["must_contain"]:
        holding = [passage for passage in passages if wanted in passage.text]
        assert holding, f"{case['file']} lacks {wanted!r}"
        pages |= {passage.page for passage in holding}
    assert "page" not in case or case["page"] in pages
    assert not [text for text in case.get("must_not_contain", []) if text in document.text]


@pytest.mark.parametrize(
    "case",
    expectations(FIXTURES),
    ids=lambda case: case["file"],
)
def test_awkward_files(case):
    check(FIXTURES, case)


def test_public_files(shared):
    folder = shared / "data/documents"
    for case in expectations(folder):
        check(folder, case)


def test_the_content_decides_the_type():
    assert media_type_of((FIXTURES / "trout-hatchery.pdf").read_bytes(), "a.txt") == (
        "application/pdf"
    )
    assert media_type_of(b"<!DOCTYPE html><p>Sign in first.", "report.pdf") == "text/html"
    assert media_type_of(b"A PDF starts with %PDF-1.7.", "notes.txt") == "text/plain"


@pytest.mark.parametrize(
    ("data", "name", "media_type"),
    [
        (b"BMW;Audi;Seat\n1;2;3\n4;5;6\n", "sales.txt", "text/csv"),
        (b"From: Ann\nTo: Tom\nRe: Keys\n\nBring them.", "memo.txt", "text/plain"),
        (b"The ferry leaves at nine.\n" + bytes(3000), "padded.txt", "text/plain"),
        (zipped({"word/list.txt": "a"}), "a.docx", "application/zip"),
        (zipped({"Index/Document.iwa": "a"}), "a.pages", "application/octet-stream"),
        (bytes(range(256)) * 9, "a.txt", "application/octet-stream"),
    ],
    ids=["table", "memo", "padded", "archive", "package", "binary"],
)
def test_a_name_or_an_opening_does_not_mislead(data, name, media_type):
    assert media_type_of(data, name) == media_type


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\xd0\xcf\x11\xe0" + bytes(500), "Save it as DOCX"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ((FIXTURES / "windmill-history.docx").read_bytes()[:9000], "truncated or damaged"),
        (b"\x89PNG\r\n\x1a\n and no more", "damaged"),
    ],
    ids=["older", "encrypted", "cut off", "no picture"],
)
def test_a_refusal_names_its_cause(data, words):
    with pytest.raises(Unreadable, match=words):
        read(data, "letter.docx")


MARKUP = [
    *(f"<{tag}>" for tag in ("p", "h2", "dl", "dt id=a", "dd", "ol", "li", "pre", "sup", "nav")),
    *(f"<{tag}>" for tag in ("table", "thead", "tr", "th colspan=2", "td rowspan=3", "button")),
    *("<div class=menu>", "<main>", "</div>", "</table>", "</html>", "<!--", "&#0;", "&#1;"),
    *("<s>", "<math>", "<mfrac>", "<sub>", "<caption>", "<td>", "<b>", "<v A>", "~~", "\t"),
    *("00:01.000 --> 00:02.000\n", "BEGIN:VEVENT\n", "END:VEVENT\n", "RRULE:", "DTEND:"),
    *("word ", "2", "\n", "\n\n", "# ", "---\n", "a: b", "```", "|", "\x00", "\f", "é", ",", '"'),
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(
    st.binary(max_size=60)
    | st.lists(st.sampled_from(MARKUP), max_size=30).map("".join).map(str.encode),
    st.sampled_from(
        ["a.txt", "a.md", "a.html", "a.csv", "a.json", "a.py", "a.vtt", "a.ics", "a.eml"]
    ),
)
def test_any_bytes_give_storable_text_or_a_reason(data, name):
    try:
        document = read(data, name)
    except Unreadable as error:
        assert "Error)" not in str(error)
        return
    assert document.text.strip()
    assert b"\x00" not in (document.text + document.title).encode()
