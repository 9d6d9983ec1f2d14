import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.engine.citations.markers import Marker, find_markers, split_claims


def test_only_real_citations_are_markers():
    text = "A [1][?] `b[2]` \\[3\\] [2019]\n```\nc[4]\n```\nD [12]"
    last = len(text) - 4
    assert find_markers(text) == [Marker(2, 5, 1), Marker(5, 8, None), Marker(last, last + 4, 12)]


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("Six.[1] Nine. [2] Ten.", [("Six.", [1]), ("Nine.", [2]), ("Ten.", [])]),
        ("[1] At six. [2] At nine.", [("At six.", [1]), ("At nine.", [2])]),
        ("Six [2], [1] or nine [2].", [("Six or nine.", [2, 1])]),
        ("Call `run()` first ([1]).", [("Call `run()` first.", [1])]),
        ("The empty tuple is () [1].", [("The empty tuple is ().", [1])]),
        ("At six.\n\n[1][2]", [("At six.", [1, 2])]),
        ("At six.\n\n**Sources:** [1], [2]", [("At six.", [1, 2])]),
        ("[1]\nAt six.", [("At six.", [1])]),
        ("# Times [1]\n**Fares**\nBoats\n===\n---\nWhy? Tides [1].", [("Tides.", [1])]),
        ("**It leaves at six.**", [("**It leaves at six.**", [])]),
        ("The fares are:\n1. Ten [1]\n   * Four [2]", [("Ten", [1]), ("Four", [2])]),
        ("Two boats run [1]:", [("Two boats run:", [1])]),
        ("> Six [1]. Nine [2].", [("Six.", [1]), ("Nine.", [2])]),
        ("Type `a. B? C` there [1].", [("Type `a. B? C` there.", [1])]),
        ("Day | Boat\n:-- | --:\nSun. Only | Six [1]", [("Sun. Only | Six", [1])]),
        ("````\nOne.\n```\nTwo.\n````\nSix [1].\n```\nUnclosed.", [("Six.", [1])]),
        ("船は六時に出る[1]。九時に戻る。[2]", [("船は六時に出る。", [1]), ("九時に戻る。", [2])]),
    ],
)
def test_claims(text, claims):
    assert [(claim.text, claim.citations) for claim in split_claims(text)] == claims


def test_a_claim_spans_its_sentence_and_markers():
    text = "- At six. [1] At nine [2].\n\n| A | B |\n|-|-|\n| Sun | Ten [1] |"
    spans = [text[claim.start : claim.end] for claim in split_claims(text)]
    assert spans == ["At six. [1]", "At nine [2].", "Sun | Ten [1]"]


def test_a_sentence_that_cites_only_an_unknown_source_is_unsupported():
    sound, invented, mixed = split_claims("Six [1]. Nine [?]. Ten [1][?].")
    assert (sound.verdict, sound.note) == ("unchecked", None)
    assert (invented.verdict, invented.citations) == ("unsupported", [])
    assert (mixed.verdict, mixed.citations) == ("unchecked", [1])
    assert "not given" in invented.note
    assert mixed.note == invented.note


SCRAPS = [*".?:|`#*>()。 \n\n", "Ferry", " six", "[1]", "[2]", "[?]", "- ", "1. ", "```", "|-|"]


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.lists(st.sampled_from(SCRAPS), max_size=30).map("".join))
def test_claims_are_in_order_and_cite_only_what_the_text_does(text):
    cited = {marker.n for marker in find_markers(text)}
    end = 0
    for claim in split_claims(text):
        assert end <= claim.start < claim.end <= len(text)
        assert claim.text
        assert set(claim.citations) <= cited
        end = claim.end
