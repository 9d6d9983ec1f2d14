from itertools import count, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from core.documents import Block, Document, split_passages
from core.documents.document import Outline
from core.text.sentences import split_sentences


def sentences(number):
    return " ".join(f"This is sentence number {index:03}." for index in range(number))


def split(*blocks, size=200, overlap=0):
    return split_passages(Document(blocks=list(blocks)), size, overlap)


def test_passages_follow_headings_and_pages():
    passages = split(
        Block("Ferry", 1, ("Ferry",), "heading"),
        Block("Fares", 1, ("Ferry", "Fares"), "heading"),
        Block("Five pounds.", 2, ("Ferry", "Fares")),
        Block("Dogs go free.", 3, ("Ferry", "Fares")),
        Block("Times", 3, ("Ferry", "Times"), "heading"),
        Block("At seven.", 3, ("Ferry", "Times")),
        overlap=50,
    )
    assert [(passage.text, passage.page, passage.heading) for passage in passages] == [
        ("Ferry\nFares\nFive pounds.", 2, "Ferry > Fares"),
        ("Dogs go free.", 3, "Ferry > Fares"),
        ("Times\nAt seven.", 3, "Ferry > Times"),
    ]


def test_lengths_are_even_rather_than_leaving_a_tail():
    assert [len(split_sentences(p.text)) for p in split(Block(sentences(8)), size=210)] == [4, 4]


def test_a_cut_prefers_the_end_of_a_paragraph():
    passages = split(Block(sentences(5)), Block(sentences(3)), size=210)
    assert [passage.text for passage in passages] == [sentences(5), sentences(3)]


def test_overlap_is_whole_sentences_or_nothing():
    for before, after in pairwise(split(Block(sentences(30)), overlap=70)):
        assert split_sentences(before.text)[-2:] == split_sentences(after.text)[:2]
    passages = split(Block(sentences(30)), overlap=20)
    assert " ".join(passage.text for passage in passages) == sentences(30)


def test_a_heading_is_not_left_alone_above_an_endless_sentence():
    passages = split(Block("Log", None, ("Log",), "heading"), Block("word " * 200, None, ("Log",)))
    assert passages[0].text.startswith("Log\nword word")
    assert {word for passage in passages for word in passage.text.split()} == {"Log", "word"}


@st.composite
def documents(draw):
    """Every letter is different, so each can be traced to its place."""
    letters = map(chr, count(0x4E00))
    shapes = st.lists(
        st.sampled_from(["x", "x ", "x. ", "x。", "x\n", "x" * 45]), min_size=1, max_size=30
    )
    blocks, page = [], 1
    for shape in draw(st.lists(shapes, max_size=8)):
        page += draw(st.booleans())
        text = "".join(next(letters) if char == "x" else char for char in "".join(shape))
        blocks.append(
            Block(text, page, (), draw(st.sampled_from(["prose", "heading", "code", "row"])))
        )
    return Document(blocks=blocks)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(documents(), st.integers(2, 150), st.floats(0, 0.5))
def test_no_text_is_lost_and_limits_and_pages_hold(document, size, share):
    overlap = int(size * share)
    passages = split_passages(document, size, overlap)
    owners = {char: block for block in document.blocks for char in block.text if char.isalpha()}
    seen = {}
    for passage in passages:
        assert 0 < len(passage.text) <= size
        assert passage.text in document.text
        letters = list(filter(str.isalpha, passage.text))
        assert sum(char in seen for char in letters) <= overlap
        assert all(owners[c].page == passage.page or owners[c].kind == "heading" for c in letters)
        seen |= dict.fromkeys(letters)
    assert list(seen) == list(owners)
    if not overlap:
        assert "".join("".join(p.text for p in passages).split()) == "".join(document.text.split())


CELLS = st.lists(st.sampled_from(["", "7", "a: b | c", "Two. Words here. " * 9]), max_size=4)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(CELLS.filter(any), min_size=1, max_size=6), st.integers(40, 400))
def test_every_cell_is_found_at_its_place_under_its_name(rows, size):
    outline, names = Outline(), ["Plot", "Crop", "", "Remark"]
    outline.prose("Before the table.")
    outline.table(rows, names)
    found = [["" for _ in row] for row in rows]
    for passage in split_passages(Document(blocks=outline.blocks), size, 20):
        assert len(passage.text) <= size
        for table in passage.tables:
            for row in table.rows:
                for column, start, end in list(table.spans(row))[row.repeats_label :]:
                    assert passage.text[:start].endswith(names[column] and f"{names[column]}: ")
                    found[row.number][column] += f" {passage.text[start:end]}"
    assert [[cell.split() for cell in row] for row in found] == [
        [cell.split() for cell in row] for row in rows
    ]
