"""What code can decide about a sentence's figures, before any model reads it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from core.engine.check.judgement import Judgement
from core.engine.check.selection import Source
from core.engine.check.statements import Statement


class Settled(NamedTuple):
    """`judgement` is on the figures. It is final unless there are `facts`.

    `facts` says in plain sentences what code verified. The model reads it as one more source, and
    judges whether the sentence says anything else that the sources do not.
    """

    judgement: Judgement
    facts: str = ""


def settle(
    statement: Statement, sources: Sequence[Source], sums: Sequence[str] = ()
) -> Settled | None:
    """None where code has nothing to say."""
    return None


def with_words(figures: Judgement, words: Judgement, count: int) -> Judgement:
    """Joins the verdict on the figures with the model's on the whole. `count` sources are real."""
    spans = [span for span in words.spans if span[0] < count]
    if words.verdict == "supported":
        spans = sorted({*figures.spans, *spans})
        return replace(figures, score=words.score, spans=spans, checked_by=words.checked_by)
    note = f"The figures are right, but the rest was not confirmed. {words.note or ''}".strip()
    verdict = "unsupported" if words.verdict == "contradicted" else words.verdict
    return replace(
        figures,
        verdict=verdict,
        score=words.score,
        note=note,
        uncertain=words.uncertain,
        checked_by=words.checked_by,
    )
