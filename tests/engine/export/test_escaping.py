"""Whatever users, sources and models write stays text."""

import csv
import io
import re

import docx
import pypdfium2
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.engine.citations.claims import claims_in
from core.export import Paper, Part, csv_bytes, export_paper
from core.export.blocks import one_line, writable
from core.export.threads import bibtex
from core.types import Passage, Source
from tests.engine.export.test_formats import page_of, words_of

PIECES = [
    *"\\`*_[]()<>|~$&#!=+-@{}%^:;\"' \n\t\r\0\x1b\x0b\ud800\uffffa1ü",
    *("**", "```", "\n\n", "    ", "1. ", "- ", "> ", "# ", "---", "[1]", "[1]: ", "&lt;"),
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!--", "<javascript:x>"),
    *("![x](https://pictures.example/x.png)", "[x](javascript:alert(1))", "(javascript:x)"),
    *("[x](https://ok.example/)", "\n| a | b |\n|---|---|\n| ", "$x^2$", "\\input{x}", "^^5c"),
    *('#read("paper.css")', "#panic()", "{ DDEAUTO x }", "=SUM(1)", "javascript:alert(1)"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
HARMLESS = {
    *("body", "main", "div", "span", "p", "br", "hr", "a", "blockquote", "pre", "code", "mark"),
    *("strong", "em", "s", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"),
    *(f"h{level}" for level in range(1, 7)),
}


def quick(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def source_of(text):
    fields = dict.fromkeys(("name", "title", "author", "date"), text)
    url = text if len(text) % 2 else f"https://ok.example/{text}"
    passages = [Passage.model_construct(text=text, heading=text)]
    return Source.model_construct(n=1, url=url, passages=passages, **fields)


def plain_paper(text):
    part = Part(text, text, style="plain", lists=[("List", [text])], table=[["Head"], [text]])
    return Paper("Title", [part])


def written_paper(text):
    """`text` as a model's Markdown, and as everything that its source says."""
    prose = f"{writable(text)} It is so [1]{writable(text)}"
    return Paper(text, [Part(text, prose, claims_in(prose), [source_of(text)], notices=[text])])


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize(("format", "examples"), [("md", 200), ("html", 60), ("docx", 8)])
def test_plain_text_reads_back_as_it_was_written(format, examples):
    @quick(examples)
    @given(TEXTS.filter(lambda text: len(text) < 200))
    def reads_back(text):
        words = words_of(format, export_paper(plain_paper(text), format).data)
        shown = squeezed(writable(text))
        assert squeezed(words) == f"Title{shown}{shown}Head{shown}List{shown}"

    reads_back()


@pytest.mark.parametrize("format", ["md", "html"])
@quick(120)
@given(text=TEXTS)
@example(text="(javascript:alert(1))")
@example(text="**!**[x](https://ok.example/)")
def test_nothing_becomes_live(format, text):
    page = page_of(format, export_paper(written_paper(text), format).data)
    assert {element.tag for element in page.body.iter()} <= HARMLESS
    assert all(re.match("#p1_|https://", href) for href in page.xpath("//@href"))
    names = {name for element in page.body.iter() for name in element.attrib}
    assert names <= {"href", "rel", "id", "class", "start", "dir"}


def test_markdown_has_no_formula_and_runs_no_code_block():
    text = "From $5 to $9.\n\n```math\nx^2\n```\n\n```python\nx\n```"
    written = export_paper(Paper("Fares", [Part(text=text)]), "md").data.decode()
    assert written.endswith("From \\$5 to \\$9.\n\n```\nx^2\n```\n\n```python\nx\n```\n")


def test_word_has_no_field_and_links_only_to_the_web():
    data = export_paper(written_paper(" ".join(PIECES)), "docx").data
    document = docx.Document(io.BytesIO(data))
    assert not document.element.xpath("//w:fldChar | //w:fldSimple | //w:instrText | //w:drawing")
    outside = [link.target_ref for link in document.part.rels.values() if link.is_external]
    assert outside and all(address.startswith("https://") for address in outside)
    assert "{ DDEAUTO x }" in words_of("docx", data)


def test_a_pdf_shows_typst_as_text():
    text = '#panic() $x^2$ *bold* <label> @ref // gone ] "quoted" -- \\u{41} #read("paper.css")'
    data = export_paper(plain_paper(text), "pdf").data
    assert squeezed(words_of("pdf", data)).count(squeezed(text)) == 4


@quick(8)
@given(TEXTS)
@example(" ".join(PIECES))
def test_any_text_makes_a_pdf_that_links_only_to_the_web(text):
    data = export_paper(written_paper(text), "pdf").data
    assert len(pypdfium2.PdfDocument(data))
    assert set(re.findall(rb"/URI ?\((\w+):", data)) <= {b"https"}


@quick(150)
@given(TEXTS)
def test_a_csv_cell_is_never_a_formula(text):
    data = csv_bytes(["a", "b"], [[text, -1.5]]).decode("utf-8-sig")
    _, (cell, number) = csv.reader(io.StringIO(data, newline=""))
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert writable(text) in (cell, cell.removeprefix("'"))
    assert number == "-1.5"


@quick(150)
@given(TEXTS)
def test_bibtex_has_whole_braces_and_no_command_but_ours(text):
    entry = bibtex([source_of(text)]).decode()
    first, *fields, last = entry.splitlines()
    assert re.fullmatch(r"@misc\{[a-z0-9]+,", first) and last == "}"
    signs = "backslash|braceleft|braceright|asciicircum|asciitilde|less|greater"
    ours = rf"\\(?:[#$%&_]|text(?:{signs})\{{\}})"
    for field in fields:
        name, value = re.fullmatch(r"  (\w+) = \{(.*)\},", field).groups()
        bare = re.sub(r"\{([^{}]*)\}", r"\1", re.sub(ours, "", value))
        assert not re.search(r"[\\{}^$]" if name == "url" else r"[\\{}^$%#&_]", bare)
    assert ("author" in entry) or not one_line(text).strip("; ")
