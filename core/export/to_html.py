"""One HTML file with no script, which loads nothing else."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from core.export.blocks import Block, Code, Line, Listing, Quote, Sheet, Span, Table
from core.types.exports import HTML_POLICY

_TAGS = {"code": "code", "bold": "strong", "italic": "em", "struck": "s", "highlit": "mark"}


def write(sheet: Sheet) -> bytes:
    styles = Path(__file__).with_name("paper.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{HTML_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(sheet.title)}</title>\n<style>\n{styles}</style>\n</head>\n"
        f"<body>\n<main>\n{fragment(sheet.blocks)}\n</main>\n</body>\n</html>\n"
    ).encode()


def fragment(blocks: Sequence[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Line():
            return _line(f"h{block.level}" if block.level else "p", block)
        case Listing():
            items = "".join(f"<li>{fragment(item)}</li>" for item in block.items)
            if block.start is None:
                return f"<ul>{items}</ul>"
            return f'<ol start="{block.start}">{items}</ol>'
        case Quote():
            return f"<blockquote>{fragment(block.blocks)}</blockquote>"
        case Code():
            return f"<pre><code>{escape(block.text)}</code></pre>"
        case Table():
            head = "".join(_row("th", row) for row in block.rows[: block.head])
            rows = "\n".join(_row("td", row) for row in block.rows[block.head :])
            table = f"<table>{head and f'<thead>{head}</thead>'}<tbody>{rows}</tbody></table>"
            direction = ' dir="rtl"' * block.rtl
            return f'<div class="wide"{direction}>{table}</div>'
    return "<hr>"


def _row(name: str, cells: Sequence[Line]) -> str:
    return f"<tr>{''.join(_line(name, cell) for cell in cells)}</tr>"


def _line(name: str, line: Line) -> str:
    attributes = f' id="{line.anchor}"' * bool(line.anchor)
    attributes += ' class="small"' * line.small + ' dir="rtl"' * line.rtl
    attributes += f' colspan="{line.across}"' * (line.across > 1)
    attributes += ' class="figure"' * line.is_figure
    return f"<{name}{attributes}>{''.join(map(_span, line.spans))}</{name}>"


def _span(span: Span) -> str:
    html = escape(span.text).replace("\n", "<br>\n")
    for style, name in _TAGS.items():
        if getattr(span, style):
            html = f"<{name}>{html}</{name}>"
    if span.url:
        return f'<a href="{escape(span.url)}" rel="noopener noreferrer">{html}</a>'
    if span.target:
        return f'<a href="#{span.target}" class="{span.tone}">{html}</a>'
    return f'<span class="{span.tone}">{html}</span>' if span.tone else html
