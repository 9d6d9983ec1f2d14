import pytest

from core.documents import split_passages
from core.documents.document import Document, Outline
from core.documents.readers import File, read_here
from core.documents.surroundings import with_surroundings
from core.text.scales import scale_of, statement_in, unit_of
from core.types import Table, TableRow


@pytest.mark.parametrize(
    ("text", "unit", "currency"),
    [
        ("(In millions, except per share data)", "millions", ""),
        ("(Dollars in thousands)", "thousands", "$"),
        ("(MILLIONS OF DOLLARS)", "millions", "$"),
        ("Sales were as follows ($ in billions):", "billions", "$"),
        ("Figures are in thousands of pounds.", "thousands", "£"),
        ("All amounts in EUR million", "millions", "EUR"),
        ("£m", "millions", "£"),
        ("£'000", "thousands", "£"),
        ("(US$000)", "thousands", "US$"),
        ("in Mio. €", "millions", "€"),
        ("TEUR", "thousands", "EUR"),
        ("(₹ in crore)", "crores", "₹"),
        ("单位：百万元", "millions", ""),
        ("(Shares in thousands, dollars in millions)", "millions", "$"),
        ("(in CHF)", None, "CHF"),
    ],
)
def test_statements(text, unit, currency):
    scale = scale_of(statement_in(text))
    assert (scale.unit, scale.currency) == (unit, currency)


@pytest.mark.parametrize(
    "text",
    [
        "Sales rose to $5 million.",
        "Notes due 2030 ($500 million)",
        "Our bread is sold in thousands of shops.",
        "Millions watched the launch.",
        "The losses ran in millions, they said.",
        "It cost $4,000 (€3,000).",
        "The values are in the thousands.",
    ],
)
def test_other_uses_of_the_words_state_nothing(text):
    assert statement_in(text) is None


@pytest.mark.parametrize(
    ("statement", "label", "column", "cell", "unit"),
    [
        ("In millions", "Sales", "2025", "$(1,204.5)", "millions"),
        ("In millions", "4.5% notes", "2025", "500", "millions"),
        ("In millions", "Dividends ($1.20 per share)", "2025", "(310)", "millions"),
        ("In millions", "Common stock, $0.01 par value per share", "2025", "9", "millions"),
        ("In millions", "Shares used in earnings per share", "2025", "480", "millions"),
        ("In millions", "Sales", "2025", "12%", None),
        ("In millions", "Sales", "% change", "12", None),
        ("In millions", "Notes", "Due", "2031", None),
        ("In millions", "Diluted earnings per common share", "2025", "$6.15", None),
        ("In millions", "Staff (thousands)", "2025", "14", "thousands"),
        ("In millions", "Options", "Granted^(a)", "14", "thousands"),
        ("In thousands, except share data", "Shares outstanding", "2025", "90,100", None),
        ("In millions, except shares in thousands", "Shares issued", "2025", "90", "thousands"),
        ("Dollars in millions", "Shares issued", "2025", "90", None),
    ],
)
def test_the_unit_of_a_cell(statement, label, column, cell, unit):
    table = Table(("", column), notes=("(a) In thousands.",))
    assert unit_of(scale_of(statement), table, TableRow((label, cell)), 1) == unit


def table(name, sign="$"):
    return f"| Item | 2025 | 2024 |\n|-|-|-|\n| {name} | {sign}12 | {sign}10 |\n| Rest | 5 | 4 |"


def scales_by_row(*parts):
    document = read_here(File("\n\n".join(parts).encode(), "a.md"))
    return {
        each.rows[0].cells[0]: passage.scale and passage.scale.unit
        for passage in split_passages(document, 1200, 0)
        for each in passage.tables
    }


def test_a_statement_above_a_table_governs_it_and_not_the_next():
    assert scales_by_row(
        "Sales were as follows (in millions):",
        table("Sales"),
        "We also opened shops in several towns, and the counts were these:",
        table("Shops", ""),
    ) == {"Sales": "millions", "Shops": None}


def test_a_statement_under_a_heading_governs_its_section():
    assert scales_by_row(
        *("# Accounts", "(In thousands)", "These accounts were audited.", "So were the last."),
        *("## Sales", "Sales grew.", table("Sales")),
        *("## Debt", "Debt was as follows (in millions):", table("Debt")),
        *("## Tax", "Tax fell.", table("Tax")),
        *("# Price list", table("Prices")),
    ) == {"Sales": "thousands", "Debt": "millions", "Tax": "thousands", "Prices": None}


def test_a_statement_pages_earlier_is_carried_with_its_page_until_it_lapses():
    outline = Outline()
    outline.prose("Unless noted, tabular dollars are in millions. We round them.", 3)
    for page, sign in ((7, "$"), (8, ""), (15, "$"), (40, "$")):
        outline.prose("Here is some other matter, told at length.", page)
        outline.table([["Sales", f"{sign}12"]], ["", "2025"], page)
    passages = split_passages(Document(blocks=with_surroundings(outline.blocks)), 1200, 0)
    stated = {each.page: each.scale and each.scale.page for each in passages if each.tables}
    assert stated == {7: 3, 8: None, 15: 3, 40: None}
    assert not any(each.scale for each in passages if not each.tables)


def test_every_part_of_a_long_table_carries_its_scale_caption_and_notes():
    body = "".join(f"\n| Field {number} | {number}.5 | 2 |" for number in range(60))
    text = (
        f"Table 2: Yields (in thousands of euros)\n\n{table('Oats', '')}{body}\n\nSource: The mill."
    )
    passages = split_passages(read_here(File(text.encode(), "a.md")), 300, 0)
    tables = [each for passage in passages for each in passage.tables]
    assert len(tables) > 5
    assert {(each.scale.unit, each.scale.currency) for each in passages} == {("thousands", "€")}
    assert {(each.caption[:15], each.notes) for each in tables} == {
        ("Table 2: Yields", ("Source: The mill.",))
    }
    assert [row.number for each in tables for row in each.rows] == list(range(62))
