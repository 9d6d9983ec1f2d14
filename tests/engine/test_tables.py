"""A table's structure on its way from a passage to prompts, pages and files."""

import io

import docx
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.engine.citations.delimiting import delimited
from core.engine.citations.purging import purged
from core.engine.walk.quoting import best_quotes
from core.export import Paper, export_paper
from core.export.public import public_answer, with_evidence_only
from core.export.threads import part_of
from core.retrieval.search import context_of
from core.types import Answer, Passage
from core.ui.answer.turn import render_answer, render_evidence
from core.workflows.digest.workflow import _key, new_stretches
from tests.tabular import quoting, statement

QUESTION = "What were fuel hedges in 2025?"


def exported(answer, format):
    return export_paper(Paper("Results", [part_of("", answer)]), format).data


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(20, 300), st.integers(0, 250), st.integers(0, 250))
def test_an_excerpt_keeps_its_cells_in_their_places(size, start, length):
    for hit in statement(size):
        part = hit.cut(*hit.widened(start, start + length))
        assert "\n".join(part.text[a:b] for a, b, _, _ in part.stretches()) == part.text.rstrip(
            "\n"
        )
        for table in part.tables:
            for row in table.rows:
                assert all(part.text[a:b] == row.cells[at] for at, a, b in table.spans(row))


def test_search_and_the_writer_are_told_what_the_text_lacks():
    [hit] = [hit for hit in statement(60) if "Fuel" in hit.text]
    assert context_of(hit) == "Results of Marlinspike > Ferries"
    prompt = delimited(1, "Results", [hit])
    for words in ("Marlinspike", "Section: Ferries", "Quillfeather", "data (stated on page 2)"):
        assert words in prompt
    assert "Zanzibar" not in prompt


def test_a_named_row_is_quoted_with_its_scale_and_opens_at_its_cell():
    [quote] = best_quotes(None, None, QUESTION, statement(60))
    answer = Answer.model_validate_json(quoting(quote.text, QUESTION).model_dump_json())
    [span], [passage] = answer.claims[0].spans, answer.sources[0].passages
    assert passage.text[span.start : span.end] == "(4.6)"
    assert answer.text.endswith("” — In millions, except per share data (stated on page 2) [1]")
    assert "Zanzibar" not in answer.model_dump_json()
    [whole] = quoting("Fuel", "What about fuel hedges?").claims[0].spans
    assert passage.text[whole.start : whole.end] == quote.text


def test_the_page_draws_the_table_and_escapes_it():
    answer = quoting("Diluted", "What were diluted earnings in 2024?")
    for html in (render_answer("a", answer), render_evidence("a", answer)):
        assert 'colspan="2"><bdi>Year<' in html and "Per share" in html and "on page 2" in html
        assert html.count("<mark") == 1 and ">1.90</mark>" in html
        assert "&lt;b&gt;earnings" in html and "Year 2024:" not in html
    assert "–6 of 6" in render_evidence("a", answer)


def test_of_many_passages_the_cited_one_comes_first_and_the_rest_are_folded():
    answer = quoting("Fuel", QUESTION)
    answer.sources[0].passages += [Passage(text=f"Remark {n}.") for n in range(60)]
    shown, folded = render_evidence("a", answer).split('class="sb-folded"')
    assert "(4.6)</mark>" in shown and "Remark" not in shown
    assert "60 more passages" in folded and "Remark 59." in folded


@pytest.mark.parametrize("format", ["md", "html", "docx", "pdf"])
def test_exports_draw_the_table_with_its_scale(format):
    data = exported(quoting("Fuel", QUESTION), format)
    if format == "docx":
        document = docx.Document(io.BytesIO(data))
        assert document.tables[0].rows[0].cells[2].text == "Year"
        assert [cell.text for cell in document.tables[0].rows[-1].cells][1:] == ["(4.6)", "412¹"]
        text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    elif format == "pdf":
        text = pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range()
        assert "Fuel hedges (1) (4.6) 412" in text
    else:
        text = data.decode()
        assert {"md": "| **(4.6)** | 412¹ |", "html": "<mark>(4.6)</mark></td>"}[format] in text
    assert "Scale: In millions" in text and "Quillfeather" in text and "Year 2025:" not in text


def test_a_verdict_names_its_cell_and_not_the_whole_row():
    answer = quoting("Fuel", QUESTION).model_copy(update={"mode": "model"})
    answer.claims[0].verdict, answer.claims[0].evidence = "supported", "the row"
    assert "Fuel hedges (1), Year 2025: (4.6)" in exported(answer, "html").decode()


def test_a_shared_link_draws_the_table_without_its_notes_or_size():
    public = public_answer(quoting("Fuel", QUESTION, size=60))
    html = exported(public, "html").decode()
    for shown in ("<mark>(4.6)</mark></td>", "In millions", "Marlinspike", "Ferries"):
        assert shown in html and shown in exported(with_evidence_only(public), "html").decode()
    for private in ("Quillfeather", " of 6"):
        assert private not in html + public.model_dump_json()


def test_a_purge_knows_the_words_of_captions_and_notes():
    answer = quoting("Fuel", QUESTION, size=60)
    later = Answer(status="answered", mode="model", query="Quillfeather")
    later.suggestions = ["Who owns Marlinspike?", "What of the ferries?"]
    for each in (answer, later):
        left = purged(each, "And then?", answer.sources).model_dump_json()
        assert not any(word in left for word in ("Quill", "Marlin", "ferries", "illions", "4.6"))


def test_a_digest_keeps_a_new_row_as_a_row():
    [hit] = statement()
    seen = {_key(line) for line in hit.text.split("\n") if "Harbour" not in line}
    [new] = (each.new for each in new_stretches(hit, seen))
    assert [(row.cells[0], row.start) for row in new.tables[0].rows] == [("Harbour dues", 0)]
