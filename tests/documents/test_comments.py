"""Comments on a checked Word draft: each on its own sentence, and nothing else changed."""

import io
import random
import zipfile
from itertools import pairwise

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from lxml import etree

from core.engine.citations.revise import with_mended_citations
from core.export.comments import commented_draft
from core.types import CheckReport
from core.types.checks import Attached, Manuscript
from core.workflows.check.inputs import claims_of, read_draft
from tests.documents.making import saved, zipped
from tests.drafts import body_of, comments_in, word_file

W = nsdecls("w")
SENTENCES = (
    "The ferry leaves at six.",
    "Fares rose 12% (to $14.50).",
    "“Größe” is the café’s ﬁrst word.",
    "The pier_head costs ~3 * 4 <crowns> & more.",
    "The bridge opened in 1932 [1].",
    "渡轮六点出发。",
)
LOOKS = ("", "<w:b/>", '<w:i/><w:color w:val="AA0000"/>', '<w:sz w:val="30"/>')
CHANGED_LOOK = '<w:u w:val="single"/><w:rPrChange w:id="{}" w:author="A"><w:rPr/></w:rPrChange>'
WRAPPERS = (
    *["{}"] * 3,
    '<w:hyperlink w:anchor="top">{}</w:hyperlink>',
    '<w:ins w:id="7" w:author="A">{}</w:ins>',
    "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>",
)
UNREAD = (
    *[""] * 5,
    '<w:del w:id="8" w:author="A"><w:r><w:delText>never </w:delText></w:r></w:del>',
    '<w:r><w:footnoteReference w:id="99"/></w:r>',
    '<w:bookmarkStart w:id="9" w:name="b"/><w:bookmarkEnd w:id="9"/>',
)


def fill(paragraph, text, rng):
    """As editors do, cut runs anywhere, in the middle of words and across sentences."""
    cuts = sorted({0, len(text), *rng.choices(range(len(text)), k=rng.randrange(5))})
    for start, end in pairwise(cuts):
        middle = rng.randrange(start, end)
        halves = (text[start:middle], text[middle:end])
        escaped = (half.replace("&", "&amp;").replace("<", "&lt;") for half in halves)
        words = "<w:lastRenderedPageBreak/>".join(
            f'<w:t xml:space="preserve">{half}</w:t>' for half in escaped
        )
        look = rng.choice([*LOOKS, CHANGED_LOOK.format(rng.randrange(1000, 10**9))])
        run = f'<w:r w:rsidR="00A1"><w:rPr>{look}</w:rPr>{words}</w:r>'
        xml = rng.choice(WRAPPERS).format(run) + rng.choice(UNREAD)
        paragraph._p.extend(list(parse_xml(f"<w:p {W}>{xml}</w:p>")))


def random_draft(rng):
    """The file, and each claim's place among its characters and its text."""
    document, claims, length = docx.Document(), [], 0
    document.sections[0].header.paragraphs[0].text = "The header says nothing true."
    for _ in range(rng.randrange(2, 7)):
        if rng.random() < 0.25:
            table = document.add_table(3, 2)
            table.rows[0]._tr.get_or_add_trPr().append(parse_xml(f"<w:tblHeader {W}/>"))
            rows = (("Route", "Fare"), ("Skerrow", "12"), ("Skerrow", "12"))
            for at, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
                for cell, text in zip(row.cells, texts, strict=True):
                    fill(cell.paragraphs[0], text, rng)
                claims += [(length, "".join(texts))] * bool(at)
                length += len("".join(texts))
        paragraph = document.add_paragraph(style=rng.choice([None, "List Number", "List Bullet"]))
        sentences = rng.choices(SENTENCES, k=rng.randrange(1, 4))
        fill(paragraph, " ".join(sentences), rng)
        for sentence in sentences:
            claims.append((length, sentence))
            length += len(sentence) + 1
        length -= 1
        if paragraph.runs and rng.random() < 0.3:
            document.add_comment(paragraph.runs[0], "The editor doubts this.", author="Editor")
    return saved(document), claims


def as_it_looks(data):
    """Each character and other content with its formatting and all that it stands in."""
    ours = {
        str(each.comment_id)
        for each in docx.Document(io.BytesIO(data)).comments
        if each.author == "Sourcebook"
    }
    seen = []
    for element in body_of(data).iter():
        name = etree.QName(element).localname
        if any(etree.QName(each).localname == "rPr" for each in element.iterancestors()):
            continue
        if name in ("r", "rPr") or (name.startswith("comment") and element.get(qn("w:id")) in ours):
            continue
        path = [(each.tag, sorted(each.items())) for each in element.iterancestors()]
        look = [
            (each.tag, [pair for pair in each.items() if pair[0] != qn("w:id")])
            for properties in element.xpath("../*[local-name() = 'rPr']")
            for each in properties.iter()
        ]
        own = (element.text or "") if name == "t" else [(name, element.items(), element.text)]
        seen += [(each, look, path) for each in own]
    return seen


def other_parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        changed = ("word/document.xml", "comments.xml", ".rels", "[Content_Types].xml")
        return {n: archive.read(n) for n in archive.namelist() if not n.endswith(changed)}


def doubting(draft, is_doubted):
    """A report in which the supported claims have gained a citation, as in a real one."""
    text, claims = claims_of(draft.text, 2, with_library=False)
    for at, claim in enumerate(claims):
        claim.verdict, claim.note = "unsupported", f"Claim {at}."
        if not is_doubted(at):
            claim.verdict, claim.cited_as, claim.citations = "supported", claim.citations, [2]
    text, claims = with_mended_citations(text, claims)
    return CheckReport(text=text, claims=claims, sources=[])


def commented(data, is_doubted=lambda _: True):
    draft = read_draft(Attached("memo.docx", data), None)
    return commented_draft(draft.name, draft, doubting(draft, is_doubted))


@pytest.mark.parametrize("seed", range(25))
def test_each_comment_covers_its_sentence_and_the_rest_is_unchanged(seed):
    rng = random.Random(seed)
    data, claims = random_draft(rng)
    doubted = [at for at in range(len(claims)) if rng.random() < 0.6]

    after = commented(data, doubted.__contains__).data

    assert comments_in(after) == [
        (*claims[at], f"Could not confirm. Claim {at}.") for at in doubted
    ]
    assert as_it_looks(after) == as_it_looks(data)
    assert comments_in(after, "Editor") == comments_in(data, "Editor")
    assert other_parts(after) == other_parts(data)
    changes = [each.get(qn("w:id")) for each in body_of(after).iter(qn("w:rPrChange"))]
    assert len(set(changes)) == len(changes)


def test_a_commented_draft_can_be_checked_again_without_doubling_its_comments():
    once = commented(word_file("The ferry leaves at six. It is blue."))
    assert once.name == "memo-checked.docx"
    assert comments_in(commented(once.data).data) == comments_in(once.data)


def test_a_footnote_is_commented_on_its_mark_and_a_symbol_does_not_lose_its_sentence():
    document = docx.Document()
    note = "<w:footnote w:id='2'><w:p><w:r><w:t>It is blue.</w:t></w:r></w:p></w:footnote>"
    notes = f"<w:footnotes {W}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    run = document.add_paragraph().add_run("It floats.")
    run._r.append(parse_xml(f"<w:footnoteReference {W} w:id='2'/>"))
    run = document.add_paragraph().add_run("The hull is coated to 40 ")
    run._r.append(parse_xml(f"<w:sym {W} w:font='Symbol' w:char='F06D'/>"))
    run.add_text("m.")

    after = commented(saved(document), lambda at: at > 0).data

    mark, symbol = comments_in(after)
    assert mark == (len("It floats."), "", "Could not confirm. Claim 1.")
    assert (symbol[1], "coated to 40 μm" in symbol[2]) == ("The hull is coated to 40", True)
    assert as_it_looks(after) == as_it_looks(saved(document))


def test_typed_markdown_becomes_a_word_file_with_the_same_comments():
    text = (
        "# Notes\n\nIt is **blue** [1]. See [the pier](https://a.example/b) today.\n\n"
        "1. It is blue.\n\n| Route | Fare |\n|---|---|\n| Skerrow | 12 |"
    )
    draft = Manuscript(text)
    data = commented_draft("Notes", draft, doubting(draft, lambda at: at > 0)).data
    assert [each[:2] for each in comments_in(data)] == [
        (21, "See the pier today."),
        (40, "It is blue."),
        (60, "Skerrow12"),
    ]


def test_a_table_keeps_its_scale_and_only_its_rows_are_claims():
    document = docx.Document()
    table = document.add_table(0, 3)
    for row in (("$ millions", "2025", "2024"), ("Fares", "150", "120"), ("Freight", "9", "8")):
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    data = saved(document)
    assert read_draft(Attached("a.docx", data), None).text.startswith("| $ millions | 2025 |")
    assert [each[1] for each in comments_in(commented(data).data)] == ["Fares150120", "Freight98"]


def test_a_typed_list_number_is_no_claim():
    file = commented(word_file("1. It is blue.", "2) It floats.", "- It is old."))
    assert [each[1] for each in comments_in(file.data)] == [
        "It is blue.",
        "It floats.",
        "It is old.",
    ]


def test_a_template_gets_its_comments_on_a_copy_of_its_text():
    with zipfile.ZipFile(io.BytesIO(word_file("It is blue."))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    types = parts["[Content_Types].xml"]
    parts["[Content_Types].xml"] = types.replace(b"document.main", b"template.main")
    file = commented(zipped(parts))
    assert (comments_in(file.data)[0][1], "copy" in file.notices[0]) == ("It is blue.", True)
