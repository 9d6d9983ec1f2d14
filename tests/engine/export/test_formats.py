"""Each format is read back with a reader that had no part in writing it."""

import csv
import io
import re

import docx
import lxml.html
import pypdfium2
import pytest
import typst
from markdown_it import MarkdownIt

from core.errors import BadInput
from core.export import Paper, Part, export_paper, file_name
from core.export.threads import export_turns
from core.types import Answer, Claim
from tests.reports import SOURCES, report, table_report, turn

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def exported(format, *answers):
    turns = [turn(answer) for answer in answers or [report()]]
    return export_turns(turns[0].question, turns, format).data


def page_of(format, data):
    text = data.decode()
    return lxml.html.document_fromstring(MARKDOWN.render(text) if format == "md" else text)


def words_of(format, data):
    if format == "pdf":
        text = " ".join(
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)
        )
    elif format == "docx":
        paragraphs = docx.Document(io.BytesIO(data)).element.xpath("//w:p")
        text = " ".join(paragraph.text for paragraph in paragraphs)
    else:
        text = page_of(format, data).body.text_content()
    return " ".join(text.split())


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("format", ["md", "html", "pdf", "docx"])
def test_a_report_keeps_its_text_verdicts_references_and_quoted_passages(format):
    words = words_of(format, exported(format))
    for expected in (
        "The bridge opened in 1932 [1]. A ticket costs 15 crowns [2]. [Contradicted]",
        "Penguins steer the ferry [?]. [Could not confirm]",
        "4 of 6 claims supported, 1 contradicted",
        "The source gives 12, not 15.",
        "Note: It drew on 2 of 3 documents.",
        "What does the ferry cost?",
        "Die Brücke von Aldmoor",
        "Page 4 · History › Opening Work began in 1929. The bridge opened in 1932.",
        "https://ferry.example/fares?day=1&adult=yes",
        "Read but not cited [3] Gulls",
    ):
        assert expected in words
    assert "Painting takes" not in words
    assert words.count("How do people cross") == 1


@pytest.mark.parametrize("format", ["md", "html"])
def test_the_structure_survives(format):
    page = page_of(format, exported(format))
    assert page.xpath("//h2/text()")[:2] == ["Summary", "Findings"]
    assert page.xpath("//ol[@start=3]/li[1]/ul/li")
    assert page.xpath("//p/strong[.='1932']") and page.xpath("//p/em[.='15 crowns']")
    assert page.xpath("(//table)[1]//th/text()") == ["Crossing", "Fare"]
    assert page.xpath("//blockquote/h3")
    assert page.xpath("string(//pre)").strip() == 'if fare < 12:\n    print("cheap")'


def test_html_citations_lead_to_the_passage_of_their_own_turn():
    page = page_of("html", exported("html", report(), table_report()))
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {href[1:] for href in page.xpath("//a/@href") if href[0] == "#"} <= set(ids)
    first, *_, last = (
        page.get_element_by_id(href[1:]) for href in page.xpath("//a[.='[1]']/@href")
    )
    assert first is not last
    assert last.getparent().xpath(".//mark/text()") == ["The bridge opened in 1932."]
    assert not page.xpath("//script | //link | //*[@src]")
    assert not re.search(r"url\(|@import", page.xpath("string(//style)"))


def test_word_has_real_headings_lists_tables_and_links():
    document = docx.Document(io.BytesIO(exported("docx")))
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert styles["Summary"] == "Heading 2"
    assert styles['if fare < 12:\n    print("cheap")'] == "Code"
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["Ferry", "12 crowns [2]"]
    find = document.element.xpath
    assert find("//w:numPr/w:ilvl/@w:val")[:3] == ["0", "1", "0"]
    assert set() < set(find("//w:hyperlink/@w:anchor")) <= set(find("//w:bookmarkStart/@w:name"))


def test_quotations_are_labelled_and_a_failure_is_told():
    quote = Claim(text="Gulls *nest* in May [2].", citations=[3], verdict="supported")
    quoted = Answer(status="answered", mode="extractive", claims=[quote], sources=SOURCES)
    failed = Answer(status="failed", mode="model", error="The model is down.")
    words = words_of("md", exported("md", quoted, failed))
    assert "Quoted from the sources, word for word Gulls *nest* in May [2]. [3]" in words
    assert "Verdicts" not in words
    assert "No answer: The model is down." in words


@pytest.fixture
def only_the_fonts_of_typst(monkeypatch):
    fonts = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(typst, "Fonts", lambda **_: fonts)


def test_a_pdf_needs_no_installed_font_for_european_scripts_and_arabic(only_the_fonts_of_typst):
    text = "Größe Ελληνικά Кириллица"
    file = export_paper(Paper("Scripts", [Part(text=f"{text}\n\nمرحبا")]), "pdf")
    words = words_of("pdf", file.data)
    assert text in words and set("مرحبا") <= set(words)
    assert not file.notices


def test_a_pdf_says_which_characters_it_cannot_show(only_the_fonts_of_typst):
    file = export_paper(Paper("Tea", [Part(text="Größe 茶园茶")]), "pdf")
    assert "boxes for 2 characters" in file.notices[0] and "U+8336" in file.notices[0]
    assert words_of("pdf", file.data).startswith("This PDF shows boxes for 2 characters")


@pytest.mark.parametrize("format", ["md", "html", "pdf", "docx"])
def test_deep_nesting_and_endless_words_lose_nothing(format):
    text = f"{'> ' * 9}{'- ' * 4}deep\n\n{'*a ' * 600}b{'*' * 600}\n\n{'x' * 500}\n\n-\n\n#\n\n>"
    paper = Paper("long " * 300 + "end", [Part(text=text, table=[["head"], [], ["a", "surplus"]])])
    words = words_of(format, export_paper(paper, format).data)
    assert "deep" in words and "long end" in words
    assert words.count("x") == 500


def test_sources_as_bibtex_are_listed_once():
    entries = exported("bib", report(), report()).decode()
    assert re.findall(r"@misc\{(.*),", entries) == ["tovalindqvist2019", "farestimes", "gulls"]
    assert "author = {Tova Lindqvist and {Aldmoor Society of Civil Engineers}}" in entries
    assert r"title = {{Fares \& times}}" in entries
    assert "url = {https://ferry.example/fares?day=1&adult=yes}" in entries


def test_sources_as_csv_carry_the_cited_passages():
    bridge, _, gulls = rows_of(exported("csv"))
    assert (bridge["n"], bridge["cited"], bridge["pages"]) == ("1", "yes", "4")
    assert bridge["passages"] == SOURCES[0].passages[1].text
    assert gulls["cited"] == "no"


def test_a_table_has_a_row_for_each_document_with_citation_and_verdict():
    rows = rows_of(exported("table", table_report(), report()))
    assert [(row["document"], row["found"], row["citation"], row["verdict"]) for row in rows] == [
        ("bridge.pdf", "yes", "[1]", "supported"),
        ("'=ferry", "yes", "[2]", "contradicted"),
        ("gulls.md", "no", "", ""),
        ("lost.md", "unknown", "", ""),
    ]
    assert (rows[0]["pages"], rows[0]["evidence"]) == ("4", "The bridge opened in 1932.")
    with pytest.raises(BadInput, match="no table"):
        exported("table")


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ('../../etc/"pass"\r\nwd?', "etc-pass-wd.md"),
        ("Größe 茶园\u202e", "größe-茶园.md"),
        ("NUL", "sourcebook.md"),
        ("?!", "sourcebook.md"),
        ("a" * 300, "a" * 60 + ".md"),
    ],
)
def test_a_file_name_is_safe_everywhere(title, name):
    assert file_name(title, ".md") == name
