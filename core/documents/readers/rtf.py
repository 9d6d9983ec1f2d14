"""RTF through striprtf. It gives bare text, so the structure is marked in the source first."""

import codecs
import re
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from core.documents.document import Document, Outline
from core.documents.readers import File
from core.documents.readers.tables import add_table

# Private characters, which pass through striprtf unchanged.
_CELL, _ROW, _IN_TABLE, _HEADING = "\ue000", "\ue001", "\ue002", "\ue003"
_MARKS = {
    "cell": _CELL,
    "nestcell": _CELL,
    "row": rf"{_ROW}\par ",
    "intbl": _IN_TABLE,
    # Makes the rest of its group one to ignore.
    "deleted": r"\*",
    "deleted1": r"\*",
    # Hides a link's address, which would land in the middle of its sentence.
    "fldinst": r"\*",
}
_WORD = re.compile(r"\\\\|\\([a-z]+\d*) ?")
_BRACE = re.compile(r"\\.|[{}]", re.S)
_ASIDE = re.compile(r"\{(?:\\\*)?\\(footnote|shptxt)(?![a-z])")


def read(file: File) -> Document:
    encoding = _code_page(file.data)
    source = file.data.decode(encoding, "replace").lstrip()
    source = source[source.index("{") :]

    def field(name: str) -> str:
        found = re.search(rf"\{{\\{name} ([^{{}}]*)\}}", source)
        return _plain(f"{{{found[1]}}}", encoding) if found else ""

    outline = Outline()
    _add_text(outline, _plain(_WORD.sub(_marked, _with_asides_last(source)), encoding))
    day = re.search(r"\\creatim\\yr(\d{4})\\mo(\d+)\\dy(\d+)", source)
    return Document(
        title=field("title") or outline.first_heading(),
        author=field("author"),
        date=f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}" if day else "",
        blocks=outline.blocks,
    )


def _code_page(data: bytes) -> str:
    declared = re.search(rb"\\ansicpg(\d+)", data[:4096])
    try:
        return codecs.lookup(f"cp{int(declared[1]) if declared else 1252}").name
    except LookupError:
        return "cp1252"


def _plain(source: str, encoding: str) -> str:
    text: str = rtf_to_text(source, encoding, errors="replace")  # type: ignore[no-untyped-call]
    # Characters beyond the first plane come as pairs of surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _marked(word: re.Match[str]) -> str:
    if level := re.fullmatch(r"outlinelevel([0-8])", word[1] or ""):
        return f"{{{_HEADING}{level[1]}}}"
    mark = _MARKS.get(word[1])
    return word[0] if mark is None else mark if mark == r"\*" else f"{{{mark}}}"


def _with_asides_last(source: str) -> str:
    """striprtf drops footnotes and text boxes, so they become paragraphs at the end."""
    asides = []
    for opening in _ASIDE.finditer(source):
        depth = 1
        for brace in _BRACE.finditer(source, opening.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                label = "Footnote: " if opening[1] == "footnote" else ""
                asides.append(rf"\par {label}{{{source[opening.end() : brace.end()]}")
                break
    body, brace_at_end, _ = source.rpartition("}")
    return body + "".join(asides) + brace_at_end if asides else source


def _add_text(outline: Outline, text: str) -> None:
    lines: list[str] = []
    for line in text.split("\n"):
        # A cell may hold several paragraphs.
        is_open = lines and _ROW not in lines[-1] and re.search(f"[{_CELL}{_IN_TABLE}]", lines[-1])
        if is_open and re.search(f"[{_CELL}{_ROW}{_IN_TABLE}]", line):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    for is_table, group in groupby(lines, key=lambda line: _CELL in line):
        if is_table:
            rows = [_unmarked(line).removesuffix(_CELL).split(_CELL) for line in group]
            add_table(outline, [[cell.strip() for cell in row] for row in rows])
            continue
        for line in group:
            if level := re.search(rf"{_HEADING}(\d)", line):
                outline.heading(_unmarked(line), int(level[1]))
            else:
                outline.prose(_unmarked(line))


def _unmarked(line: str) -> str:
    return re.sub(rf"{_HEADING}\d|[{_ROW}{_IN_TABLE}]", "", line).strip()
