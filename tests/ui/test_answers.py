import pytest

from core.types import Answer, Claim, Image, Passage, PassageRef, Search, Source, Usage
from core.ui.answer.sources import render_cards, render_searches, render_tiles
from core.ui.answer.turn import render_answer, render_question, render_suggestions, usage_line
from core.ui.shell.markup import file_size

TRAP = '"><img src=x>'


def render_sources(*given):
    return render_tiles(*given) + render_cards(*given)


def source(**fields):
    passages = [Passage(text="Boats are blue.", page=2), Passage(text="It sails at six.", page=7)]
    return Source(**{"n": 1, "name": "ferry.pdf", "title": "Ferry", "passages": passages, **fields})


def test_text_from_users_and_sources_is_escaped_wherever_it_appears():
    trapped = source(
        name=TRAP,
        title=TRAP,
        url=f"https://a.example/{TRAP}",
        passages=[Passage(text=TRAP, heading=TRAP)],
    )
    claims = [Claim(text=TRAP, citations=[1], verdict="unsupported", note=TRAP)]
    answer = Answer(
        status="failed",
        mode="extractive",
        text=TRAP,
        sources=[trapped],
        claims=claims,
        notices=[TRAP],
        error=TRAP,
    )
    for html in (
        render_question(TRAP),
        render_searches([Search(where=TRAP, query=TRAP, error=TRAP)]),
        render_sources("turn", [trapped], claims),
        render_answer("turn", answer),
        render_suggestions("Next", [TRAP]),
    ):
        assert "&lt;img" in html
        assert "<img" not in html


def test_the_cited_passage_comes_first_with_its_page_and_its_quotation_marked():
    claim = Claim(text="sails at six", citations=[1], passages=[PassageRef(n=1, index=1)])
    html = render_sources("turn", [source(document_id=4)], [claim])
    assert html.index("sails at six</mark>") < html.index("Boats are blue")
    assert 'href="/api/documents/4/original#page=7"' in html


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "file:///notes.txt", "//a.example", "http://["]
)
def test_only_web_addresses_become_links_or_images(url):
    assert "href" not in render_sources("turn", [source(url=url)])
    answer = Answer(status="answered", mode="model", text="Hi.", images=[Image(url=url)])
    assert "<img" not in render_answer("turn", answer)


def test_every_source_has_a_card_though_few_have_a_tile():
    html = render_sources("turn", [source(n=n) for n in range(1, 9)])
    assert html.count("<details") == 8
    assert "5 more sources" in html


def test_quotations_are_labelled_and_are_not_read_as_markdown():
    claim = Claim(text="Pass **kwargs and **more.", citations=[1])
    answer = Answer(
        status="answered", mode="extractive", text="…", sources=[source()], claims=[claim]
    )
    html = render_answer("turn", answer)
    assert "Quoted from the sources" in html
    assert claim.text in html


@pytest.mark.parametrize(
    ("cost", "words"),
    [(None, "cost unknown"), (0.0123, "$0.0123"), (0.00002, "under $0.0001"), (0, "$0.00")],
)
def test_usage(cost, words):
    usage = Usage(calls=1, input_tokens=1200, output_tokens=34, cost_usd=cost)
    answer = Answer(status="answered", mode="model", model="m", usage=usage, seconds=2.04)
    assert usage_line(answer) == f"m · 1,234 tokens · {words} · 2.0 s"


@pytest.mark.parametrize(
    ("size", "words"), [(12, "12 bytes"), (999_800, "1 MB"), (23_400, "23.4 kB"), (2e9, "2 GB")]
)
def test_file_size(size, words):
    assert file_size(size) == words
