import pytest

from core.documents import Document, split_passages
from core.documents.document import Outline
from core.engine.check.verify import Verifier
from core.engine.citations.claims import claims_in
from core.engine.citations.ledger import Ledger
from core.retrieval.terms import terms
from core.text.figures import find_figures, rounds, same
from core.types import Hit
from tests.tabular import statement


def checked(check, text, hits):
    sources = Ledger(hits).sources
    claim = Verifier(check, sources).check(text, claims_in(text)[0])
    return claim, [sources[0].passages[span.index].text[: span.end] for span in claim.spans]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("Ticket sales were $3,891 million in 2025.", "Year 2025: $3,891"),
        ("Ticket sales were about $3.5 billion in 2024.", "Year 2024: $3,540"),
        ("Harbour dues were $77 million in 2024.", "Year 2024: 77"),
        ("Fuel hedges were $(4.6) million in 2025.", "Year 2025: (4.6)"),
        ("Fuel hedges were 412 million in 2024.", "Year 2024: 412"),
    ],
)
def test_a_figure_in_its_scale_is_supported_by_its_cell(check, text, cell):
    claim, [up_to_the_span] = checked(check, text, statement())
    assert claim.verdict == "supported" and up_to_the_span.rstrip("¹").endswith(cell)
    assert claim.spans[0].end - claim.spans[0].start < 7 and cell in claim.evidence


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Ticket sales were $3,891 billion in 2025.", "says $3,891 million, not"),
        ("Fuel hedges were $4.6 million in 2025.", "says (4.6) million, not"),
        ("Diluted earnings per share were $2.15 million in 2025.", "$2.15 million"),
        ("Fuel hedges were 4,121 million in 2024.", "4,121 million"),
        ("Ticket sales were $77 million in 2025.", "$3,891 million for “Ticket sales”"),
        ("In 2025, ticket sales were $3,540 million.", "$3,891 million for “Ticket sales”"),
        ("Ticket sales were $3.9 billion in 2024 and $3.5 billion in 2025.", "under “Year 202"),
    ],
)
def test_another_scale_sign_row_or_year_is_flagged(check, text, note):
    claim, _ = checked(check, text, statement())
    assert claim.verdict != "supported" and note in claim.note


@pytest.mark.parametrize(
    ("text", "ended"),
    [
        ("In 2025, ticket sales were up from $3,540 million.", "Year"),
        ("In 2025, ticket sales were $3,891 million, up on $3,540 million.", "Year"),
        ("Ticket sales were $3,540 million in 2024 and $3,891 million in 2025.", "Year"),
        ("Ticket sales easily covered port fees of $77 million in 2025.", "Year"),
        ("Ticket sales were $3,891 million in fiscal 2024.", "February 1,"),
    ],
)
def test_a_cell_that_may_be_rightly_meant_is_not_flagged(check, text, ended):
    claim, _ = checked(check, text, statement(ended=ended))
    assert claim.spans and not claim.refuted


@pytest.mark.parametrize(
    ("source", "wrong"),
    [("10⁶", "106"), ("412¹", "4121"), ("−4.6", "4.6"), ("(4.6)", "4.6"), ("40 µg", "40 g")],
)
def test_a_changed_figure_is_no_repeat(check, source, wrong):
    said = "The reading in the north pond was {} at noon.".format
    assert checked(check, said(wrong), [Hit(text=said(source), name="a")])[0].verdict != "supported"
    assert set(terms(source)) != set(terms(wrong))


@pytest.mark.parametrize(
    ("column", "cell", "right", "wrong"),
    [
        ("Dose", "40 µg", "40 mcg", "40 g"),
        ("Dose (µg)", "40", "0.04 mg", "40 g"),
        ("Dose", "10⁶", "one million", "106"),
    ],
)
def test_a_cell_keeps_its_unit_and_its_power(check, column, cell, right, wrong):
    outline = Outline()
    outline.table([["Alphazine", cell], ["Betamol", "7"]], ["Drug", column])
    passages = split_passages(Document(blocks=outline.blocks), 1000, 0)
    hits = [Hit(**dict(passage), name="trial") for passage in passages]
    said = "The dose of Alphazine is {}.".format
    assert checked(check, said(right), hits)[0].verdict == "supported"
    assert checked(check, said(wrong), hits)[0].verdict != "supported"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("10⁶", 1e6),
        ("10^6", 1e6),
        ("2.5 × 10⁻³", 0.0025),
        ("412¹", 412),
        ("5 million²", 5e6),
        ("$(1,577) million", -1577e6),
        ("($12)", -12),
        ("−$4.6", -4.6),
        ("(4.6)%", -4.6),
        ("steady (4.6%)", 4.6),
        ("(2020)", 2020),
        ("3 m²", 3),
    ],
)
def test_raised_digits_and_signs(text, value):
    assert [each.value for each in find_figures(f"It was {text} then.")] == [pytest.approx(value)]


def test_words_may_carry_the_sign():
    [given] = find_figures("(4.6%)")
    for text, agrees in (("Sales fell 4.6%", True), ("Costs fell, yet sales grew 4.6%", False)):
        [claimed] = find_figures(text)
        assert (same(claimed, given) or rounds(claimed, given)) == agrees


def test_a_mark_does_not_hide_its_word_from_search():
    assert terms("Revenue¹ 412² m²") == terms("revenue 412 m2")
