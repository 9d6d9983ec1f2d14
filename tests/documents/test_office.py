import datetime as dt
import gzip

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from core.config import ROOT
from core.documents import read
from core.documents.glyphs import from_symbol_font
from core.documents.readers import File, rtf
from core.documents.readers.doc_details import Marks
from core.errors import Unreadable
from tests.documents.making import lines, saved, zipped

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
MC = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


M = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
OLDER = ROOT / "fixtures/office"


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def math(markup):
    """Each text in braces becomes a run of an equation."""
    runs = markup.replace("{", "<r><t>").replace("}", "</t></r>")
    return f"<oMath {M.replace(':m', '')}>{runs}</oMath>"


def test_word_headings_numbers_and_margins():
    word = docx.Document()
    word.sections[0].header.paragraphs[0].text = "Wren Legal, 4 Quay Street"
    word.sections[0].footer.paragraphs[0].text = "Page 1 of 9"
    word.add_heading("Lease", 1)
    word.add_heading("Rent", 2)
    for text in ("Pay monthly.", "Pay in advance."):
        word.add_paragraph(text, "List Number")
    word.add_paragraph().add_run("Hidden.").font.hidden = True
    document = read(saved(word), "no-suffix")
    assert lines(document)[2:] == [
        "1. Pay monthly.",
        "2. Pay in advance.",
        "Wren Legal, 4 Quay Street",
    ]
    assert document.blocks[2].heading == ("Lease", "Rent")


def test_a_text_box_is_read_once_and_moved_text_in_its_new_place():
    box = f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent>"
    word = docx.Document()
    word.element.body.insert(
        0,
        parse_xml(
            f"<w:sdt {W} {MC}><w:sdtContent><w:p><w:moveFrom>{run('Old')}</w:moveFrom>"
            f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
            f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
            f"<w:moveTo>{run('New.')}</w:moveTo></w:p></w:sdtContent></w:sdt>"
        ),
    )
    assert lines(read(saved(word), "a.docx")) == ["New.", "Boxed."]


def test_an_endnote_follows_its_paragraph():
    reference = '<w:r><w:endnoteReference w:id="7"/></w:r>'
    body = f"<w:p>{run('First.')}{reference}</w:p><w:p>{run('Second.')}</w:p>"
    data = zipped(
        {
            "word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": '<R><Relationship Type="/endnotes" Target="e"/></R>',
            "word/e": f'<w:e {W}><w:endnote w:id="7"><w:p>{run("Ibid.")}</w:p></w:endnote></w:e>',
        }
    )
    assert lines(read(data, "a.docx")) == ["First.¹", "Endnote 1: Ibid.", "Second."]


def test_merged_cells_in_word():
    word = docx.Document()
    table = word.add_table(4, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "Hall"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Price"
    table.cell(2, 0).merge(table.cell(3, 0)).text = "East"
    for row, cells in enumerate([("Day", "Night"), ("5", "6"), ("7", "8")], start=1):
        table.cell(row, 1).text, table.cell(row, 2).text = cells
    assert lines(read(saved(word), "a.docx")) == [
        "Hall: East | Price Day: 5 | Price Night: 6",
        "Hall: East | Price Day: 7 | Price Night: 8",
    ]


def test_slides_keep_their_shown_order_groups_charts_and_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Sales"
    inner = slide.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(0, 0, 9, 9).text = "Grouped."
    figures = CategoryChartData()
    figures.categories = ["May"]
    figures.add_series("Cartons", [41])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, figures)
    slide.notes_slide.notes_text_frame.text = "Smile."
    deck.slides.add_slide(deck.slide_layouts[6])
    order = deck.element.sldIdLst
    order.insert(0, order[1])
    document = read(saved(deck), "a.pptx")
    assert lines(document) == ["Sales", "Grouped.", "May | Cartons: 41", "Speaker notes: Smile."]
    assert {block.page for block in document.blocks} == {2}
    assert document.notices == ["No text was found on slide 1."]


def test_workbook_values_keep_their_units():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Q1"
    sheet.append(["Site", "Share", "Cost", "Code", "When", "Sum"])
    sheet.append(["North", 0.071, 0.1 + 0.2, 42, dt.datetime(2026, 3, 4, 9, 30), "=1+1"])
    sheet.append([None, 1, 0, None, dt.date(2026, 3, 5)])
    sheet.merge_cells("A2:A3")
    formats = {"B2": "0.0%", "B3": "0%", "C2": "[$€-407]#,##0.00", "D2": "00000"}
    for cell, number_format in formats.items():
        sheet[cell].number_format = number_format
    document = read(saved(book), "a.xls")
    assert lines(document)[1:] == [
        "Site: North | Share: 7.1% | Cost: €0.3 | Code: 00042 | When: 2026-03-04 09:30",
        "Site: North | Share: 100% | Cost: 0 | When: 2026-03-05",
    ]
    assert document.blocks[1].heading == ("Q1",)
    assert "no saved result (1)" in document.notices[0]


def open_document(kind, body, styles="", **parts):
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<content><automatic-styles>{styles}</automatic-styles>"
            f"<body><{kind}>{body}</{kind}></body></content>",
            **{f"{name}/content.xml": part for name, part in parts.items()},
        }
    )


def test_open_document_text():
    body = (
        "<tracked-changes><p>Deleted.</p></tracked-changes><h outline-level='1'>Mill</h>"
        "<list><p>It<s/>turns<note note-class='footnote'><note-citation>1</note-citation>"
        "<note-body><p>In wind.</p></note-body></note>.</p></list>"
    )
    assert lines(read(open_document("text", body), "a")) == [
        "Mill",
        "It turns¹.",
        "Footnote 1: In wind.",
    ]


def test_an_open_document_sheet_is_not_read_to_its_padded_size():
    body = (
        "<table name='Hives'><table-row><c><p>a</p></c><c><p>b</p></c></table-row>"
        "<table-row><c number-columns-repeated='2'><p>3</p></c></table-row>"
        "<table-row number-rows-repeated='1048000'><c number-columns-repeated='16384'/>"
        "</table-row></table>"
    )
    assert lines(read(open_document("spreadsheet", body), "a")) == ["Hives", "a: 3 | b: 3"]


def test_a_loss_that_an_open_document_sheet_only_shows_in_red_keeps_its_sign():
    cells = "<c value='-1.5'><p>£1.50</p></c><c value='-2'><p>(2)</p></c>"
    body = f"<table name='Net'><table-row>{cells}</table-row></table>"
    assert lines(read(open_document("spreadsheet", body), "a"))[1] == "-£1.50 | (2)"


def test_rtf():
    source = (
        r"{\rtf1\ansi\ansicpg1251{\info{\author Ines}}{\header Running}"
        r"\pard\outlinelevel0 \'cc\'e8\'f0\par\pard Rent is {\deleted 5}9"
        r"{\footnote\pard {\i Net} of tax.}, see {\field{\*\fldinst{HYPERLINK "
        r'"http://x.example"}}{\fldrslt{terms}}} \u-10179?\u-8704?\par'
        r"\trowd\intbl Room\cell Size\cell\row\trowd\intbl Big\par hall\cell 40\cell\row\pard End}"
    )
    document = read(source.encode(), "a.doc")
    assert lines(document) == [
        "Мир",
        "Rent is 9, see terms 😀",
        "Footnote: Net of tax.",
        "Room: Big hall | Size: 40",
        "End",
        "Running",
    ]
    assert (document.title, document.author) == ("Мир", "Ines")


@pytest.mark.parametrize(
    ("text", "font", "shown"),
    [
        ("m\uf0b1-", "ABCDEF+SymbolMT", "μ±−"),
        ("m", "DAAAAA+StandardSymbolsPS", "μ"),
        ("m", "StandardSymL", "μ"),
        ("\uf0fe\uf0a8!", "Wingdings", "☑☐\ufffd"),
        ("m\uf06d", "Segoe UI Symbol", "m\ufffd"),
    ],
)
def test_symbol_fonts(text, font, shown):
    assert from_symbol_font(text, font) == shown


UP = '<w:vertAlign w:val="superscript"/>'
NUDGED = '<w:position w:val="8"/>'


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (run("10") + run("-", UP) + run("3", UP), "10⁻³"),
        (run("10") + run("6", '<w:rStyle w:val="Up"/>'), "10⁶"),
        (run("10") + run("-", NUDGED) + run("5", NUDGED) + run("g"), "10⁻⁵g"),
        (run("Total ") + run("41", NUDGED) + run("2", NUDGED), "Total 412"),
        (run("CO") + run("2", '<w:vertAlign w:val="subscript"/>'), "CO₂"),
        (run("8", "<w:strike/>") + run("5", "<w:dstrike/>") + run("92"), "[struck out: 85]92"),
        (run("85", '<w:strike w:val="0"/>'), "85"),
        (run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "μg"),
        ('<w:r><w:instrText>SYMBOL 177 \\f "Symbol"</w:instrText></w:r>' + run("2"), "±2"),
        (run("2") + math("<f><num>{1}</num><den>{2}</den></f>"), "2 1/2"),
        (math("<f><num>{a+b}</num><den><rad><deg/><e>{2}</e></rad></den></f>"), "(a+b)/(√2)"),
        (math("<sSup><e><d><e>{1+r}</e></d></e><sup>{n}</sup></sSup>"), "(1+r)^n"),
        (math("<rad><deg>{3}</deg><e>{27}</e></rad>"), "³√27"),
        ('<w:r><w:object><OLEObject ProgID="Equation.3"/></w:object></w:r>', "[equation not read]"),
        (
            "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
            f"<w:sdtContent>{run('Approved')}</w:sdtContent></w:sdt>",
            "[not filled in: Approved]",
        ),
    ],
)
def test_word_text_keeps_the_meaning_of_how_it_is_set(content, text):
    word = docx.Document()
    word.styles.add_style("Up", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.superscript = True
    word.element.body.insert(0, parse_xml(f"<w:p {W}>{content}</w:p>"))
    assert lines(read(saved(word), "a.docx")) == [text]


def test_a_word_table_keeps_its_caption_and_a_table_in_a_cell():
    word = docx.Document()
    word.add_paragraph("Table 1: Rooms", "Caption")
    table = word.add_table(3, 2)
    for cell, text in zip(table._cells, ["Room", "Rates", "Hall", "", "Loft", "Free"], strict=True):
        cell.text = text
    inner = table.cell(1, 1).add_table(2, 2)
    for cell, text in zip(inner._cells, ["Time", "Fee", "Day", "40"], strict=True):
        cell.text = text
    caption, hall, _ = read(saved(word), "a.docx").blocks
    assert hall.text == "Room: Hall | Rates: Time: Day, Fee: 40"
    assert hall.table.caption == caption.text == "Table 1: Rooms"


@pytest.mark.parametrize(
    ("places", "order"),
    [
        (
            {"b2": (5, 2), "a1": (0, 1), "c2": (9, 2), "a2": (0, 2), "c1": (9, 1), "b1": (5, 1)},
            "cards",
        ),
        (
            {"c2": (9, 3), "a1": (0, 1), "b2": (9, 2), "b1": (0, 2), "a2": (9, 1), "c1": (0, 3)},
            "list",
        ),
    ],
)
def test_a_slides_boxes_are_read_as_they_are_seen(places, order):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_textbox(0, 900, 1200, 90).text = "z"
    for text, (left, top) in places.items():
        shapes.add_textbox(left * 100, top * 100, 300, 90).text = text
    assert lines(read(saved(deck), "a.pptx")) == [*sorted(places), "z"], order


def test_rich_text_in_a_workbook():
    book = openpyxl.Workbook()
    book.active["A1"] = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    book.active["A2"], book.active["A2"].font = 85, openpyxl.styles.Font(strike=True)
    assert lines(read(saved(book), "a.xlsx"))[1:] == ["10⁶", "[struck out: 85]"]


def test_open_document_looks_numbers_and_equations():
    styles = (
        "<style name='up'><text-properties text-position='super 58%'/></style>"
        "<style name='out'><text-properties text-line-through-style='solid'/></style>"
        "<list-style name='L'><l level='1' num-format='1' num-suffix='.'/>"
        "<l level='2' num-format='a' display-levels='2'/></list-style>"
    )
    body = (
        "<list style-name='L'><list-item><p>10<span style-name='up'>6</span></p><list><list-item>"
        "<p><span style-name='out'>Old</span> new</p></list-item></list></list-item></list>"
        "<list style-name='L' continue-numbering='true'><list-item>"
        "<p>Add <frame><object href='./sum'/></frame></p></list-item></list>"
    )
    data = open_document(
        "text", body, styles, sum="<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>"
    )
    assert lines(read(data, "a")) == ["1. 10⁶", "1.a [struck out: Old] new", "2. Add 3/4"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"10{\super -3} {\f1 m}g {\strike old} {\v hidden}\'a3", ["10⁻³ μg [struck out: old] £"]),
        (r"10{\up8 5} and H{\dn4 2}O", ["10⁵ and H₂O"]),
        (r"{\f2\'93\'fa\'96\{}\uc2\u233\'65\'27t", ["日本ét"]),
        (r"{\listtext 2.1\tab}Pay\par{\listtext\f1\'b7\tab}Go", ["2.1 Pay", "Go"]),
        (r"Net{\super\chftn{\*\footnote\chftn{} Of tax.}}", ["Net¹", "Footnote 1: Of tax."]),
        (r"{\field{\*\fldinst{\*\formfield{\fftype1\ffres25\ffdefres1}}}} Yes", ["☒ Yes"]),
        (r"{\mmath{\*\moMath{\mf{\mnum{\mr 3}}{\mden{\mr 4}}}}{\mmathPict{\pict 00}}}", ["3/4"]),
        (r"A{\pict\bin3 }}{}B{\shp{\*\shpinst{\shptxt Box}}{\shprslt Box}}", ["AB", "Box"]),
        (
            r"\trowd\cellx100\cellx300\intbl\cell Fee\cell\row\trowd\cellx100\cellx200\cellx300"
            r"\cell Day\cell Night\cell\row Hall\cell 5\cell 6\cell\row",
            ["Hall | Fee Day: 5 | Fee Night: 6"],
        ),
    ],
)
def test_rtf_keeps_the_meaning_of_how_it_is_set(source, expected):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset128 Mincho;}}"
    assert lines(read(rf"{{\rtf1\ansi\deff0{fonts}{source}}}".encode(), "a.rtf")) == expected


RTF_WORDS = "cell row nestcell nestrow trowd intbl itap3 cellx9 clmrg pard par footnote mmath u-1 *"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["{", "}", "x", *(rf"\{word} " for word in RTF_WORDS.split())])))
def test_rtf_in_any_order_keeps_the_text_before_it(pieces):
    source = r"{\rtf1 Kept.\par " + "".join(pieces)
    assert rtf.read(File(source.encode())).blocks[0].text == "Kept."


def test_an_older_word_file():
    document = read((OLDER / "field-licence.doc").read_bytes(), "a")
    assert lines(document)[5:] == [
        "2.1 Either side may give six weeks of notice.",
        "2.2 The flock must leave within ten days of the end date.",
        "3. Payment",
        "The field is 10⁴ square metres, let for 92 ± 2 pounds.",
        "Field: East | Rent Summer: 5 | Rent Winter: 6",
        "Field: East | Rent Summer: 7 | Rent Winter: 8",
    ]
    assert not document.notices


def test_an_older_word_files_symbols_form_fields_and_equations():
    document = read((OLDER / "dosing-form.doc").read_bytes(), "a")
    assert lines(document)[1:] == [
        *("Give 25 mg daily.", "Give 25 μg daily.", "Give 25 mg daily.", "✓", "α is ≥ 0.05"),
        *("☐ Dogs ☒ Cats", "Room: Loft", "Area [equation not read]"),
    ]
    [notice] = document.notices
    assert "Equation" in notice


def test_an_older_word_files_symbol_that_cannot_be_placed_is_reported():
    marks = Marks((OLDER / "dosing-form.doc").read_bytes())
    assert marks.restored(["Some other words"]) == ["Some other words"]
    assert "µ as m" in marks.notices()[-1]


def test_an_older_workbook():
    assert lines(read((OLDER / "formats.xls").read_bytes(), "a")) == [
        "Q1",
        "Site: North | Share: 7.123% | Cost: €1234.567 | Code: 00042 | When: 2026-03-04 09:30 | "
        "Big: 1234.567 | Neg: (81) | Rich: 10⁶ 40 μg [struck out: old] | Sum: 2 | Flag: TRUE",
        "Site: North | Share: 100% | Cost: 5 SEK | Code: 000-0007 | When: 2026-03-05 | Big: 2.5m | "
        "Neg: ($3) | Rich: [struck out: gone] | Sum: #DIV/0! | Flag: 09:30",
        "Comment on A2: Check this",
        "Hidden",
        "a: x | b: 1",
    ]


def test_older_slides_keep_their_numbers():
    document = read(gzip.decompress((OLDER / "pond-survey.ppt.gz").read_bytes()), "a")
    assert [(block.page, block.text) for block in document.blocks] == [
        (1, "Pond survey"),
        (3, "About 10⁶ cells"),
        (3, "Speaker notes: Counted twice."),
    ]
    assert document.notices == ["No text was found on slide 2."]


def test_older_slides_are_read_as_they_are_seen_with_their_tables():
    data = gzip.decompress((OLDER / "fees.ppt.gz").read_bytes())
    document = read(data, "a")
    assert lines(document)[1:10] == [
        *("First, boil.", "Use 10 litres.", "Second, stir.", "Third, serve.", "Fees"),
        "Plan: Basic | Price 2025: 10 | Price 2026: 12",
        "Plan: Plus | Price 2026: 24",
        "Plan: Old | Price 2025: – | Price 2026: 7",
        "Tax is extra.",
    ]
    assert not document.notices
    unanchored = read(data.replace(b"\x10\xf0\x08\x00", b"\x1f\xf0\x08\x00"), "a")
    assert lines(unanchored)[1] == "Third, serve."
    assert "in the order they were made" in unanchored.notices[0]


@pytest.mark.parametrize(
    ("path", "start", "offset", "flag"),
    [
        ("office/field-licence.doc", b"\xec\xa5", 11, b"\x13"),
        ("office/formats.xls", b"\x09\x08\x10\x00", 20, b"\x2f\x00"),
        ("misreads/fire-drill-briefing.ppt", b"\x5f\xc0\x91\xe3", 0, b"\xdf\xc4\xd1\xf3"),
    ],
)
def test_an_older_file_marked_as_encrypted_is_refused(path, start, offset, flag):
    data = (ROOT / "fixtures" / path).read_bytes()
    at = data.index(start) + offset
    with pytest.raises(Unreadable, match="is encrypted"):
        read(data[:at] + flag + data[at + len(flag) :], "a")
