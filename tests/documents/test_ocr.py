import pypdfium2 as pdfium
from PIL import Image, ImageDraw, ImageFont

from core.config import ROOT
from core.documents import read
from tests.documents.making import lines, saved


def picture(*placed):
    page = Image.new("L", (1000, 740), "white")
    for x, y, text in placed:
        ImageDraw.Draw(page).text((x, y), text, font=ImageFont.load_default(26))
    return page


def test_turned_pages_are_read_and_a_blank_one_is_reported():
    page = picture((60, 150, "The kiln is fired on Fridays."), (60, 300, "Bring 3 mugs each."))
    others = [picture(), page.rotate(90, expand=True)]
    document = read(saved(page.rotate(180), format="TIFF", save_all=True, append_images=others), "")
    assert lines(document) == ["The kiln is fired on Fridays.", "Bring 3 mugs each."] * 2
    assert [block.page for block in document.blocks] == [1, 1, 3, 3]
    assert "No text was found on page 2" in document.notices[1]


def test_the_columns_of_a_crooked_scan_are_read_in_order():
    left = [
        "The mirror of the telescope",
        "was ground by hand over",
        "three long winters in a shed.",
    ]
    right = [
        "Visitors are asked to turn",
        "off their lamps at the gate",
        "so that all can see the sky.",
    ]
    placed = [(40, 60 + 34 * row, text) for row, text in enumerate(left)]
    placed += [(540, 75 + 34 * row, text) for row, text in enumerate(right)]
    page = picture(*placed).rotate(2, Image.Resampling.BICUBIC, fillcolor="white")
    assert " ".join(lines(read(saved(page, format="PNG"), "a.png"))) == " ".join(left + right)


def test_a_crooked_scan_of_a_table_keeps_its_columns_signs_and_powers():
    page = picture((60, 60, "We counted 3 x 10"), (60, 150, "(in thousands)"))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(26)
    pen.text((62 + font.getlength("We counted 3 x 10"), 57), "6", font=ImageFont.load_default(17))
    rows = [
        ("", "2026", "2025"),
        ("Berths", "12,410", "11,020"),
        ("Other income", "(214)", "96"),
        ("Currency effect", "-37", "-15"),
        ("Fuel", "", "2,907"),
    ]
    for number, (label, *figures) in enumerate(rows):
        pen.text((60, y := 200 + 42 * number), label, font=font)
        for x, figure in zip((600, 710), figures, strict=True):
            pen.text((x, y), figure, font=font, anchor="ra")
    pen.line((500, 236, 715, 236), width=2)
    document = read(
        saved(page.rotate(1, Image.Resampling.BICUBIC, fillcolor=255), format="PNG"), ""
    )
    assert lines(document)[0].endswith("10⁶")
    assert lines(document)[2:] == [
        "Berths | 2026: 12,410 | 2025: 11,020",
        "Other income | 2026: (214) | 2025: 96",
        "Currency effect | 2026: -37 | 2025: -15",
        "Fuel | 2025: 2,907",
    ]
    assert document.blocks[-1].scale.unit == "thousands"


def test_a_scanned_page_that_there_is_no_time_for_is_reported():
    data = (ROOT / "fixtures/documents/organ-restoration.pdf").read_bytes()
    document = read(data, "a.pdf", seconds=10)
    assert document.notices == ["There was no time left to read page 2 with OCR."]
    assert "sheepskin" in document.text


def test_a_scan_wrapped_in_a_form_and_stamped_is_still_a_scan():
    scan = pdfium.PdfDocument(saved(picture((60, 300, "The kiln is hot today.")), format="PDF"))
    stamped = pdfium.PdfDocument(ROOT / "fixtures/documents/ferry-conditions.pdf")
    page = stamped[0]
    for text in list(page.get_objects())[1:]:
        page.remove_obj(text)
    form = scan.page_as_xobject(0, stamped).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.55, 0.8))
    page.insert_obj(form)
    page.gen_content()
    assert "The kiln is hot today." in read(saved(stamped), "a.pdf").text
