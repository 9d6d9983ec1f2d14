"""Plain text: paragraphs with their hard wraps undone, and underlined headings."""

import re

from core.documents.document import Document, Outline, clean
from core.documents.encoding import decode
from core.documents.readers import File

_UNDERLINE = re.compile(r"""([-=~^*#+"])\1{2,}""")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]|>>>)\s|[A-Z][\w ]{0,20}: |\d{4}-\d\d-\d\d[ T:]")
_NARROWEST_WRAP = 38
_WIDEST_WRAP = 135


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    document = from_text(text)
    document.notices = notices
    return document


def from_text(text: str) -> Document:
    outline = Outline()
    underlines: list[str] = []
    for paragraph in re.split(r"\n\s*\n|\f", text):
        lines = [line.rstrip() for line in clean(paragraph).split("\n") if line.strip()]
        if len(lines) > 2 and lines[0] == lines[2] and _UNDERLINE.fullmatch(lines[0]):
            del lines[0]
        if len(lines) > 1 and len(lines[0]) <= 120 and _UNDERLINE.fullmatch(lines[1]):
            if lines[1][0] not in underlines:
                underlines.append(lines[1][0])
            outline.heading(lines[0], underlines.index(lines[1][0]))
            del lines[:2]
        for run in _unwrap(lines):
            outline.prose("\n".join(run))
    return Document(title=outline.first_heading(), blocks=outline.blocks)


def _unwrap(lines: list[str]) -> list[list[str]]:
    """Group the lines that were broken only because the next word did not fit."""
    width = max(map(len, lines), default=0)
    runs: list[list[str]] = []
    for line in lines:
        if runs and _was_wrapped(runs[-1][-1], line.strip(), width):
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _was_wrapped(line: str, following: str, width: int) -> bool:
    if _ITEM.match(following) or "\t" in line.strip() or line[-1] in "。！？":
        return False
    if following[0].islower() and line[-1] not in ".!?" and len(line) >= width / 2:
        return width >= _NARROWEST_WRAP / 2
    is_full = len(line) + len(following.split()[0]) >= width * 0.9
    return is_full and _NARROWEST_WRAP <= width <= _WIDEST_WRAP
