"""What is to be exported, in no format yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.types import Claim, Source


@dataclass(frozen=True)
class Part:
    """A section. Every string is plain text, but `text` where `style` is "markdown".

    In Markdown, `[n]` cites `sources`, and the claims' offsets place their verdicts. With
    "quotations" the claims are set in place of the text. Claims that are not `checked` link
    citations to passages, and get no verdict. Sources that nothing cites are only named,
    unless `also_quoted` gives a heading to quote them under.
    """

    heading: str = ""
    text: str = ""
    claims: Sequence[Claim] = ()
    sources: Sequence[Source] = ()
    style: Literal["markdown", "plain", "quotations"] = "markdown"
    checked: bool = True
    withheld: int = 0
    label: str = ""
    notices: Sequence[str] = ()
    lists: Sequence[tuple[str, Sequence[str]]] = ()
    table: Sequence[Sequence[str]] = ()
    also_quoted: str = ""


@dataclass(frozen=True)
class Paper:
    """With `contents`, it opens with links to its parts."""

    title: str
    parts: Sequence[Part]
    byline: str = ""
    contents: bool = False
