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
    citations to passages, and get no verdict.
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


@dataclass(frozen=True)
class Paper:
    title: str
    parts: Sequence[Part]
    byline: str = ""
