from concurrent.futures import ThreadPoolExecutor

import pytest

from core.config import ROOT
from core.documents import read
from core.errors import PasswordNeeded, Unreadable


def fixture(name, **options):
    return read((ROOT / "fixtures/documents" / name).read_bytes(), name, **options)


def drawn(*pages, sideways=False, face="Helvetica"):
    """Read a PDF whose pages are lists of (x, y, text), drawn in that order."""
    font = f"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/{face}>>>>>>"
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Title(Tides)/Author(Ines Roe)/CreationDate(D:20240131120000Z)>>",
    ]
    for page in pages:
        stream = "0 1 -1 0 800 0 cm " if sideways else ""
        stream += " ".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in page)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Rotate {90 * sideways}"
            f"/Resources{font}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    return read(assembled(objects), "a.pdf")


def assembled(objects):
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode()


def test_a_double_f_in_italics_that_is_drawn_a_letter_at_a_time():
    widths, page, x = {"e": 4.44, "c": 4.44, "o": 5, " ": 2.5}, [], 50.0
    for letter in "effect of toffee off cot":
        page += [(round(x, 2), 700, letter)] * (letter != " ")
        x += widths.get(letter, 2.78)
    assert drawn(page, face="Times-Italic").text == "effect of toffee off cot"


def test_title_author_and_date():
    document = drawn([(50, 700, "Low at six.")])
    assert (document.title, document.author, document.date) == ("Tides", "Ines Roe", "2024-01-31")


@pytest.mark.parametrize("sideways", [False, True])
def test_columns_drawn_a_row_at_a_time_are_read_in_order(sideways):
    left = [
        "The tide comes in over the flats",
        "faster than anyone can walk, so",
        "it pays to be well informed.",
    ]
    right = [
        "Tables are sold at the harbour",
        "office and at the shop beside",
        "the old lifeboat station there.",
    ]
    rows = enumerate(zip(left, right, strict=True))
    page = [
        (x, 600 - 12 * i, text) for i, row in rows for x, text in zip((50, 300), row, strict=True)
    ]
    assert drawn(page, sideways=sideways).text.split() == " ".join(left + right).split()


def test_a_table_row_carries_its_column_names():
    rows = [("Port", "Low", "High"), ("Aird", "06:10", "12:20"), ("Brae", "", "13:05")]
    page = [
        (50 + 100 * x, 600 - 14 * y, t) for y, row in enumerate(rows) for x, t in enumerate(row)
    ]
    assert [(block.kind, block.text) for block in drawn(page).blocks] == [
        ("row", "Port: Aird | Low: 06:10 | High: 12:20"),
        ("row", "Port: Brae | High: 13:05"),
    ]


def test_a_compound_keeps_its_hyphen_across_lines():
    lines = ["A well-known rule is well-", "known to every har-", "bour master."]
    page = [(50, 600 - 12 * index, text) for index, text in enumerate(lines)]
    assert drawn(page).text == "A well-known rule is well-known to every harbour master."


def test_running_lines_go_but_figures_that_differ_stay():
    pages = [
        [(50, 770, "Harbour accounts"), (50, 40, f"Total {total}"), (50, 20, f"Page {number}")]
        for number, total in enumerate((17, 250, 96), 1)
    ]
    assert drawn(*pages).text == "Total 17\nTotal 250\nTotal 96"


def test_pages_and_headings_are_kept():
    blocks = fixture("archive-handbook.pdf").blocks
    places = {block.text[:11]: (block.page, block.heading) for block in blocks}
    assert places["Any parchme"] == (2, ("Handling",))
    assert places["Glass plate"] == (3, ("Cold store",))


def test_pages_without_text_are_reported():
    assert "pages 2–4, 6" in drawn([(9, 99, "A")], [], [], [], [(9, 99, "B")], []).notices[0]
    with pytest.raises(Unreadable, match="No text was found on page 1"):
        drawn([])


def test_passwords():
    with pytest.raises(PasswordNeeded, match="needs a password"):
        fixture("pension-statement.pdf")
    with pytest.raises(PasswordNeeded, match="is wrong"):
        fixture("pension-statement.pdf", password="egret")
    assert "tandem" in fixture("ferry-conditions.pdf", password="for another file").text


def test_many_threads_may_read_at_once():
    names = ["archive-handbook.pdf", "trout-hatchery.pdf"] * 30
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fixture, names)) == [fixture(name) for name in names[:2]] * 30


def test_maths_set_by_tex():
    text = read((ROOT / "fixtures/pdf/tex-maths.pdf").read_bytes(), "a.pdf").text
    for printed in (
        "{x | |x| ≤ 3} has P(A|B) = 0.25 and ‖v‖₂ ≥ 1, where α ≠ β and f′(x) ≈ −4.6",
        "40 µg to 10⁶ cells, or 3.2 × 10⁻⁴ each, with p < 0.05 and a ♣ suit",
        "Add 2 1/2 cups and 3/4 of the rest, and √(x + 1) with",
        "E = (a² + b)/(2c) + ∑",
    ):
        assert printed in text


def test_a_glyph_that_its_font_does_not_name_is_settled_by_its_look_or_shown_as_unknown():
    shapes = ["50 240 500 70 re f", "50 -400 m 550 -400 l 300 1200 l f"]
    stream = "BT /F 12 Tf 50 700 Td (The low was ) Tj /G 12 Tf <01> Tj /F 12 Tf (4.6 and 40 ) Tj "
    stream += "/G 12 Tf <03> Tj /F 12 Tf ( was the dose.) Tj ET"
    streams = [stream, *(f"600 0 50 -400 550 1200 d1 {shape}" for shape in shapes)]
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Contents 4 0 R/Resources<</Font<<"
        "/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/G<</Type/Font/Subtype/Type3"
        "/FontBBox[0 -400 600 1200]/FontMatrix[.001 0 0 .001 0 0]/CharProcs<</g1 5 0 R/g3 6 0 R>>"
        "/Encoding<</Differences[1/g1 3/g3]>>/FirstChar 1/LastChar 3/Widths[600 0 600]>> >> >> >>",
        *(f"<</Length {len(each)}>>stream\n{each}\nendstream" for each in streams),
    ]
    document = read(assembled(objects), "a.pdf")
    assert document.text == "The low was −4.6 and 40 \ufffd was the dose."
    assert "shown as \ufffd on page 1" in document.notices[0]
