import pytest

from core.engine.citations.claims import claims_in
from core.engine.citations.revise import with_mended_citations

FACT = "Sales rose 4% [1]."


@pytest.mark.parametrize(
    "text",
    [
        "Hi Dana,",
        "Hello! Thanks for your question.",
        "**To:** Board of Directors\n**From:** Dana Roy\nDate: 3 March 2025\nSubject: Q3 results",
        "Best regards,\nDana Roy",
        "I hope this helps.",
        "You may want to ask the auditor.",
        "For the full list, please consult the annual report.",
        "The sources do not give the FY2023 margin [1].",
        "The excerpts don't report a dividend.",
        "The remaining risks are not included in the passages.",
        "**Yes.**",
        "## Unaudited consolidated results",
        "## What was sold in 2023",
        "## Factors that are driving growth",
    ],
)
def test_not_a_claim(text):
    assert [claim.text for claim in claims_in(f"{FACT}\n\n{text}")] == ["Sales rose 4%."]


@pytest.mark.parametrize(
    "text",
    [
        "## Revenue rose 12% in 2023",
        "### Margins Doubled",
        "# Norvane acquired the Derby bakery",
        "From: the Derby plant came most of the growth.",
        "Thanks to new stores, profit grew.",
        "Consider selling, because the firm is insolvent.",
        "We recommend a dividend of $2 a share.",
        "Consult a doctor before use [1].",
        "The sources give no margin, but sales fell.",
        "The sources do not explain the $40 million loss.",
        "The document does not cover flood damage [1].",
    ],
)
def test_a_claim(text):
    _, claim = claims_in(f"{FACT}\n\n{text}")
    assert claim.text == text.lstrip("# ").replace(" [1]", "")


def test_a_yes_that_stands_alone_is_checked():
    assert len(claims_in("Yes.")) == 1


def test_an_admission_loses_its_citation():
    text = f"The sources do not give the margin [1][2]. {FACT}"
    mended, [claim] = with_mended_citations(text, claims_in(text))
    assert mended == f"The sources do not give the margin. {FACT}"
    assert mended[claim.start : claim.end] == FACT
