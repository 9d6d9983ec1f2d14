"""Markdown, read as the HTML that it stands for, so that the two formats agree."""

import re
from html import escape

import yaml
from lxml.html.defs import tags as html_tags
from markdown_it import MarkdownIt

from core.documents.document import Document, clean
from core.documents.readers import File
from core.documents.readers.html_blocks import outline_of, parse
from core.documents.readers.text import decode

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.S)
_TAG = re.compile(r"</?([A-Za-z][\w-]*)[^<>]*>")
_KNOWN_TAGS = html_tags | {"details", "summary", "picture", "mark"}


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    document = from_markdown(text)
    document.notices = notices
    return document


def from_markdown(text: str) -> Document:
    fields, body = _front_matter(clean(text))
    parser = MarkdownIt("commonmark").enable("table")
    # A short footnote would be taken for the address of a link, and dropped.
    body = re.sub(r"(?m)^\[\^(?=[^\]\n]+\]:)", r"\n\\[^", body)
    html = _TAG.sub(_keep_placeholder, parser.render(body))
    outline = outline_of(parse(html))
    return Document(
        title=fields.get("title") or outline.first_heading(),
        author=fields.get("author") or fields.get("authors", ""),
        date=fields.get("date", ""),
        blocks=outline.blocks,
    )


def _keep_placeholder(tag: re.Match[str]) -> str:
    """`<your-name>` and `List<String>` are words, not markup."""
    return tag[0] if tag[1].lower() in _KNOWN_TAGS else escape(tag[0])


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    match = _FRONT_MATTER.match(text)
    try:
        fields = yaml.load(match[1], yaml.BaseLoader) if match else None
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not match or not isinstance(fields, dict):
        return {}, text
    plain = {}
    for name, value in fields.items():
        values = value if isinstance(value, list) else [value]
        plain[name.lower()] = ", ".join(item for item in values if isinstance(item, str))
    return plain, text[match.end() :]
