"""Markdown written anew from the blocks, so that nothing of a model's or a source's stays live."""

import re
from collections.abc import Sequence
from itertools import groupby
from urllib.parse import quote

from core.export.blocks import (
    Block,
    Code,
    Line,
    Listing,
    Quote,
    Sheet,
    Span,
    Table,
    by_column,
)
from core.export.reading import inline_text

# Not every reader takes a backslash before these.
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_SIGN = re.compile(r"[\\`*\[\]<|~$]|&(?=#?\w*+(?:;|$))|(?<![^\W_])_|_(?![^\W_])|!$|\{(?=[{%:])")
_BEGINS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>+=:-]))", re.MULTILINE)
# Viewers run or draw some other languages, such as `math` and `mermaid`.
_LANGUAGE = re.compile(
    r"bash|c|cpp|csharp|css|diff|go|html|ini|java|javascript|js|json|kotlin|php|py|python|r|ruby"
    r"|rust|sh|shell|sql|swift|text|toml|ts|typescript|xml|yaml"
)


def write(sheet: Sheet) -> bytes:
    return (_blocks(sheet.blocks) + "\n").encode()


def _blocks(blocks: Sequence[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Line() if block.level:
            text = re.sub(r"(?<!#)#++$", lambda run: r"\#" * len(run[0]), _inline(block, " "))
            return f"{'#' * block.level} {text}"
        case Line():
            return _paragraph(block)
        case Listing():
            return _listing(block)
        case Quote():
            lines = _blocks(block.blocks).split("\n")
            return "\n".join(f"> {line}" if line else ">" for line in lines)
        case Code():
            fence = _ticks(block.text, 3)
            language = block.language if _LANGUAGE.fullmatch(block.language) else ""
            return f"{fence}{language}\n{block.text}\n{fence}"
        case Table():
            return _table(block)
    return "***"


def _table(table: Table) -> str:
    """Markdown has one header row and no spans, so a column's name joins those above it."""

    def written(cell: Line) -> str:
        return _inline(cell, " ", in_cell=True)

    head, rule = [], []
    for cells in zip(*map(by_column, table.rows), strict=True):
        head.append(" ".join(filter(None, map(written, cells[: table.head]))))
        rule.append("---:" if any(cell.is_figure for cell in cells[: table.head]) else "---")
    body = (
        [text for cell in row for text in (written(cell), *[""] * (cell.across - 1))]
        for row in table.rows[table.head :]
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))


def _paragraph(line: Line) -> str:
    # An indented line would become code, and two spaces at a line's end keep its break.
    text = "\n".join(each.strip() for each in _inline(line, "\n").split("\n"))
    text = _BEGINS_A_BLOCK.sub(r"\1\\", text)
    return re.sub(r"(?<=.)\n(?=.)", "  \n", re.sub(r"\n{3,}", "\n\n", text))


def _listing(listing: Listing) -> str:
    items = []
    for index, blocks in enumerate(listing.items):
        sign = "- " if listing.start is None else f"{listing.start + index}. "
        first, *rest = _blocks(blocks).split("\n")
        items.append("\n".join([sign + first, *(line and " " * len(sign) + line for line in rest)]))
    return "\n".join(items)


def _inline(line: Line, newline: str, *, in_cell: bool = False) -> str:
    """Emphasis works only between some characters; where it would not, it is left out."""
    styled = _spans(line.spans, newline, in_cell, emphasis=True)
    if any(map(_emphasis, line.spans)):
        read = inline_text(styled.replace("\\|", "|") if in_cell else styled)
        if read.split() != line.text.split():
            return _spans(line.spans, newline, in_cell, emphasis=False)
    return styled


def _emphasis(span: Span) -> str:
    return "~~" * span.struck + "**" * (span.bold or span.highlit) + "*" * span.italic


def _spans(spans: Sequence[Span], newline: str, in_cell: bool, *, emphasis: bool) -> str:
    written = ""
    for (signs, url), run in groupby(spans, lambda span: (_emphasis(span) * emphasis, span.url)):
        text = _words(list(run), in_cell, after=written).replace("\n", " " if url else newline)
        if url:
            text = f"[{text}]({quote(url, safe='%/:?#@!&+,;=')})"
        written += re.sub(r"\S(?:.*\S)?", rf"{signs}\g<0>{signs[::-1]}", text) if signs else text
    return written.strip()


def _words(spans: Sequence[Span], in_cell: bool, *, after: str) -> str:
    written = ""
    for (code, bracketed), run in groupby(spans, lambda span: (span.code, span.bracketed)):
        text = "".join(span.text for span in run)
        follows = (written or after)[-1:]
        if code and follows != "`":
            text = text.replace("\n", " ")
            ticks, pad = _ticks(text, 1), " " * ("`" in text)
            text = text.replace("|", "\\|") if in_cell else text
            text = f"{ticks}{pad}{text}{pad}{ticks}"
        elif not bracketed:
            text = _SIGN.sub(lambda sign: _ENTITIES.get(sign[0], f"\\{sign[0]}"), text)
            # Either would turn the citation before it into a link.
            text = "\\" + text if follows == "]" and text[:1] in ("(", ":") else text
        written += text
    return written


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
