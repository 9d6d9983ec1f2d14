"""Markdown, read as the HTML that it stands for, so that the two formats agree."""

import re
from html import escape

import yaml
from lxml.html.defs import tags as html_tags
from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from core.documents.document import Document, Outline, clean
from core.documents.readers import File
from core.documents.readers.html.blocks import outline_of, parse
from core.documents.readers.text import decode, from_text

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.S)
_TAG = re.compile(r"</?([A-Za-z][\w-]*+)[^<>]*>")
_KNOWN_TAGS = html_tags | {"details", "summary", "picture", "mark", "figure", "figcaption"}
_MATHML = re.compile(r"m(?:ath|[ino]|row|frac|sqrt|root|text|su[bp]|subsup|over|under|underover)")
# A list takes two levels.
_DEEPEST = 120


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    document = from_markdown(text)
    document.notices += notices
    return document


def from_markdown(text: str) -> Document:
    fields, body = _front_matter(clean(text))
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    # A short footnote would be taken for the address of a link, and dropped.
    body = re.sub(r"(?m)^\[\^(?=[^\]\n]+\]:)", r"\n\\[^", body)
    tokens = parser.parse(body)
    if (widened := _with_wide_headers(body, tokens)) != body:
        tokens = parser.parse(widened)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        # The parser drops all that follows such a place.
        document = from_text(body)
        document.notices = ["Its lists are nested too deeply, so it was read as plain text."]
    else:
        html = _TAG.sub(_keep_placeholder, parser.renderer.render(tokens, parser.options, {}))
        outline = outline_of(parse(html))
        document = Document(title=outline.first_heading(), blocks=outline.blocks)
    facts = Outline()
    for name, value in fields.items():
        facts.prose(value and f"{name}: {value}")
    document.blocks[:0] = facts.blocks
    named = {name.lower(): value for name, value in fields.items()}
    document.title = named.get("title") or document.title
    document.author = named.get("author") or named.get("authors", "")
    document.date = named.get("date", "")
    return document


def _with_wide_headers(text: str, tokens: list[Token]) -> str:
    """Add empty names to a table that has rows longer than its header, which would be cut off."""
    lines = text.split("\n")
    for start, end in (token.map for token in tokens if token.type == "table_open" and token.map):
        widths = [len(escapedSplit(_inside_bars(line))) for line in lines[start:end]]
        if (more := max(widths) - widths[1]) > 0:
            for at, cell in ((start, " |"), (start + 1, "-|")):
                lines[at] = lines[at].rstrip().removesuffix("|") + "|" + cell * more
    return "\n".join(lines)


def _inside_bars(line: str) -> str:
    return line.lstrip("> \t").rstrip().removeprefix("|").removesuffix("|")


def _keep_placeholder(tag: re.Match[str]) -> str:
    """`<your-name>` and `List<String>` are words, not markup."""
    return tag[0] if tag[1].lower() in _KNOWN_TAGS or _MATHML.fullmatch(tag[1]) else escape(tag[0])


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    match = _FRONT_MATTER.match(text)
    try:
        root = yaml.compose(match[1], yaml.BaseLoader) if match else None
    except (yaml.YAMLError, RecursionError):
        root = None
    if not match or not isinstance(root, yaml.MappingNode):
        return {}, text
    fields = {_plain(name, match[1]): _plain(value, match[1]) for name, value in root.value}
    return fields, text[match.end() :]


def _plain(node: yaml.Node, source: str) -> str:
    """A value or a list of values; anything deeper stays as it was written."""
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if all(isinstance(item, yaml.ScalarNode) for item in items):
        return ", ".join(item.value for item in items)
    return source[node.start_mark.index : node.end_mark.index]
