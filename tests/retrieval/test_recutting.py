from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from core.documents import Document, split_passages
from core.documents.document import Outline, Section
from core.retrieval.recutting import recut
from core.tables import Scale

SENTENCES = st.lists(
    st.sampled_from(["The tide is in.", "Boats wait here.", "大桥通车。"]), min_size=1, max_size=25
)
PARTS = st.lists(st.tuples(st.sampled_from("hpprnlsm"), SENTENCES, st.integers(1, 3)), max_size=12)
SIZES = st.sampled_from([(60, 0), (120, 40), (400, 50)])


def document_of(parts):
    outline, page = Outline(), 1
    for number, (kind, sentences, level) in enumerate(parts):
        page += kind == "n"
        if kind == "h":
            outline.heading(f"Part {number}", level, page)
        elif kind == "r":
            outline.row([sentences[0], str(number)], ["Note", "Row"], page)
        elif kind == "l":
            rows = [["Pier", " ".join(sentences), "", "x" * 40 * level], ["Quay", "a | b"]]
            outline.table(rows, ["", "Note", "Use", "Code"], page, caption="Works", notes=["Est."])
        elif kind == "s":
            outline.table([Section(sentences[0]), ["Dock", "7"]], ["Note", "Row"], page)
        else:
            outline.prose(" ".join(sentences) + " Yes | no." * (level == 3), page)
        if kind == "m":
            scale = Scale("In millions", "millions", page=page)
            outline.blocks[-1] = replace(outline.blocks[-1], scale=scale)
    return Document(blocks=outline.blocks)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(PARTS, SIZES, SIZES)
def test_recutting_gives_what_reading_the_file_again_would(parts, old, new):
    document = document_of(parts)
    stored = split_passages(document, *old)
    assert recut(document.text, stored, *new) == split_passages(document, *new)


def test_code_keeps_its_indents_and_blank_lines():
    outline = Outline()
    outline.heading("Use", 1)
    outline.code("def sail():\n    return 1\n\n\nsail()")
    outline.prose("That is all.")
    document = Document(blocks=outline.blocks)
    assert recut(document.text, split_passages(document, 20, 0), 500, 0) == split_passages(
        document, 500, 0
    )
