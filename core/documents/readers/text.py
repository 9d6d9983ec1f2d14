"""Plain text: its characters, its paragraphs with hard wraps undone, its headings and tables."""

import re
from collections.abc import Sequence
from itertools import groupby

from core.documents.document import Document, Outline, clean
from core.documents.readers import File
from core.documents.readers.tables import add_table, stretches

LOST_BYTES = "Some bytes are not valid {} and are shown as \ufffd."
_GUESSED = (
    "The text is not UTF-8 and was read as {}. "
    "If letters or signs such as £ and µ look wrong, save it as UTF-8 and add it again."
)

_UNDERLINE = re.compile(r"""([-=~^*#+"])\1{2,}""")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]|>>>)\s|[A-Z][\w ]{0,20}: |\d{4}-\d\d-\d\d[ T:]")
_NARROWEST_WRAP = 38
_WIDEST_WRAP = 135
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
# Leaving out the rare code pages keeps them from winning on short texts.
_USUAL = [
    *("ascii", "utf-16-le", "utf-16-be", "iso2022_jp_2", "euc_jis_2004", "cp932", "cp949"),
    *("gb18030", "big5hkscs", "cp874", "cp866", "koi8-r", "koi8-u", "iso8859-2", "mac-roman"),
    *(f"cp{page}" for page in range(1250, 1259)),
]


def encoding_of(data: bytes, declared: str | None = None) -> tuple[str, list[str]]:
    """With a notice if it is a guess. `declared` is the charset that a server or a mail names."""
    import chardet
    import webencodings
    from chardet.registry import lookup_encoding

    label = webencodings.lookup(declared or "")
    named = label and lookup_encoding(label.codec_info.name)
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        compat_names=False,
        include_encodings=_UNICODE + ([named] if named else _USUAL),
        no_match_encoding=named or "utf-8",
    )
    encoding = found["encoding"] or named or "utf-8"
    # chardet gives another type than plain text where the markup names its own encoding.
    is_declared = named or found["mime_type"] != "text/plain"
    if is_declared or encoding.startswith("utf") or data.isascii():
        return encoding.replace("ascii", "utf-8"), []
    return encoding, [_GUESSED.format(encoding)]


def decode(data: bytes, declared: str | None = None) -> tuple[str, list[str]]:
    """The text, with line ends as "\\n", and a notice if any of it had to be guessed or lost."""
    encoding, notices = encoding_of(data, declared)
    text = data.decode(encoding, "replace")
    if "\ufffd" in text:
        notices.append(LOST_BYTES.format(encoding))
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), notices


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    document = from_text(text)
    document.notices = notices
    return document


def from_text(text: str) -> Document:
    outline = Outline()
    underlines: list[str] = []
    for stretch in stretches(clean(text.replace("\f", "\n\n")).split("\n")):
        if stretch.rows:
            add_table(outline, stretch.rows, has_names=stretch.has_names)
        else:
            _add_paragraphs(outline, stretch.lines, underlines)
    return Document(title=outline.first_heading(), blocks=outline.blocks)


def _add_paragraphs(outline: Outline, text: Sequence[str], underlines: list[str]) -> None:
    """`underlines` gathers the characters that underline headings, the highest level's first."""
    for _, paragraph in groupby(map(str.rstrip, text), bool):
        lines = list(filter(None, paragraph))
        if len(lines) > 2 and lines[0] == lines[2] and _UNDERLINE.fullmatch(lines[0]):
            del lines[0]
        if len(lines) > 1 and len(lines[0]) <= 120 and _UNDERLINE.fullmatch(lines[1]):
            if lines[1][0] not in underlines:
                underlines.append(lines[1][0])
            outline.heading(lines[0], underlines.index(lines[1][0]))
            del lines[:2]
        for run in _unwrap(lines):
            outline.prose("\n".join(run))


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
