import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.documents import read, split_passages
from tests.documents.making import lines

ROWS = ["name: Ash | girth: 12 | lane: Mill", "name: Elm | girth: 30 | lane: Quay"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "name,girth,lane\r\nAsh,12,Mill\r\n\r\n,,\r\nElm,30,Quay"),
        ("a.csv", "sep=;\nname;girth;lane\nAsh;12;Mill\nElm;30;Quay\n"),
        ("a.csv", 'name, girth, lane\n"Ash", 12, Mill\nname, girth, lane\nElm, 30, "Quay"\n'),
        ("a.csv", "Trees,,\nMade:,May,\n\nname,girth,lane\nAsh,12,Mill\nElm,30,Quay\n\nEnds here"),
        ("a.csv", 'name,girth,lane\nAsh,12,"Mill\nElm,30,Quay\n'),
        ("a.txt", "name\tgirth\tlane\nAsh\t12\tMill\nElm\t30\tQuay\n"),
        (
            "a.json",
            '[{"name":"Ash","girth":12,"lane":"Mill"},{"name":"Elm","girth":30,"lane":"Quay"},]',
        ),
        (
            "a",
            '{"name":"Ash","girth":12,"lane":"Mill"}\n{"name":"Elm","girth":30,"lane":"Quay"}\n{',
        ),
    ],
)
def test_one_table_in_many_forms(name, text):
    document = read(text.encode(), name)
    rows = [block for block in document.blocks if block.kind == "row"]
    assert [row.text for row in rows] == ROWS
    assert rows[0].heading[0] == "a"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ash,12\nElm,30", ["Ash | 12", "Elm | 30"]),
        ("town,2024,2025\nRye,5,6", ["town: Rye | 2024: 5 | 2025: 6"]),
        ("a,b\nx,1\n\nBees\nc,d,e\ny,2,3", ["a: x | b: 1", "Bees", "c: y | d: 2 | e: 3"]),
        ("a,b\nx,1\n\nc,d\ny,2", ["a: x | b: 1", "c: y | d: 2"]),
        ("a,b,c\nx,y,z\n\nu,v,w\n\nr,,", ["a: x | b: y | c: z", "a: u | b: v | c: w", "r"]),
        ("a,b\nx,1\n\ny,n/a\nz,3", ["a: x | b: 1", "a: y | b: n/a", "a: z | b: 3"]),
        ("a,b\n,kg\nx,1", ["a: x | b kg: 1"]),
        ("a\nx\ny, z", ["a: x", "a: y, z"]),
        ("a\n1,5\n2,5", ["a: 1,5", "a: 2,5"]),
        ("a,b\nx,y,z\nq,1,2", ["a: x | b: y | z", "a: q | b: 1 | 2"]),
        ("Account,12\na,b,c\nx,y,3", ["Account | 12", "a: x | b: y | c: 3"]),
        ("a,2020,2021\nx,2000,1950", ["a: x | 2020: 2000 | 2021: 1950"]),
        ("a,b\nx,1,extra", ["a: x | b: 1 | extra"]),
        (
            ",May,,June,\nsite,in,out,in,out\nRye,1,2,3,4",
            ["site: Rye | May in: 1 | May out: 2 | June in: 3 | June out: 4"],
        ),
    ],
)
def test_finding_the_column_names(text, expected):
    assert lines(read(text.encode(), "a.csv")) == expected


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.text('ab ,;\t"\n', max_size=8).map("x{}x".format), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_quoted_value_comes_back_under_its_name(values, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["id", "note"], *enumerate(values)])
    assert lines(read(text.getvalue().encode(), "a.csv")) == [
        f"id: {index} | note: {' '.join(value.split())}" for index, value in enumerate(values)
    ]


def test_a_wide_row_is_cut_between_cells():
    names = [f"column {letter}" for letter in "abcdefghijklmnop"]
    text = ",".join(names) + "\n" + ",".join(["1.50"] * len(names))
    passages = split_passages(read(text.encode(), "a.csv"), 70, 10)
    parts = [passage.text.split(" | ") for passage in passages]
    assert len(passages) > 1
    assert {part[0] for part in parts} == {"column a: 1.50"}
    assert [cell for part in parts for cell in part[1:]] == [f"{name}: 1.50" for name in names[1:]]


def test_nested_json_keeps_its_keys_and_its_numbers_as_written():
    text = b'{"club": "Crag", "kit": [{"rope": {"m": 1.50}, "tags": ["a", true], "lost": null}]}'
    document = read(text, "club.json")
    assert lines(document) == ["club: Crag", "rope.m: 1.50 | tags: a, true"]
    assert document.blocks[1].heading == ("club", "kit")


def test_broken_json_is_kept_as_text_and_says_so():
    document = read(b'{\n"club": "Crag', "a.json")
    assert "Crag" in document.text
    assert "not valid JSON" in document.notices[0]


def test_source_code_keeps_its_lines_under_its_definitions():
    source = "import os\n\n# Why.\ndef tide(x):\n    y = x[1]\n\n    return y\n"
    block = read(source.encode(), "sea.py").blocks[1]
    assert (block.heading, block.text) == (("tide",), source[11:-1])
