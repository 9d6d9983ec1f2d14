"""Source code and configuration, with its lines kept, under its top-level definitions."""

import re

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.text import decode

_DEFINITION = re.compile(
    r"^(?:(?:export|default|public|private|static|final|abstract|async|pub(?:\(\w+\))?) )*"
    r"(?:def|class|function|func|fn|fun|struct|enum|trait|interface|impl|module|sub) "
    r"(?:\([^)\n]*\) )?([\w$]+)",
    re.M,
)


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    outline = Outline()
    # Cut only before an unindented line, so that a function stays with its comment and its body.
    for chunk in re.split(r"(?<=\S)[ \t]*+\n(?:[ \t]*+\n)++(?=\S)", text):
        outline.label(", ".join(_DEFINITION.findall(chunk)[:3]), 1)
        outline.code(chunk)
    return Document(blocks=outline.blocks, notices=notices)
