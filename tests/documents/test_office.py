import datetime as dt

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from core.documents import read
from tests.documents.making import lines, saved, zipped

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
MC = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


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
    assert lines(read(data, "a.docx")) == ["First.", "Endnote 1: Ibid.", "Second."]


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


def open_document(kind, body):
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<content><body><{kind}>{body}</{kind}></body></content>",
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
        "It turns.",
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
        "Room: Big hall | Size: 40",
        "End",
        "Footnote: Net of tax.",
    ]
    assert (document.title, document.author) == ("Мир", "Ines")
