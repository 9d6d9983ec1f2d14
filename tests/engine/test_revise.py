import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.engine.check.verify import text_before
from core.engine.citations.claims import claims_in, tally
from core.engine.citations.markers import split_claims
from core.engine.citations.revise import with_mended_citations, without
from core.types import Claim


def citing(text, numbers):
    claims = split_claims(text)
    for claim, wanted in zip(claims, numbers, strict=True):
        if wanted != claim.citations:
            claim.cited_as, claim.citations = claim.citations, wanted
    return with_mended_citations(text, claims)


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ("It sails [1].", "It sails [2]."),
        ("It sails.[1][3]", "It sails [2]."),
        ("[1] It sails.", "It sails [2]."),
        ("It sails.", "It sails [2]."),
        ("It sails [?].", "It sails [2]."),
        ("- It sails", "- It sails [2]"),
        ("It sails.\n[1]", "It sails [2].\n"),
        ("Use `row[1]` here [1].", "Use `row[1]` here [2]."),
        ("| A | B |\n|-|-|\n| x | 8 [1] |", "| A | B |\n|-|-|\n| x | 8 [2] |"),
    ],
)
def test_markers_follow_the_mended_citations(written, mended):
    assert citing(written, [[2]])[0] == mended


SENTENCES = st.lists(
    st.tuples(
        st.sampled_from(["It sails{}.", "Dr. Ames paid 3.5 crowns.{}", "**Bold** words count{}!"]),
        st.sampled_from(["", " [1]", " [2][3]", " [?]"]),
        st.sampled_from([" ", "\n", "\n\n", "\n- "]),
        st.sampled_from([[1], [2], [1, 3]]),
        st.booleans(),
    ),
    min_size=1,
    max_size=6,
)


def joined(parts):
    return "".join(gap + words.format(marker) for words, marker, gap, *_ in parts).lstrip()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(SENTENCES)
def test_a_mended_text_reads_back_as_its_claims(parts):
    text, claims = citing(joined(parts), [part[3] for part in parts])
    assert [(c.text, c.citations, c.start, c.end) for c in split_claims(text)] == [
        (c.text, c.citations, c.start, c.end) for c in claims
    ]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(SENTENCES)
def test_withholding_leaves_exactly_the_other_claims(parts):
    text = joined(parts)
    claims = split_claims(text)
    gone = {claim.start for claim, part in zip(claims, parts, strict=True) if part[4]}
    rest, kept = without(text, claims, lambda claim: claim.start in gone)
    wanted = [text[claim.start : claim.end] for claim in claims if claim.start not in gone]
    assert [rest[claim.start : claim.end] for claim in kept] == wanted
    assert len(split_claims(rest)) == len(wanted)


def test_what_a_claim_leans_on():
    text = "Tova built it [1]. She left.\n\nFares are:\n- 12 [1]\n- 4\n\n"
    text += "| A | B |\n|-|-|\n| x | y |\n| z | w |"
    assert [text_before(text, claim) for claim in split_claims(text)] == [
        *("", "Tova built it."),
        *("Fares are:", "Fares are:"),
        *("| A | B |", "| A | B |"),
    ]


@pytest.mark.parametrize(
    ("sentence", "is_claim"),
    [
        ("The sources do not say who paid [1].", False),
        ("However, the document does not mention a date.", False),
        ("The document does not cover flood damage [1].", True),
        ("The provided information does not specify this.", False),
        ("Die Quellen sagen dazu nichts.", False),
        ("The sources do not mention its collapse, which killed 40 people [1].", True),
        ("**The bridge opened in 1999**", True),
        ("After it collapsed in 1999, it was rebuilt as follows:", True),
        ("The reasons are:", False),
        ("The sources are [1] and [2].", False),
        ("The source number for this information is [1].", False),
        ("The sources do not say, but it opened in 1950.", True),
    ],
)
def test_admitting_a_gap_is_no_claim(sentence, is_claim):
    assert bool(claims_in(sentence)) == is_claim


def test_tally():
    claims = [Claim(text="x", verdict=v) for v in ("supported", "unsupported", "contradicted")]
    assert tally(claims) == "1 of 3 claims supported, 1 contradicted"


def test_brackets_in_code_stay_in_what_a_claim_leans_on():
    text = "Read `rows[1]` first [2]. It holds the header [2]."
    assert text_before(text, claims_in(text)[1]) == "Read `rows[1]` first."
