"""Files that are easy to misread in silence, against what `expected.jsonl` says each must give."""

import json

import pytest

from core.config import ROOT
from core.documents import read, split_passages

FOLDER = ROOT / "fixtures/misreads"
CASES = list(map(json.loads, (FOLDER / "expected.jsonl").read_text(encoding="utf-8").splitlines()))


def plain(text):
    # No NFKC, which would turn a right ³ into 3.
    return " ".join(text.split()).casefold()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_file_is_read_as_printed(case):
    document = read((FOLDER / case["file"]).read_bytes(), case["file"])
    passages, text = split_passages(document, 1200, 100), plain(document.text)
    assert not [wanted for wanted in case["must_contain"] if plain(wanted) not in text]
    assert not [wrong for wrong in case.get("must_not_contain", []) if plain(wrong) in text]
    lines = [(plain(line), each.page) for each in passages for line in each.text.split("\n")]
    pages = {page for line, page in lines for w in case["must_contain"] if plain(w) in line}
    for group in case.get("together", []):
        found = {page for line, page in lines if all(plain(part) in line for part in group)}
        assert found, f"No line holds all of {group}"
        pages |= found
    assert "page" not in case or case["page"] in pages
