"""Word drafts, and what their comments say and cover."""

import io
import zipfile

import docx
from docx.oxml.ns import qn
from lxml import etree

from tests.documents.making import saved


def word_file(*paragraphs):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    return saved(document)


def body_of(data):
    return etree.fromstring(zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml"))


def comments_in(data, author="Sourcebook"):
    """Each comment's place among the text's characters, the text that it covers, and its words."""
    text, starts, ends = "", {}, {}
    for element in body_of(data).iter():
        if element.tag == qn("w:t"):
            text += element.text or ""
        elif element.tag in (qn("w:commentRangeStart"), qn("w:commentRangeEnd")):
            edges = starts if element.tag == qn("w:commentRangeStart") else ends
            edges[int(element.get(qn("w:id")))] = len(text)
    return [
        (start := starts[each.comment_id], text[start : ends[each.comment_id]], each.text)
        for each in docx.Document(io.BytesIO(data)).comments
        if each.author == author
    ]
