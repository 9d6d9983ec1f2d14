import pytest

from core.engine.check import Evidence
from core.engine.check.verify import Verifier
from core.engine.citations.claims import claims_in
from core.engine.citations.ledger import Ledger
from core.export.public import public_answer, with_evidence_only
from core.types import Answer
from core.ui.answer.evidence import render_working
from tests.tabular import statement

ACCOUNTS = """Skerrow Ferries (in thousands, except per share)

| | 2025 | 2024 | 2023 |
| --- | --- | --- | --- |
| Revenue: | | | |
| Ticket sales | $11,750 | $9,200 | $9,650 |
| Freight | 4,310 | 4,880 | 3,120 |
| Catering | 940 | 720 | 610 |
| Total revenue | 17,000 | 14,800 | 13,380 |
| Operating income (loss) | 1,530 | (410) | 880 |
| Operating margin | 9.0% | (2.8)% | 6.6% |
| Organic growth in bookings | (0.6)% | 2.1% | 1.4% |
| Earnings per share | $2.15 | $(0.58) | $1.24 |
"""
TYPED = """Fleet costs, in millions

              2025     2024
Fuel          41.5     38.2
Crew wages    27.9     26.4
Berthing       6.3      7.1
"""
CREW = """| Name | Vessel | Home port |
| --- | --- | --- |
| Ada Brandt | Petrel | Skerrow |
| Ivo Marsh | Fulmar | Aldmoor |
"""


ROUTES = """In millions

| | North | South | Total |
| --- | --- | --- | --- |
| Revenue | $1,240 | $865 | $2,105 |
| Goodwill | 640 | 712 | 1,352 |
"""
OPTIONS = """| | Options |
| --- | --- |
| Outstanding at June 30, 2023 | 5,200 |
| Granted | 1,310 |
| Outstanding at June 30, 2024 | 6,510 |
| Granted | 2,470 |
| Outstanding at June 30, 2025 | 8,980 |
"""
SUNDRY = """| | 2025 | 2024 |
| --- | --- | --- |
| Dredging | — | $13.7 |
| Pilotage | 28.7 | 10.9 |
| Net cash used in investing | (69.3) | (7.4) |
"""
QUARTERS = """| | First Quarter | Second Quarter |
| --- | --- | --- |
| Fares | 400 | 452 |
"""
RATES = """| | 2025 % | 2024 % | 2023 % |
| --- | --- | --- | --- |
| Yield | 5.39 | 7.20 | 9.49 |
"""
HALVES = """In millions

| | 13 weeks ended January 28, 2023 | 52 weeks ended January 28, 2023 \
| 52 weeks ended January 29, 2022 |
| --- | --- | --- | --- |
| Interest income | 4.4 | 4.9 | 1.7 |
"""


def judged(check, claim, source=ACCOUNTS):
    return check.judge(claim, [Evidence(source)])


def texts(spans, source=ACCOUNTS):
    return [source[start:end] for _, start, end in spans]


@pytest.mark.parametrize(
    ("claim", "source", "cells"),
    [
        ("Ticket sales came to $11.75 million in FY2025.", ACCOUNTS, ["$11,750"]),
        (
            "2024 brought $720,000 of catering and $4.9 million of freight.",
            ACCOUNTS,
            ["4,880", "720"],
        ),
        ("The company posted an operating loss of $410,000 in 2024.", ACCOUNTS, ["(410)"]),
        ("EPS was $2.15 in 2025.", ACCOUNTS, ["$2.15"]),
        ("Bookings fell 0.6% in 2025.", ACCOUNTS, ["(0.6)%"]),
        ("Crew wages were 26.4 million in 2024.", TYPED, ["26.4"]),
    ],
)
def test_a_figure_opens_its_cell_in_the_text_as_given(check, claim, source, cells):
    found = judged(check, claim, source)
    assert (found.verdict, found.checked_by) == ("supported", "figures")
    assert texts(found.spans, source) == cells


@pytest.mark.parametrize(
    ("claim", "working"),
    [
        ("Ticket sales grew 27.7% in 2025.", "(11,750 − 9,200) ÷ 9,200 = 27.7%"),
        ("Freight was $570,000 lower in 2025 than in 2024.", "4,310 − 4,880 = −570 thousand"),
        (
            "The operating margin rose 2.4 percentage points from 2023 to 2025.",
            "9.0 − 6.6 = 2.4 points",
        ),
        ("Freight made up about 25% of total revenue in 2025.", "4,310 ÷ 17,000 = 25.4%"),
        (
            "Freight and catering together came to $5.25 million in 2025.",
            "4,310 + 940 = 5,250 thousand",
        ),
        ("Catering averaged $830,000 over 2024 and 2025.", "(720 + 940) ÷ 2 = 830 thousand"),
        ("Freight peaked in 2024.", "4,880 ≥ 4,310 ≥ 3,120"),
        ("Side share = (4,310 + 940) ÷ 17,000 = 30.9%.", "(4,310 + 940) ÷ 17,000 = 30.9%"),
    ],
)
def test_a_sum_is_worked_out_again(check, claim, working):
    found = judged(check, claim)
    assert (found.verdict, found.working) == ("supported", working)
    assert found.operands and all(t.strip("$%") in working for t in texts(found.operands))


@pytest.mark.parametrize(
    ("claim", "right"),
    [
        ("Ticket sales were $9.2 million in 2025.", "$11,750 thousand"),
        ("Freight was $940,000 in 2025.", "4,310 thousand"),
        ("Catering was $940 million in 2025.", "940 thousand"),
        ("Operating income was $410,000 in 2024.", "(410) thousand"),
        ("Bookings had organic growth of 0.6% in 2025.", "a fall"),
        ("Ticket sales grew 21.8% in 2025.", "27.7%"),
        ("Freight rose by $570,000 in 2025.", "a fall of 570 thousand"),
        ("Catering more than doubled between 2023 and 2025.", "1.54"),
        ("Ticket sales rose in both 2024 and 2025.", "then $9,200"),
        ("Side share = (4,310 + 940) ÷ 17,000 = 35.9%.", "30.9%"),
        # It is the rise in freight, and so a difference of two cells.
        ("Catering rose by $1.76 million in 2024.", "110 thousand"),
    ],
)
def test_a_wrong_figure_is_refuted_with_the_right_one(check, claim, right):
    found = judged(check, claim)
    assert (found.verdict, found.refuted) == ("contradicted", True) and right in found.note


def test_six_is_a_number_and_not_a_multiple_such_as_6x(check):
    fleet = Evidence("| | 2025 | 2024 |\n| --- | --- | --- |\n| Vessels | 24 | 30 |")
    found = check.judge("There were 24 vessels in 2025, six fewer than in 2024.", [fleet])
    assert (found.verdict, found.working) == ("supported", "24 − 30 = −6")


@pytest.mark.parametrize(
    "claim",
    [
        "Ticket sales were $11.75 million in 2025, thanks to a new island route.",
        "Ticket sales were not $11.75 million in 2025.",
        "Ticket sales were $11.75 million in 2026.",
        "Parking fees were $2.55 million in 2025.",
        "Side share = (4,310 + 955) ÷ 17,000 = 31.0%.",
    ],
)
def test_what_the_cells_do_not_settle_neither_passes_nor_is_refuted(check, claim):
    found = judged(check, claim)
    assert found.verdict != "supported" and not found.refuted


@pytest.mark.parametrize(
    ("true", "false", "source"),
    [
        ("Freight's share of revenue fell 7.6 points in 2025.", ("fell", "rose"), ACCOUNTS),
        ("Freight and catering made up 30.9% of revenue in 2025.", ("2025", "2024"), ACCOUNTS),
        ("Revenue compounded at 12.7% a year from 2023 to 2025.", ("2023", "2024"), ACCOUNTS),
        ("Excluding catering, revenue was $16.06 million in 2025.", ("06", "60"), ACCOUNTS),
        ("The jump in ticket sales in 2025 came to $2.55 million.", ("jump", "drop"), ACCOUNTS),
        ("Freight exceeded catering by $3.37 million in 2025.", ("2025", "2024"), ACCOUNTS),
        (
            "Ticket sales rose from $9.2 million to $11.75 million in 2025.",
            ("9.2", "9.65"),
            ACCOUNTS,
        ),
        ("Freight went down from 33% of revenue in 2024 to 25% in 2025.", ("down", "up"), ACCOUNTS),
        ("Freight fell in 2025 while catering rose.", ("2025", "2024"), ACCOUNTS),
        ("Freight was the second-largest line in 2025.", ("Freight", "Catering"), ACCOUNTS),
        ("Freight exceeded catering in every year.", ("catering", "ticket sales"), ACCOUNTS),
        ("South had the largest goodwill.", ("South", "North"), ROUTES),
        ("The South generated 41% of revenue.", ("South", "North"), ROUTES),
        ("2,470 options were granted in fiscal 2025.", ("2025", "2024"), OPTIONS),
        ("Dredging fell by $13.7 million in 2025.", ("fell", "rose"), SUNDRY),
        ("There was no dredging in 2025.", ("2025", "2024"), SUNDRY),
        ("Investing used $69.3 million in 2025.", ("used", "provided"), SUNDRY),
        ("Fares rose 13% between the first and second quarters.", ("rose", "fell"), QUARTERS),
        ("The yield fell by 181 basis points in 2025.", ("2025", "2024"), RATES),
    ],
)
def test_a_sentence_passes_and_its_false_twin_does_not(check, true, false, source):
    assert judged(check, true, source).verdict == "supported"
    assert judged(check, true.replace(*false), source).verdict != "supported"


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Over 2023 to 2025, the yield ran from 5.39% to 9.49%.", RATES),
        ("Ticket sales dipped in 2024 before recovering in 2025.", ACCOUNTS),
        ("Revenue grew by $3.62 million over the two years to 2025.", ACCOUNTS),
        ("Interest income for fiscal 2023 is $6.0 million.", HALVES),
        # A dash may stand for a figure that is not given.
        ("Dredging was $2.5 million in 2025.", SUNDRY),
        (
            "Interest income was $4.9 million for the year, compared with $1.7 million in "
            "fiscal 2021.",
            HALVES,
        ),
        (
            "For fiscal 2023, the outlook is interest income of $6 million.",
            f"For fiscal 2023, we expect interest income of $6 million.\n\n{HALVES}",
        ),
    ],
)
def test_what_may_be_true_is_not_contradicted(check, claim, source):
    assert judged(check, claim, source).verdict != "contradicted"


def test_the_model_cannot_pass_a_comparison_that_rests_on_cells_alone(check):
    found = judged(check, "Freight was larger than parking.")
    assert (found.verdict, found.checked_by, found.uncertain) == ("unsupported", "figures", True)


def test_in_prose_a_figure_keeps_its_subject_and_its_year(check):
    source = "Fuel cost $41 million in 2025 and $38 million in 2024, while wages were $27 million."
    assert "$41 million" in judged(check, "Fuel cost $38 million in 2025.", source).note
    assert judged(check, "Wages were $41 million.", source).refuted
    assert judged(check, "Fuel cost rose 7.9% in 2025.", source).working == "(41 − 38) ÷ 38 = 7.9%"
    assert judged(check, "In 2024, fuel cost $38 million.", source).verdict == "supported"


def test_a_heading_over_one_year_does_not_part_it_from_the_others(check):
    source = "| | 2025 | Year ended May 31, 2024 | 2023 |\n|-|-|-|-|\n| Fuel | 150 | 120 | 100 |"
    assert judged(check, "Fuel rose 25% in 2025.", source).verdict == "supported"


def test_words_are_not_pooled_across_rows(check):
    found = judged(check, "The home port of Ada Brandt is Aldmoor.", CREW)
    assert found.refuted and texts(found.spans, CREW) == ["Skerrow"]
    assert judged(check, "The home port of Ada Brandt is Skerrow.", CREW).verdict == "supported"


@pytest.fixture
def chained(check):
    text = (
        "The yield was 9.9% [1].\n\n"
        "Ticket sales rose by $351 million in 2025 [1].\n\n"
        "Yield = 351 ÷ 3,540 = 9.9% [1]."
    )
    sources = Ledger(statement()).sources
    claims = Verifier(check, sources).check_all(text, claims_in(text))
    return Answer(status="answered", mode="model", text=text, sources=sources, claims=claims)


def test_a_result_is_carried_from_sentence_to_sentence(chained):
    assert [claim.verdict for claim in chained.claims] == ["supported"] * 3
    assert chained.claims[0].working == "3,891 − 3,540 = 351 million; 351 ÷ 3,540 = 9.9%"


def test_a_link_keeps_a_working_only_with_its_operands(chained):
    shared = with_evidence_only(public_answer(chained))
    claim, passages = shared.claims[1], shared.sources[0].passages
    assert [passages[s.index].text[s.start : s.end] for s in claim.operands] == ["$3,891", "$3,540"]
    assert render_working(claim, 1, shared.sources).count("data-operand=") == 2
    chained.claims[1].operands[0].n = 2
    hidden = public_answer(chained).claims[1]
    assert (hidden.working, hidden.operands) == (None, [])


def test_a_part_under_a_section_is_not_refuted_by_another_tables_row_of_that_name(check):
    source = (
        "Group, in millions\n\n| | 2025 | 2024 |\n| --- | --- | --- |\n| Inventories: | | |\n"
        "| Raw materials | 992 | 1,114 |\n| Finished goods | 1,221 | 1,325 |\n\n"
        "The guarantors alone, in millions\n\n| | 2025 | 2024 |\n| --- | --- | --- |\n"
        "| Inventories | 60 | 71 |\n| Cash | 15 | 12 |\n"
    )
    claim = "In 2025, the inventory lines were $992 million and $1,221 million."
    assert not judged(check, claim, source).refuted
    assert judged(check, "Cash was $992 million in 2025.", source).refuted


def test_a_period_that_the_sentence_does_not_name_refutes_nothing(check):
    claim = "Catering went from $720,000 in 2024 to $940,000 a year later."
    assert not judged(check, claim).refuted


@pytest.mark.parametrize(
    "rest",
    [
        "on total revenue of $17,000,000 in 2025, compared with {} on total revenue of "
        "$13,380,000 in 2023",
        "in 2025 on total revenue of $17,000,000, up from {} on revenue of $13,380,000 in 2023",
        "and catering was $940,000 in 2025, against {} and $610,000 in 2023",
    ],
)
def test_a_compared_figure_measures_what_its_parallel_does(check, rest):
    said = f"Operating income was $1,530,000 {rest}.".format
    assert judged(check, said("$880,000")).verdict == "supported"
    assert judged(check, said("$13,380,000")).verdict != "supported"


@pytest.mark.parametrize("cell", ["555-010-4400", "(555) 010-4400", "16-0555010", "14055"])
@pytest.mark.parametrize("staff", ["full- and part-time employees", "officers and ratings"])
def test_a_number_on_a_cover_page_refutes_nothing(check, cell, staff):
    cover = f"| | | |\n| --- | --- | --- |\n| (Address) | | (Zip Code) |\n| | {cell} | |\n"
    found = check.judge(f"Skerrow has 5,750 {staff} in 4 ports.", [Evidence(cover, "Skerrow")])
    assert found.checked_by != "figures"


RETAIL = """In millions

| | January 28, 2023 | January 29, 2022 | January 30, 2021 |
| --- | --- | --- | --- |
| Operating income | 1,480 | 2,960 | 2,210 |
"""


@pytest.mark.parametrize(
    ("calendar", "passing"),
    [
        ("", []),
        ("As of January 28, 2023, we expect fiscal 2023 to be hard.", []),
        ("Fiscal 2023 and fiscal 2022 ended on January 28, 2023 and January 29, 2022.", [2022]),
        ("This covers the year ended January 28, 2023 (“fiscal 2022”).", [2021]),
        (
            "In millions\n\n| | 2023 | 2022 |\n| --- | --- | --- |\n"
            "| Operating income | 1,480 | 2,960 |",
            [2022],
        ),
    ],
)
def test_a_year_that_ends_in_january_has_the_number_its_document_gives(check, calendar, passing):
    said = "Operating income for fiscal {} came to $2,960 million.".format
    source = f"{RETAIL}\n{calendar}"
    found = {year: judged(check, said(year), source) for year in (2021, 2022, 2023)}
    assert [year for year, each in found.items() if each.verdict == "supported"] == passing
    assert passing or all(each.uncertain and each.spans for each in found.values())
    dated = "Operating income was $2,960 million in the year ended January 29, 2022."
    assert judged(check, dated, source).verdict == "supported"
