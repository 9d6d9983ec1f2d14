from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from core.engine.citations.markers import find_markers, literal
from core.web.urls import addresses_in
from core.workflows.research.planning import waves

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
PIECES = [*"\\`*_[]()|~<>&#!; a1é/", "&amp;", "<b>", "[1]", "<a@b.c>", "<+@b.c>", "http://x"]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_literal_text_renders_as_itself(text):
    line = f"x {literal(text)}".strip()
    markdown = MarkdownIt().enable(["table", "strikethrough"])
    for source in (f"### {line}", f"| h |\n|---|\n| {line} |"):
        inline = [token for token in markdown.parse(source) if token.type == "inline"][-1]
        assert [(part.type, part.content) for part in inline.children] == [
            ("text", " ".join(["x", *text.split()]))
        ]
    assert not find_markers(line)


@seeded
@given(st.lists(st.lists(st.integers(0, 7), max_size=2), min_size=1, max_size=6))
def test_each_sub_question_runs_once_and_after_those_it_needs(needs):
    order = waves([" ".join(f"(answer {n})" for n in each) for each in needs])
    wave_of = {place: number for number, wave in enumerate(order) for place in wave}
    assert sorted(place for wave in order for place in wave) == list(range(len(needs)))
    for place, each in enumerate(needs):
        assert all(wave_of[n - 1] < wave_of[place] for n in each if 0 < n <= place)


def test_an_address_ends_where_chinese_goes_on():
    text = "（https://a.example/x）、https://b.example？https://c.example/a的内容 https://d.example/茶园"
    assert addresses_in(text) == [
        *(
            "https://a.example/x",
            "https://b.example",
            "https://c.example/a",
            "https://d.example/茶园",
        )
    ]


def test_addresses_are_found_without_the_punctuation_around_them():
    text = "See https://a.example/x_(y), (http://b.example/?q=1). <https://c.example> http://["
    assert addresses_in(text) == [
        *("https://a.example/x_(y)", "http://b.example/?q=1", "https://c.example")
    ]
