"""The passages that a judge is shown for some claims: whole, unless one runs to pages."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.engine.citations.delimiting import delimited
from core.llm import Model
from core.retrieval.terms import terms
from core.text.sentences import sentence_spans
from core.types import Claim, Passage, Source

_LONGEST, _PIECE = 6000, 2500
_ALIKE_A_CLAIM = 4


@dataclass(frozen=True, eq=False)
class Excerpt:
    """`passage` is what stands from `start` on in a source's passage number `index`."""

    source: Source
    index: int
    start: int
    passage: Passage

    def cost(self, model: Model) -> int:
        return model.count(delimited(self.source.n, self.source.title, [self.passage]))


class Excerpts:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._all = [
            Excerpt(source, index, start, passage.cut(start, end))
            for source in sources
            for index, passage in enumerate(source.passages)
            for start, end in _pieces(passage)
        ]
        self._words = {
            each: set(terms(f"{each.passage.heading}\n{each.passage.text}")) for each in self._all
        }
        self._holding = Counter(word for words in self._words.values() for word in words)

    def within(
        self, claims: Sequence[Claim], room: int, plenty: int, model: Model
    ) -> list[Excerpt]:
        """Each claim's likeliest in turn, to `room` tokens. Then the rest, if all fit `plenty`."""
        ranked = [self._for(claim) for claim in claims]
        turns = (each[at] for at in range(len(self._all)) for each in ranked if at < len(each))
        chosen = dict.fromkeys(turns)
        if sum(len(each.passage.text) for each in self._all) <= plenty * 3:
            chosen |= dict.fromkeys(self._all)
        kept = set()
        for excerpt in chosen:
            if (cost := excerpt.cost(model)) <= room:
                kept.add(excerpt)
                room -= cost
        return [each for each in self._all if each in kept]

    def _for(self, claim: Claim) -> list[Excerpt]:
        """Where the local check looked, then those with most of its rarer words."""
        wanted = set(terms(claim.text))

        def is_evidence(each: Excerpt) -> bool:
            return any(
                (span.n, span.index) == (each.source.n, each.index)
                and each.start < span.end
                and span.start < each.start + len(each.passage.text)
                for span in (*claim.spans, *claim.operands)
            )

        def likeness(each: Excerpt) -> float:
            shared = wanted & self._words[each]
            weight = sum(math.log(1 + len(self._all) / self._holding[word]) for word in shared)
            return weight * (2 if each.source.n in claim.citations else 1)

        alike = sorted(self._all, key=likeness, reverse=True)[:_ALIKE_A_CLAIM]
        return list(dict.fromkeys([*filter(is_evidence, self._all), *alike]))


def _pieces(passage: Passage) -> Iterator[tuple[int, int]]:
    text, start = passage.text, 0
    if len(text) > _LONGEST:
        for first, last, _, row in passage.stretches():
            starts = [0] if row else [at for at, _ in sentence_spans(text[first:last])]
            for cut in (first + at for at in starts):
                if cut - start >= _PIECE:
                    yield start, cut
                    start = cut
    # Text with no sentence's end in it is cut anywhere.
    for at in range(start, len(text), _LONGEST):
        yield at, min(at + _LONGEST, len(text))
