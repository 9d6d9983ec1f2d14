"""How a model's Markdown is read, for the page and for exports alike.

Offsets into the text do not survive parsing, so they travel through it as short placeholders.
"""

import re
import secrets
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

from core.engine.citations.markers import find_markers
from core.types import Claim

# Punctuation at both ends leaves emphasis beside it working; the random part cannot be forged.
OPEN, CLOSE = f"⸢{secrets.token_hex(6)}", "⸣"
PLACEHOLDER = re.compile(f"{OPEN}(start|end|cite)([0-9]*){CLOSE}")
_BLOCK_PREFIX = re.compile(r"(?:[ \t>|]|(?:[-*+]|\d+[.)]|#{1,6})[ \t])*")


def is_web_address(url: str | None) -> bool:
    """Nothing else may become a link."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


class ProseParser(MarkdownIt):
    """Markdown without raw HTML, images, or links to anything but the web."""

    def __init__(self, **how: Any) -> None:
        super().__init__("commonmark", {"html": False, "breaks": True}, **how)
        self.enable(["table", "strikethrough"]).disable(["image", "reference"])

    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


def with_placeholders(text: str, claims: Sequence[Claim]) -> str:
    # (from, to, order among edits at one place, what to put there)
    edits = [(m.start, m.end, 2, f"cite{m.n or ''}") for m in find_markers(text)]
    for index, claim in enumerate(claims):
        line_start = text.rfind("\n", 0, claim.start) + 1
        prefix = _BLOCK_PREFIX.match(text, line_start)
        start = max(claim.start, prefix.end() if prefix else 0)
        end = len(text[: claim.end].rstrip(" \t\n|"))
        if start < end:
            edits += [(start, start, 1, f"start{index}"), (end, end, 0, f"end{index}")]
    pieces, done = [], 0
    for start, end, _, name in sorted(edits):
        pieces += [text[done:start], OPEN, name, CLOSE]
        done = max(done, end)
    return "".join(pieces) + text[done:]
