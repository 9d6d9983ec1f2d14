"""A page of docs/ that ships with the app, so its figures have one home and work offline."""

from markdown_it import MarkdownIt
from markupsafe import Markup

from core.config import ROOT
from core.errors import NotFound
from core.ui.markup import site_of, tag

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def render_guide(name: str) -> Markup:
    try:
        tokens = _MARKDOWN.parse((ROOT / "docs" / name).read_text(encoding="utf-8"))
    except OSError:
        raise NotFound(f"docs/{name} is missing from this installation.") from None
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
