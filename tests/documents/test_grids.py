"""Grids as people lay them out. In these, "<" is merged into its left, and "*" starts bold."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.documents.document import Outline
from core.documents.readers.tables import Bold, add_sheet, add_table, stretches
from core.documents.readers.text import from_text
from core.documents.readers.workbook import formatted


def cell(text):
    return None if text == "<" else Bold(text[1:]) if text.startswith("*") else text


def blocks(text, add=add_sheet, **options):
    outline = Outline()
    add(outline, [list(map(cell, line.split("|"))) for line in text.split("/")], **options)
    return outline.blocks


def texts(text, add=add_sheet):
    return [block.text for block in blocks(text, add)]


@pytest.mark.parametrize("add", [add_sheet, add_table])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("|2025||2024|/|Sales|Cost|Sales|Cost", "2025 Sales|2025 Cost|2024 Sales|2024 Cost"),
        ("||2025||2024/Area|Sales|Cost|Sales|Cost", "2025 Sales|2025 Cost|2024 Sales|2024 Cost"),
        ("||H1|||H2|/|a|b|c|a|b|c", "H1 a|H1 b|H1 c|H2 a|H2 b|H2 c"),
        ("|||Year 2025/|Sales|Cost|Tax", "Year 2025 Sales|Year 2025 Cost|Year 2025 Tax"),
        ("||June 30,|/|2025|2024|Change", "June 30, 2025|June 30, 2024|Change"),
        ("|Fiscal|</|2025|2024/|£m|£m", "Fiscal 2025 £m|Fiscal 2024 £m"),
        ("|F25|F24|/|53 weeks|52 weeks|Change", "F25 53 weeks|F24 52 weeks|Change"),
        ("|Balance at end of|/|year|Added", "Balance at end of year|Added"),
        ("Product|Price|</Code|Day|Night", "Price Day|Price Night"),
        ("*Item|*Unit|*Total/*name|*Price|*Cost", "Unit Price|Total Cost"),
        ("Copies|100|250|500", "100|250|500"),
        ("Kg|0.5|1|2|5", "0.5|1|2|5"),
        ("*Bore|*13|*17", "13|17"),
        ("|2025|2024/|(in millions)|", "2025|2024"),
        ("|Shares|Average price/|(in thousands)|", "Shares (in thousands)|Average price"),
    ],
)
def test_columns_are_named_as_printed(add, header, names):
    figures = "|".join(["71", "43", "29", "87", "16", "58"][: names.count("|") + 1])
    last = blocks(f"{header}/Tea|{figures}/Cocoa|{figures}", add)[-1]
    assert "|".join(last.table.columns[1:]) == names
    assert last.table.columns[0] in (
        "",
        "Area",
        "Product Code",
        "Item name",
        "Copies",
        "Kg",
        "Bore",
    )


@pytest.mark.parametrize(
    ("grid", "last"),
    [
        ("Ash|10|20|30/Elm|15|25|40/Oak|5|10|20", "Oak | 5 | 10 | 20"),
        ("Name|Score/Ann|absent/Bo|5/Cy|6", "Name: Cy | Score: 6"),
        (
            "Who|Team|A|B/Ann|Red|off|off/Al|Red|ill|away/Bo|Red|5|3",
            "Who: Bo | Team: Red | A: 5 | B: 3",
        ),
        ("Area|Contact|</Hall|Ann|Desk/Loft|Bo|Shed", "Area: Loft | Contact: Bo | Contact: Shed"),
        (
            "Class|<|When|</Age|Name|Day|Hour/Any|Eels|Mon|Noon",
            "Class Age: Any | Class Name: Eels | When Day: Mon | When Hour: Noon",
        ),
        ("Item|Currency|Sum/Tea|$|5/Bun|€|6", "Item: Bun | Currency: € | Sum: 6"),
        ("Name|City|Age/Ann|Rye|3/Bo|Hove|5/Cy|Rye|6/|Deal|4", "City: Deal | Age: 4"),
        (
            "Name|Age||Note|By/Ann|3||late|Bo/Bo|4/Cy|5/Di|6||ill|Al",
            "Name: Di | Age: 6 | Note: ill | By: Al",
        ),
        (
            "|Day|<|Night|</Ann|Yes|No|No|Yes/Bo|No|Yes|No|No/Cy|Yes|Yes|No|No",
            "Cy | Day: Yes | Day: Yes | Night: No | Night: No",
        ),
    ],
    ids=["no names", "word", "words", "merged", "groups", "currency", "missing", "spacer", "ticks"],
)
def test_a_look_alike_is_not_mistaken(grid, last):
    assert texts(grid)[-1] == last


@pytest.mark.parametrize(
    "details",
    [
        "Client|Acme/Date|2026-03-02",
        "Invoice no|7731|Date|2026-03-02/Customer|Acme|Terms|30 days",
        "Vessel|Kittiwake|Skipper|Ann Roe/Port|Rye|Tonnage|140",
        "Vessel|Kittiwake|Skipper|Ann Roe/Port|Rye|Agent|Bo Lee/",
        "*Vessel|Kittiwake|*Skipper|Ann Roe",
        "Vessel|Kittiwake/Tonnage|140/Licensed|yes/",
    ],
)
def test_details_above_a_table_name_no_column(details):
    found = blocks(f"{details}/Species|Grade|Boxes|Kg/Cod|A|3|45/Ling|B|2|19")
    assert [block.kind for block in found[:-2]] == ["prose"] * len(details.strip("/").split("/"))
    assert found[-1].text == "Species: Ling | Grade: B | Boxes: 2 | Kg: 19"


def test_tables_side_by_side_are_read_one_after_another():
    assert texts(
        "In|Got||Out|Paid||Bank|Held/Bar|7||Gas|8||Main|3/Tea|5||Ink|9///All|12||All|17"
    ) == [
        *("In: Bar | Got: 7", "In: Tea | Got: 5", "In: All | Got: 12"),
        *("Out: Gas | Paid: 8", "Out: Ink | Paid: 9", "Out: All | Paid: 17"),
        "Bank: Main | Held: 3",
    ]


def test_tables_side_by_side_with_no_gap_keep_their_own_titles():
    assert texts("North||South|/Town|Sold|Town|Sold/Ayr|10|Rye|20/Oban|11|Deal|21") == [
        *("North", "Town: Ayr | Sold: 10", "Town: Oban | Sold: 11"),
        *("South", "Town: Rye | Sold: 20", "Town: Deal | Sold: 21"),
    ]


def test_sizes_in_uneven_steps_name_columns_of_prices():
    last = texts("Bore|15|22|28/Copper|3.1|4.9|7.2/Steel|2.2|3.4|5.5")[-1]
    assert last == "Bore: Steel | 15: 2.2 | 22: 3.4 | 28: 5.5"


def test_a_typed_table_ends_where_new_periods_head_another():
    text = "Route\t\tAdult\tChild\nIsland\t\t4.50\t2.00\nLong head\t6.00\t3.00\n\n"
    text += "Item    2025    2026\nRope      12      14\nPaint              9"
    found = from_text(text).blocks
    assert found[0].text == "Route: Island | Adult: 4.50 | Child: 2.00"
    assert found[-1].text == "Item: Paint | 2026: 9"


def test_a_pivot_tables_groups_reach_their_rows():
    found = blocks(
        "Area|Town|Shop|Sold/N|Rye|A|1/||B|2/|Deal|A|3/||B|4/N Total|||10/S|Hove|A|5/||B|6"
    )
    assert ["".join(block.cells[:3]) for block in found] == [
        *("NRyeA", "NRyeB", "NDealA", "NDealB", "N Total", "SHoveA", "SHoveB"),
    ]


def test_a_filings_table_keeps_its_signs_sections_scale_and_header():
    found = blocks(
        "(in millions)||Year ended June 30,|<|<|<|<|</||2025|<||2024|<|/Revenue:/"
        "Product||$|1,204||$|(56|)/Service||300|<|||12|%/Total revenue||$|1,504||$|—|/"
        "Tax||7|<||8|<|/(1) Restated.",
        add_table,
    )
    assert [(block.cells or block.text, block.section) for block in found] == [
        ("(in millions)", ""),
        ("Revenue:", "Revenue:"),
        (("Product", "$1,204", "$(56)"), "Revenue:"),
        (("Service", "300", "12%"), "Revenue:"),
        (("Total revenue", "$1,504", "$—"), "Revenue:"),
        (("Tax", "7", "8"), ""),
        ("(1) Restated.", ""),
    ]
    assert found[2].table.header == (("", "Year ended June 30,", None), ("", "2025", "2024"))


@pytest.mark.parametrize(
    "grid", ["Weight|2 kg/Colour|Red/Origin|Peru", "Hue|Red/Mass|2 kg/Origin|Peru"]
)
def test_labels_beside_their_values_name_no_column(grid):
    assert texts(grid, add_table)[-1] == "Origin | Peru"


def test_a_record_with_no_values_is_no_section():
    found = blocks("Country|2019|2020/Aland/Belgium|1|2/Corsica/Denmark|3|4")
    assert {block.section for block in found} == {""}


def test_a_new_period_inside_a_table_renames_the_rows_below_it():
    assert texts("|At June 2025|/|Cost|Value/Bonds|1|2/|At June 2024|/Bonds|3|4", add_table) == [
        "Bonds | At June 2025 Cost: 1 | At June 2025 Value: 2",
        "Bonds | At June 2024 Cost: 3 | At June 2024 Value: 4",
    ]


def test_public_financial_tables_get_a_name_for_their_figures(shared):
    named = []
    for line in (shared / "data/tables/tatqa/corpus.jsonl").read_text("utf-8").splitlines():
        rows = re.findall(r"(?m)^\|(?! ?---)(.*)\|$", json.loads(line)["text"])
        add_table(outline := Outline(), [list(map(str.strip, row.split("|"))) for row in rows])
        names = [block.table.columns[1:] for block in outline.blocks if block.table][-1]
        named.append(all(names) and len(set(names)) == len(names) > 0)
    assert sum(named) >= 142


CELLS = st.sampled_from(
    [
        "",
        "",
        "",
        None,
        "$",
        "%",
        ")",
        "—",
        "Total",
        "2024",
        "2025",
        "(in millions)",
        "Date:",
        "#",
        *("word", "word", "figure", "figure", "figure", "bold"),
    ]
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.lists(CELLS, max_size=7), max_size=9), st.sampled_from([add_sheet, add_table]))
def test_no_cell_vanishes_and_no_figure_changes_row(grid, add):
    def made(kind, mark):
        return {"word": f"w{mark}", "bold": Bold(f"b{mark}"), "figure": f"7{mark}"}.get(kind, kind)

    rows = [[made(kind, f"{y}{x}3") for x, kind in enumerate(row)] for y, row in enumerate(grid)]
    add(outline := Outline(), rows)
    said = [block.text for block in outline.blocks]
    said += [name for block in outline.blocks if block.table for name in block.table.columns]
    for value in (value for row in rows for value in row if value and value.endswith("3")):
        assert any(value in text for text in said)
    for block in outline.blocks:
        if not (block.table and block.table.columns == () and len(block.cells) > 1):
            continue
        assert len({mark[1] for mark in re.findall(r"7\d\d3", " ".join(block.cells))}) < 2


@pytest.mark.parametrize(
    "text",
    [
        "\tPeak\tOff-peak\nAdult\t\t£6\t£4\nSmall child\t£3\t\t£2",
        "              Peak   Off-peak\n-----------------------------\n"
        "Adult           £6         £4\nSmall child   £  3         £2",
        "\tPeak\tOff-peak\n\nAdult\t\t£4\nSmall child\t£3\t£2",
        "              Peak   Off-peak\nAdult ......    £6\nSmall child     £3         £2",
    ],
)
def test_lines_that_are_lined_up_make_a_table(text):
    before, table, after = stretches(["Our charges follow.", *text.split("\n"), "Pay at the door."])
    add_table(outline := Outline(), table.rows, None, table.has_names)
    assert outline.blocks[-1].text == "Small child | Peak: £3 | Off-peak: £2"
    assert not before.rows and not after.rows


@pytest.mark.parametrize(
    "text",
    [
        "1.\tPay 40 pounds.\n2.\tShut the gate.\n3.\t12\n4.\tLeave.",
        "To:\tAnn\nFrom:\tBo\nDate:\t2026-01-02\nRef:\t12",
        "It rained.  We left.  So did he.\nIt was late.  All slept.  Good.\nA day.  Two.  Ten.",
    ],
)
def test_tabs_and_double_spaces_in_prose_make_none(text):
    assert not any(stretch.rows for stretch in stretches(text.split("\n")))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.lists(st.sampled_from(["ab", "12", "$", " ", "  ", "\t", "...."])).map("".join)))
def test_lining_up_loses_no_line_and_no_word(lines):
    found = list(stretches(lines))
    assert [line for stretch in found for line in stretch.lines] == lines
    for stretch in (stretch for stretch in found if stretch.rows):
        cells = " ".join(cell or "" for row in stretch.rows for cell in row)
        assert re.findall("ab|12", cells) == re.findall("ab|12", " ".join(stretch.lines))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (1840, "[$CHF] #,##0", "CHF 1840"),
        (19500, "#,##0\\ [$SEK]", "19500 SEK"),
        (5.5, '#,##0.00\\ "€"', "5.5 €"),
        (5, '"R$"\\ #,##0', "R$ 5"),
        (-81, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$(81)"),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$0"),
        (-81, "#,##0;[Red]#,##0", "-81"),
        (-81, "#,##0;#,##0-", "-81"),
        (-81, "[$£-809]#,##0", "-£81"),
        (-0.125, "0.0%;(0.0%)", "(12.5%)"),
        (12, '0"%"', "12%"),
        (1234567, "#,##0,", "1234.567"),
        (2500000, '£0.0,,"m"', "£2.5m"),
        (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5K"),
        (510, "00000", "00510"),
        (42, '"INV-"0000', "INV-0042"),
        (5551234, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-1234"),
        (2125551234, "\\(000\\)\\ 000\\-0000", "(212) 555-1234"),
        (1, '"Yes";;"No"', "Yes"),
        (7, ";;;", "7"),
        (7, '0"kg"', "7 kg"),
        (0.75, "# ?/?", "0.75"),
        (12000, "0.00E+00", "12000"),
        (0.5, "#.00", "0.5"),
    ],
)
def test_a_number_keeps_what_its_format_says(value, number_format, text):
    assert formatted(value, number_format) == text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(-999, 999), st.text('0#?.,;"\\[]$<=_*E+/ ', max_size=12))
def test_any_format_writes_something(value, number_format):
    assert formatted(value, number_format)
