import json
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import ROOT
from core.engine.citations.markers import split_claims
from core.engine.citations.replies import clean_reply
from core.types import Claim, Passage, PassageRef, Source
from core.ui.answer.prose import render_prose

SOURCES = [
    Source(n=n, name=f"{n}.txt", title=f"Title {n}", passages=[Passage(text="Text.")])
    for n in (1, 2, 3)
]
REPLIES = [
    case
    for line in (ROOT / "fixtures" / "replies.jsonl").read_text(encoding="utf-8").splitlines()
    if "citations" in (case := json.loads(line))
]
PROSE_TAGS = {
    *("div", "p", "span", "button", "a", "em", "strong", "s", "code", "pre", "br", "hr"),
    *("ul", "ol", "li", "blockquote", "table", "thead", "tbody", "tr", "th", "td"),
    *(f"h{level}" for level in range(1, 7)),
}


class Rendered(HTMLParser):
    """What a browser would make of an answer."""

    def __init__(self, text, claims=None, sources=SOURCES):
        super().__init__()
        self.elements, self.text = [], ""
        claims = split_claims(text) if claims is None else claims
        self.html = str(render_prose("turn", text, sources, claims))
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.elements if tag == name]

    @property
    def chips(self):
        return [int(chip["data-source"]) for chip in self.all("button") if "data-source" in chip]

    @property
    def structure(self):
        return [tag for tag, has in self.elements if tag != "span" and "data-mark" not in has]


@pytest.mark.parametrize("case", REPLIES, ids=lambda case: case["kind"])
def test_every_reply_form_gets_its_chips_and_keeps_its_structure(case):
    sources = SOURCES[: case["sources"]]
    text = clean_reply(case["reply"], [source.n for source in sources])
    shown = Rendered(text, sources=sources)
    assert shown.chips == [n for sentence in case["citations"] for n in sentence]
    assert shown.structure == Rendered(text, [], sources).structure
    for words in case.get("must_show", []):
        assert words.strip("`") in shown.text


@pytest.mark.parametrize(
    "text",
    [
        "A single is $5 and a return $9.",
        ":red[Late] :smile: :material/home:",
        "<img src=x onerror=alert(1)> <script>alert(1)</script>",
        "[here](javascript:alert(1)) [there](/auth/sign-out) [mail](mailto:a@b.example)",
    ],
)
def test_markup_that_is_not_markdown_reads_as_typed(text):
    shown = Rendered(text)
    assert shown.text.replace("Not checked", "").strip() == text
    assert shown.structure == ["div", "p"]


def test_an_image_is_never_drawn():
    assert Rendered("![map](https://images.example/map.png)").all("img") == []


def test_a_web_link_opens_apart_and_tells_the_site_nothing():
    [link] = Rendered("See [the timetable](https://ferry.example/times) [1].").all("a")
    assert (link["href"], link["rel"]) == ("https://ferry.example/times", "noopener noreferrer")


def test_a_number_that_names_no_source_is_no_button_and_its_claim_is_marked_in_words():
    shown = Rendered("It leaves at six [1]. It carries 900 cars [?]. It is blue [9].")
    assert shown.chips == [1]
    assert shown.text.count("Could not confirm") == 1
    assert (
        shown.text.index("900 cars")
        < shown.text.index("Could not confirm")
        < shown.text.index("blue")
    )


def test_a_claim_that_ends_in_a_cell_which_is_not_drawn_is_still_marked():
    text = "| Day |\n|---|\n| Sunday | never [?] |"
    claim = Claim(text="Sunday", verdict="unsupported", start=text.index("| Sun"), end=len(text))
    assert "Could not confirm" in Rendered(text, [claim]).text


def test_a_chip_names_the_passages_of_its_own_claim():
    text = "One [1]. Two [1]."
    claims = split_claims(text)
    for index, claim in enumerate(claims):
        claim.passages = [PassageRef(n=1, index=index)]
    chips = [each for each in Rendered(text, claims).all("button") if "data-source" in each]
    assert [chip["data-passages"] for chip in chips] == ["0", "1"]


@pytest.mark.parametrize(
    "text",
    [
        "**It sails.**[1] **It returns [2].** _Daily_ [1].",
        "**One is here. Two is too** [1].",
        "## Times\n\n1. First boat [1]\n2. Last boat [2]\n   - Sundays [1]\n\n> Quoted [3].",
        "Use `a.b()` here [1].\n\n```\nx = 1\n```\n\nThen stop [2].",
    ],
)
def test_claims_and_chips_leave_the_markdown_working(text):
    shown = Rendered(text)
    assert shown.structure == Rendered(text, []).structure
    assert not set("*_#`") & set(shown.text)


PIECES = ["[1]", "[?]", "Word", ". ", " ", "\n", "\n\n", "**", "`", "```", "- ", "|", "|---|"]
PIECES += ["<b>", '"', "![", "[", "](", "http://a.example/", ")", "<", ">", "\\", "&", "⸢", "⸣"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join))
def test_any_text_gives_only_harmless_elements_and_no_placeholder(text):
    shown = Rendered(text)
    assert {tag for tag, _ in shown.elements} <= PROSE_TAGS
    assert all(link["href"].startswith("http://") for link in shown.all("a"))
    assert not any(word in shown.html for word in ("cite1", "start0", "end0"))
