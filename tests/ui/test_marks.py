import re

import pytest

from core.app import with_references
from core.engine.citations.markers import split_claims
from core.types import Answer, Claim, EvidenceSpan, Passage, Source
from core.ui.answer.evidence import Highlight, highlighted
from core.ui.answer.turn import render_answer, render_evidence
from core.ui.check.guide import render_guide
from core.ui.check.report import render_report

TEXT = "It sails at six [1]. It is **blue** [1]. It costs $9 [1]. Sie ist alt [1]."
SOURCE = Source(n=1, name="ferry.txt", title="", passages=[Passage(text="It sails at six for $5.")])
TRAP = '"><img src=x>'


@pytest.fixture
def answer():
    changes = (
        {"verdict": "supported", "cited_as": [2]},
        {"verdict": "unsupported", "uncertain": True},
        {"verdict": "contradicted", "note": "The source has $5.", "reviewed": True},
        {"verdict": "unchecked", "note": "Only English is read."},
    )
    claims = [c.model_copy(update=new) for c, new in zip(split_claims(TEXT), changes, strict=True)]
    return Answer(status="answered", mode="model", text=TEXT, sources=[SOURCE], claims=claims)


def words(html):
    return re.sub(r"<[^>]*>", "", html)


def test_only_what_did_not_pass_is_marked_in_words_and_a_line_sums_up(answer):
    html = render_answer("turn", answer)
    marks = re.findall(r"<button[^>]*data-mark.*?</button>", html)
    assert [words(mark) for mark in marks] == [
        "",
        "Could not confirm",
        "Contradicted · reviewed",
        "Not checked",
    ]
    assert 'aria-label="Supported: claim 1."' in marks[0]
    tally = "1 of 4 claims supported, 1 contradicted, 1 not checked · 1 citation mended"
    assert tally in html
    assert "Not checked: Only English is read." in words(html)
    assert 'href="/claim-check"' in html


def test_a_verdict_gives_its_reason_and_the_change_of_citation(answer):
    shown = words(render_evidence("turn", answer))
    assert "Citation changed from [2] to [1]." in shown
    assert "It is blue." in shown
    assert (shown.count("Mark as reviewed"), shown.count("Undo")) == (3, 1)


def test_a_copy_lists_the_claims_that_did_not_pass(answer):
    listed = [line for line in with_references(answer).splitlines() if line.startswith("- ")]
    assert listed == [
        "- Could not confirm: “It is **blue**.”",
        "- Contradicted (reviewed): “It costs $9.” The source has $5.",
        "- Not checked: “Sie ist alt.” Only English is read.",
    ]


@pytest.mark.parametrize("computed", [False, True])
def test_quotations_and_computed_answers_carry_no_marks(answer, computed):
    answer.mode, answer.computed = "extractive", computed
    html = render_answer("turn", answer) + render_evidence("turn", answer)
    assert not re.search("data-mark|sb-tally|sb-finding", html)
    assert "Checked against" not in with_references(answer)


def test_overlapping_evidence_names_each_claim_that_it_serves():
    html = highlighted("abcdef", [Highlight(0, 3, 0), Highlight(2, 5, 1)])
    assert re.findall(r'for="(.*?)">(\w+)', html) == [("0", "ab"), ("0 1", "c"), ("1", "de")]
    assert words(html) == "abcdef"


def test_a_report_escapes_its_texts_and_shows_only_excerpts_of_a_long_source():
    filler = "Nothing happened. " * 20_000
    long = Source(n=1, name=TRAP, title=TRAP, passages=[Passage(text=filler + TRAP + filler)])
    span = EvidenceSpan(n=1, index=0, start=len(filler), end=len(filler + TRAP))
    claim = Claim(text=TRAP, end=len(TRAP), note=TRAP, evidence=TRAP, spans=[span])
    html = render_report(
        "run", Answer(status="answered", mode="model", claims=[claim], text=TRAP, sources=[long])
    )
    assert "&lt;img src=x&gt;</mark>" in html
    assert "<img" not in html
    assert len(html) < 10_000


def test_the_error_rates_come_from_the_docs_with_no_dead_link():
    html = render_guide("claim-check.md")
    assert re.search("false.pass", html, re.I)
    assert re.search("false.alarm", html, re.I)
    assert "<td>WiCE" in html
    assert all(href.startswith("http") for href in re.findall(r'href="(.*?)"', html))
    assert html.count("<a ") == html.count("</a>")
