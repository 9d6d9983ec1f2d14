"""Tables are typed here as they look, and drawn into a PDF one letter to a place."""

import re
from collections import Counter
from textwrap import dedent

import pypdfium2 as pdfium
from hypothesis import given, settings
from hypothesis import strategies as st

from core.documents import split_passages
from core.documents.readers import File, read_here
from core.evals.bench.reading import outcomes_of
from core.evals.datasets import rows_of
from tests.documents.making import saved

LETTER = 4.2


def stream_of(page):
    """A run of = is a rule under the line above, and a line that ends in ! is bold."""
    stream, y = [], 680
    for line in dedent(page).strip("\n").split("\n"):
        if set(line) - {" "} == {"="}:
            for rule in re.finditer("=+", line):
                stream.append(
                    f"{40 + LETTER * rule.start()} {y + 9} {LETTER * len(rule[0])} .5 re f"
                )
            continue
        font = "B" if line.endswith("!") else "F"
        for run in re.finditer(r"\S+(?: \S+)*", line.removesuffix("!")):
            text = run[0].replace("(", r"\(").replace(")", r"\)")
            x = 40 + LETTER * run.start()
            stream.append(f"BT /{font} 10 Tf 70 Tz {x} {y} Td ({text}) Tj ET")
        y -= 12
    return " ".join(stream)


def pdf_of(*pages):
    font = "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/Courier"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for stream in map(stream_of, pages):
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]"
            f"/Resources<</Font<</F{font}>>/B{font}-Bold>>>>>>/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("cp1252")


def printed(*pages):
    return read_here(File(pdf_of(*pages), "a.pdf"))


def rows(*pages):
    return [block.text for block in printed(*pages).blocks if block.table]


def test_a_statement_keeps_its_header_sections_signs_and_scale():
    document = printed("""
        Cash flows of the mill!

                                           Year ended June 30,
        (In thousands)                       2025         2024
        Operating activities:
           Net income                   $   3,418    $   2,905
           Purchases of grindstones, net of
              grants                         (487)           —
        Margin                               12.5 %        9.1 %
        (1) Unaudited.
    """)
    [passage] = split_passages(document, 1200, 0)
    [table] = passage.tables
    assert table.columns == ("", "Year ended June 30, 2025", "Year ended June 30, 2024")
    assert table.header == (("", "Year ended June 30,", None), ("", "2025", "2024"))
    assert [(row.cells, row.section) for row in table.rows] == [
        (("Operating activities:",), "Operating activities:"),
        (("Net income", "$3,418", "$2,905"), "Operating activities:"),
        (("Purchases of grindstones, net of grants", "(487)", "—"), "Operating activities:"),
        (("Margin", "12.5%", "9.1%"), ""),
    ]
    assert (table.caption, table.notes) == ("Cash flows of the mill", ("(1) Unaudited.",))
    assert (passage.scale.unit, passage.scale.currency, passage.scale.page) == ("thousands", "$", 1)


def test_a_rule_says_what_a_name_spans():
    assert rows("""
                                 Hives
                    ==============================
                     Full      Empty        Broken       Jars
        Hill           12          3             1        410
        Dale            9                        2        255
    """)[1] == ("Dale | Hives Full: 9 | Hives Broken: 2 | Jars: 255")


def test_repeated_names_say_what_a_name_spans():
    assert rows("""
                    2025                        2024
                    Sold     Kept     Lost      Sold     Kept     Lost
        Ewes           1        2        3         4        5        6
        Rams           7        8        9        10       11       12
    """)[0] == (
        "Ewes | 2025 Sold: 1 | 2025 Kept: 2 | 2025 Lost: 3"
        " | 2024 Sold: 4 | 2024 Kept: 5 | 2024 Lost: 6"
    )


def test_a_share_with_no_name_goes_with_its_amount():
    assert rows("""
                     2025                  2024
        Flour       1,200     60.0%       1,000     50.0%
        Bran          800     40.0        1,000     50.0
    """)[1] == ("Bran | 2025: 800 | 2025 %: 40.0 | 2024: 1,000 | 2024 %: 50.0")


def test_two_tables_with_no_gap_keep_their_own_names():
    assert rows("""
                     2025       2024
        Oats           10         20
        Rye            30         40
                    North      South
        Oats           50         60
    """)[1:] == ["Rye | 2025: 30 | 2024: 40", "Oats | North: 50 | South: 60"]


def test_a_new_period_replaces_the_old_over_the_same_columns():
    assert rows("""
                            First half
                        North        South
        Oats               10           20
                           Second half
        Oats               30           40
    """)[1] == ("Oats | Second half North: 30 | Second half South: 40")


def test_a_centred_section_does_not_part_a_table_from_its_header():
    assert rows("""
                                                         2025       2024
                                ASSETS
        Cash                                               10         20
                             LIABILITIES
        Loans                                              30         40
    """) == ["ASSETS", "Cash | 2025: 10 | 2024: 20", "LIABILITIES", "Loans | 2025: 30 | 2024: 40"]


FIRST_PAGE = """
    Field        Sheep      Goats!
    Long acre       10          2
    Top piece       14          5
"""


def test_a_table_runs_on_to_the_next_page():
    document = printed(FIRST_PAGE, "Mill leat       21          7\nPound            3          1")
    last = split_passages(document, 1200, 0)[-1]
    assert (last.page, last.text.split("\n")[0]) == (2, "Field: Mill leat | Sheep: 21 | Goats: 7")
    assert (last.tables[0].number, last.tables[0].total_rows) == (1, 4)


def test_a_table_that_text_introduces_takes_no_earlier_names():
    second = """
        The vet charged these sums for her visits:

        Mill leat       21          7
        Pound            3          1
    """
    assert rows(FIRST_PAGE, second)[2:] == ["Mill leat | 21 | 7", "Pound | 3 | 1"]


def test_names_that_do_not_fit_are_kept_as_printed():
    assert rows("""
                    Old    New      Tax
        Oats        100,000,000       5
        Rye         200,000,000       6
    """) == ["Old | New | Tax", "Oats | 100,000,000 | 5", "Rye | 200,000,000 | 6"]


def test_a_list_set_in_two_halves_is_one_table():
    assert rows("""
        Port      Boats         Port      Boats!
        Aird          4         Cove         11
        Brae          7         Dunn          2
    """) == [
        f"Port: {port} | Boats: {boats}"
        for port, boats in [("Aird", 4), ("Brae", 7), ("Cove", 11), ("Dunn", 2)]
    ]


def test_dots_that_lead_to_a_figure_are_a_gap():
    assert rows("""
                                2025       2024
        Rent . . . . . . . .     900        850
        Rates...............     120        115
    """) == ["Rent | 2025: 900 | 2024: 850", "Rates | 2025: 120 | 2024: 115"]


def test_numbered_clauses_and_bullets_are_no_table():
    assert not rows("""
        Section 1.1     The tenant keeps the gate shut.
        Section 1.2     The rent is due in May.

        •     Mend the wall.
        •     Clear the ditch.
    """)


FIGURES = st.integers(-99_999, 99_999).map(lambda n: f"({-n:,})" if n < 0 else f"{n:,}")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([["Spring", "Autumn"], ["2025", "2024", "2023"]]),
    st.sampled_from([["In", "Out"], ["Sales", "Costs", "Tax"]]),
    st.sampled_from("<^>"),
    st.integers(12, 16),
    st.data(),
)
def test_any_figure_is_read_under_its_names(groups, leaves, align, width, data):
    names = [f"{group} {leaf}" for group in groups for leaf in leaves]
    cells = st.lists(FIGURES, min_size=len(names), max_size=len(names))
    blanked = st.lists(FIGURES | st.just(""), min_size=len(names), max_size=len(names)).filter(any)
    body = {"Barley": data.draw(cells), "Winter wheat": data.draw(blanked), "Rye": data.draw(cells)}
    page = [
        " " * 16 + "".join(f"    {group:{align}{width * len(leaves) - 4}}" for group in groups),
        " " * 16 + "".join(f"{leaf:>{width}}" for leaf in leaves) * len(groups),
        *(f"{label:16}" + "".join(f"{c:>{width}}" for c in row) for label, row in body.items()),
    ]
    assert rows("\n".join(page)) == [
        " | ".join([label, *(f"{n}: {c}" for n, c in zip(names, row, strict=True) if c)])
        for label, row in body.items()
    ]


def test_the_cells_of_real_filings(shared):
    """Only the labelled pages are read, so a scale stated on an earlier one is not seen."""
    folder, outcomes = shared / "data/filings", Counter()
    cells = rows_of(folder, "cells")
    for name, page in sorted({(cell["document"], cell["page"]) for cell in cells}):
        alone = pdfium.PdfDocument.new()
        alone.import_pages(pdfium.PdfDocument(folder / "library" / name), [page - 1])
        passages = split_passages(read_here(File(saved(alone), name)), 1200, 100)
        for cell in cells:
            if (cell["document"], cell["page"]) == (name, page):
                outcomes.update(outcomes_of(cell | {"page": 1}, passages))
    assert min(outcomes["cells_right"], outcomes["scales_right"]) >= 0.9 * len(cells)
    assert max(outcomes["cells_wrong"], outcomes["scales_wrong"]) <= 0.02 * len(cells)


def test_a_date_in_the_corner_does_not_label_the_rows_of_a_later_period():
    page = """
        June 30, 2026        Gross       Net!
        Swaps                  146       108
        Options                 12         9
        July 1, 2025
        Swaps                   78        51
        Options                  7         5
    """
    found = [(b.section, b.text) for b in printed(page).blocks if b.text.startswith("Swaps")]
    assert found == [
        ("June 30, 2026", "Swaps | Gross: 146 | Net: 108"),
        ("July 1, 2025", "Swaps | Gross: 78 | Net: 51"),
    ]


def test_dates_with_full_stops_name_their_columns():
    page = """
                            31.12.2024     31.12.2023
        Kasse                    1.250            980
        Vorraete                 4.310          4.880
        Summe                    5.560          5.860
    """
    text = read_here(File(pdf_of(page), "bilanz.pdf")).text
    assert "Kasse | 31.12.2024: 1.250 | 31.12.2023: 980" in text
