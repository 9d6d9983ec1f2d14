"""A page of docs/ that ships with the app, so its figures have one home and work offline."""

import re

from markdown_it import MarkdownIt
from markupsafe import Markup

from core.config import ROOT
from core.errors import NotFound
from core.ui.shell.markup import site_of, tag

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_LINK_ALONE = re.compile(r"^\[.+\]\(([\w-]+\.md)#([\w-]+)\)$", re.MULTILINE)


def _read(name: str) -> str:
    try:
        return (ROOT / "docs" / name).read_text(encoding="utf-8")
    except OSError:
        raise NotFound(f"docs/{name} is missing from this installation.") from None


def _section(link: re.Match[str]) -> str:
    parts = (part.partition("\n") for part in re.split(r"(?m)^#+ ", _read(link[1])))
    return next((b for title, _, b in parts if title.lower().replace(" ", "-") == link[2]), link[0])


def render_guide(name: str) -> Markup:
    """A line that only links to a section of another page is replaced by that section."""
    tokens = _MARKDOWN.parse(_LINK_ALONE.sub(_section, _read(name)))
    for block in tokens:
        # The other pages of docs/ are not served, so a link to one keeps only its words.
        is_local = False
        for token in block.children or []:
            if token.type == "link_open":
                is_local = not site_of(str(token.attrs["href"]))
                token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
            if token.type in ("link_open", "link_close"):
                token.hidden = is_local
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return tag("article", "sb-prose sb-guide", Markup(html))
