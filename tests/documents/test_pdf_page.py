import base64
import io

import pytest
from PIL import Image

from core.config import ROOT
from core.documents import pdf_page, read, split_passages
from core.documents.pdf_page import cited_pages, draw_cited_pages
from core.errors import NotFound, PasswordNeeded, Unreadable

FIXTURES = ROOT / "fixtures/documents"


def pdf(*pages, extra=""):
    """Pages of 800 by 600 points, each a list of (x, y, text) in the order they are drawn."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        stream = " ".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in page)
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 600]{extra}"
            f"/Resources{font}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def ink_outside(page, boxes):
    """The share of the page's dark pixels that no box covers."""
    picture = Image.open(io.BytesIO(base64.b64decode(page.image.partition(",")[2]))).convert("L")
    before, (across, down) = sum(picture.histogram()[:128]), picture.size
    for left, top, width, height in boxes:
        edges = left * across, top * down, (left + width) * across, (top + height) * down
        picture.paste(255, tuple(map(round, edges)))
    return sum(picture.histogram()[:128]) / before


@pytest.mark.parametrize(
    "extra", ["", "/Rotate 90", "/Rotate 180", "/Rotate 270", "/CropBox[30 400 400 560]/Rotate 90"]
)
def test_the_boxes_lie_on_the_words_however_the_page_is_turned(extra):
    data = pdf([(50, 500, "The tide comes in over the flats")], extra=extra)
    [page] = draw_cited_pages(data, 1, "The tide comes in over the flats", [], None).pages
    [(_, _, width, height)] = page.passage
    assert width * height < 0.05
    assert ink_outside(page, page.passage) < 0.01


def test_a_column_drawn_a_line_at_a_time_with_a_hyphenated_word():
    left = ["The tide comes in over the flats and sur-", "rounds anyone who walks there."]
    right = ["Tables are sold at the harbour office", "and at the shop beside the station."]
    lines = [(x, 500 - 12 * n, text[n]) for n in range(2) for x, text in ((50, left), (420, right))]
    passage = "The tide comes in over the flats and surrounds anyone who walks there."
    [page] = draw_cited_pages(pdf(lines), 1, passage, ["anyone who walks"], None).pages
    [alone] = draw_cited_pages(pdf(lines[::2]), 1, "", [], None).pages
    assert all(x + width < 0.5 for x, _, width, _ in page.passage)
    assert ink_outside(alone, page.passage) < 0.02
    assert len(page.quotes) == 1


def test_the_next_page_is_shown_only_when_the_passage_runs_on_to_it():
    data = pdf(
        [(50, 60, "The keeper lights the lamp at dusk and"), (400, 20, "Page 1")],
        [(50, 580, "Lighthouse handbook"), (50, 500, "puts it out at dawn. Then he sleeps.")],
    )
    start = "The keeper lights the lamp at dusk and"
    both = draw_cited_pages(data, 1, f"{start} puts it out at dawn.", [], None)
    assert [(page.number, len(page.passage)) for page in both.pages] == [(1, 1), (2, 1)]
    assert len(draw_cited_pages(data, 1, start, [], None).pages) == 1
    elsewhere = draw_cited_pages(data, 1, "Bicycles travel free on the ferry.", [], None)
    assert elsewhere.notice and not elsewhere.pages[0].passage


@pytest.mark.parametrize("name", ["trout-hatchery.pdf", "observatory-newsletter.pdf"])
def test_a_pages_passages_cover_its_print(name):
    data = (FIXTURES / name).read_bytes()
    passages = [p for p in split_passages(read(data, name), 600, 0) if p.page == 1]
    pages = [draw_cited_pages(data, 1, passage.text, [], None).pages[0] for passage in passages]
    assert ink_outside(pages[0], [box for page in pages for box in page.passage]) < 0.05


def test_a_scan_is_shown_without_highlights():
    shown = cited_pages((FIXTURES / "scan0007.pdf").read_bytes(), 1, "Words read by OCR.", [])
    assert "scan" in shown.notice
    assert [page.passage for page in shown.pages] == [[]]


def test_a_locked_file_needs_its_password():
    data, words = (FIXTURES / "pension-statement.pdf").read_bytes(), "employer pension contribution"
    with pytest.raises(PasswordNeeded):
        cited_pages(data, 1, words, [])
    assert cited_pages(data, 1, words, [], "heron-2291").pages[0].passage


def test_a_missing_page_a_damaged_file_and_a_stuck_drawing(monkeypatch):
    with pytest.raises(NotFound, match="no page 2"):
        draw_cited_pages(pdf([]), 2, "", [], None)
    with pytest.raises(Unreadable, match="damaged"):
        draw_cited_pages(b"%PDF-1.4", 1, "", [], None)
    monkeypatch.setattr(pdf_page, "_SECONDS", 0)
    with pytest.raises(Unreadable, match="could not be drawn"):
        cited_pages(pdf([]), 1, "", [])


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize(("cell", "x", "y"), [((1, 2), 400, 380), ((2, 1), 300, 360)])
def test_the_cited_cell_is_marked_and_no_other_with_its_figure(cell, x, y, by_column):
    rows = [["Oats", "1,412", "9"], ["Rye", "412", "412"], ["Total", "412", "5"]]
    printed = [
        (across, down, text)
        for down, row in zip((500, 400, 380, 360), [rows[2], *rows], strict=True)
        for across, text in zip((50, 300, 400), row, strict=True)
    ]
    data = pdf([(50, 550, "Rye rose by 412"), *(sorted(printed) if by_column else printed)])
    drawn = draw_cited_pages(data, 1, "", [], None, rows, [cell])
    [(left, top, _, height)] = drawn.pages[0].quotes
    assert (left * 800, 600 - (top + height) * 600) == pytest.approx((x, y), abs=4)
    assert len(drawn.pages[0].passage) == 9 and not drawn.notice


def test_a_cell_that_the_page_lacks_is_not_guessed():
    data = pdf([(50, 500, "Rye"), (300, 500, "7"), (400, 300, "412")])
    drawn = draw_cited_pages(data, 1, "", [], None, [["Rye", "7", "412"]], [(0, 2)])
    assert not drawn.pages[0].quotes and "cell could not be located" in drawn.notice


@pytest.mark.parametrize("turn", ["0 1 -1 0 700 0", "0 -1 1 0 0 600"])
def test_cells_are_found_in_a_table_printed_on_its_side(turn):
    rows = [["Oats", "7", "7"], ["Rye", "7", "7"]]
    printed = [(50 + 99 * x, 500 - 20 * y, rows[y][x]) for y in range(2) for x in range(3)]
    upright = pdf(printed)
    turned = upright.replace(b"stream\nBT", f"stream\n{turn} cm BT".encode())
    [page] = draw_cited_pages(turned, 1, "", [], None, rows, [(1, 2)]).pages
    assert len(page.passage) == 6 and page.quotes == page.passage[-1:]
