"""What the checker is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from core.types import CheckedBy, Passage, Verdict

# An index into the sources, then a start and an end in that source's text.
Span = tuple[int, int, int]


@dataclass(frozen=True)
class Evidence:
    """One passage, or a whole source of any length.

    `passages` are those that make up the text, where they have tables or a scale.
    """

    text: str
    title: str = ""
    passages: tuple[Passage, ...] = field(default=(), hash=False)

    @classmethod
    def of(cls, passages: Sequence[Passage], title: str = "") -> "Evidence":
        text = "\n".join(passage.text for passage in passages)
        has_structure = any(passage.tables or passage.scale for passage in passages)
        return cls(text, title, tuple(passages) if has_structure else ())


class Case(NamedTuple):
    """`before` is the preceding sentence, a list's lead-in, or a table's header row.

    `sums` are the sentences of the same text that spell out a sum, whose results it may use.
    """

    claim: str
    sources: Sequence[Evidence]
    before: str = ""
    sums: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judgement:
    """`score` is the probability that the sources say so; None when unchecked.

    `evidence` is the text of `spans`, with the whole row where they are cells of a table. For a
    claim that failed, it is what came closest.
    """

    verdict: Verdict
    score: float | None = None
    evidence: str | None = None
    note: str | None = None
    spans: list[Span] = field(default_factory=list)
    uncertain: bool = False
    cells: list[Span] = field(default_factory=list)
    checked_by: CheckedBy | None = None
    working: str | None = None
    operands: list[Span] = field(default_factory=list)
    refuted: bool = False
