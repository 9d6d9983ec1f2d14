"""Sources as a judge sees them: text to quote from, cut into parts or excerpts that fit a model."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, groupby

from core.engine.check import Evidence
from core.engine.check.sources import Sentence, prepared
from core.engine.check.wording import keys, language, stems, words
from core.engine.citations.delimiting import delimited, in_context
from core.llm import Model
from core.text.sentences import sentence_spans
from core.text.superscripts import normalised
from core.types import Claim, EvidenceSpan, Passage, Source

_ELLIPSIS = re.compile(r"\.{3,}|…|\[[^\]]{0,40}\]")
# How many sentences an ellipsis may leap.
_LONGEST_LEAP = 6
# A judge is shown a passage whole, unless it runs to pages.
_LONGEST, _PIECE = 6000, 3500
_ALIKE_A_CLAIM = 4


@dataclass(frozen=True)
class _Placed:
    n: int
    index: int
    start: int
    passage: Passage


class SourceText:
    """All passages as one text. A sentence is known by its place in `sentences`."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._titles = {source.n: source.title or source.name for source in sources}
        self._placed: list[_Placed] = []
        position = 0
        for source in sources:
            for index, passage in enumerate(source.passages):
                self._placed.append(_Placed(source.n, index, position, passage))
                position += len(passage.text) + 1
        self.evidence = Evidence.of([each.passage for each in self._placed])
        self.text = self.evidence.text

    @cached_property
    def sentences(self) -> list[Sentence]:
        """As the checker has them, so without those that give orders to a model."""
        return prepared(self.evidence).sentences

    @cached_property
    def by_source(self) -> list[tuple[int, Evidence]]:
        """Each source's text, and where it begins."""
        runs = (list(run) for _, run in groupby(self._placed, key=lambda each: each.n))
        return [(run[0].start, Evidence.of([each.passage for each in run])) for run in runs]

    @cached_property
    def languages(self) -> set[str]:
        return {language(evidence.text) for _, evidence in self.by_source}

    @property
    def is_english(self) -> bool:
        return self.languages == {"en"}

    @cached_property
    def flat(self) -> str:
        return flattened(self.text)

    def holding(self, stem: str) -> int:
        """The number of sentences with this word."""
        return prepared(self.evidence).counts[stem]

    @cached_property
    def _phrases(self) -> tuple[str, list[int]]:
        """The words alone, and where each sentence begins among them."""
        each = ["".join(f" {key}" for key in keys(one.text)) for one in self.sentences]
        return "".join(each) + " ", [0, *accumulate(map(len, each))]

    def find(self, quote: str, near: str = "") -> list[int]:
        """The sentences that hold `quote`; none if any of its words differ.

        Case, spacing and punctuation are free, and an ellipsis may leave words out. Of several
        places, the one that shares most words with `near` is taken.
        """
        wanted = set(keys(near))
        pieces = [piece for piece in _ELLIPSIS.split(quote) if keys(piece)]
        places = self._places([quote]) or (self._places(pieces) if pieces else [])
        return max(places, key=lambda at: len(wanted & set(keys(self.said(at)))), default=[])

    def find_all(self, quotes: Sequence[str], near: str = "") -> list[int]:
        """The sentences that hold the quotes; none if any quote is not in the source."""
        places = [self.find(quote, near) for quote in quotes]
        return sorted({index for place in places for index in place}) if all(places) else []

    def _places(self, pieces: list[str]) -> list[list[int]]:
        whole, starts = self._phrases
        first, *rest = (f" {' '.join(keys(piece))} " for piece in pieces)

        def sentences(start: int, length: int) -> range:
            return range(bisect_right(starts, start) - 1, bisect_left(starts, start + length - 1))

        places: list[list[int]] = []
        start = whole.find(first) if first.strip() else -1
        while start >= 0 and len(places) < 50:
            found, at = [*sentences(start, len(first))], start + len(first) - 1
            for piece in rest:
                limit = starts[min(found[-1] + _LONGEST_LEAP + 1, len(starts) - 1)] + 1
                if (at := whole.find(piece, at, limit)) < 0:
                    break
                found += sentences(at, len(piece))
                at += len(piece) - 1
            else:
                places.append(sorted(set(found)))
            start = whole.find(first, start + 1)
        return places

    def said(self, sentences: Sequence[int]) -> str:
        return "\n".join(self.sentences[index].text for index in sentences)

    def spans(self, sentences: Sequence[int]) -> list[EvidenceSpan]:
        spans = []
        for index in sentences:
            sentence = self.sentences[index]
            place = bisect_right(self._placed, sentence.start, key=lambda each: each.start) - 1
            within = self._placed[place]
            start = sentence.start - within.start
            end = start + len(sentence.text)
            spans.append(EvidenceSpan(n=within.n, index=within.index, start=start, end=end))
        return spans

    def sentence_at(self, position: int) -> int:
        return max(0, bisect_right(self.sentences, position, key=lambda each: each.start) - 1)

    def in_parts(self, model: Model, room: int) -> list[str]:
        """Every word of the source, delimited for prompts, in parts of at most `room` tokens."""

        def fits(tokens: int, passage: Passage) -> bool:
            return model.count(in_context(passage)) + 8 <= tokens

        parts: list[list[tuple[int, Passage]]] = [[]]
        left = room
        for placed in self._placed:
            label = model.count(delimited(placed.n, self._titles[placed.n], []))
            whole = placed.passage.model_copy(update={"heading": placed.passage.heading[-200:]})
            for _, piece in _pieces(whole, partial(fits, room - label)):
                cost = model.count(f"{in_context(piece)}\n\n")
                goes_on = bool(parts[-1]) and parts[-1][-1][0] == placed.n
                if parts[-1] and cost + label * (not goes_on) > left:
                    parts, left, goes_on = [*parts, []], room, False
                parts[-1].append((placed.n, piece))
                left -= cost + label * (not goes_on)
        return [
            "\n\n".join(
                delimited(n, self._titles[n], [passage for _, passage in run])
                for n, run in groupby(part, key=lambda pair: pair[0])
            )
            for part in parts
        ]


def flattened(text: str) -> str:
    """Without differences of case, spacing or dashes."""
    text = normalised(text).casefold().translate(str.maketrans("–—−’", "---'"))
    return re.sub(r"(?<=\d) (?=%)", "", " ".join(text.split()))


def _pieces(
    passage: Passage, fits: Callable[[Passage], bool], start: int = 0
) -> list[tuple[int, Passage]]:
    """A passage halved until it fits, between rows or sentences if it can be, and their starts."""
    text, middle = passage.text, len(passage.text) // 2
    if len(text) < 80 or fits(passage):
        return [(start, passage)]
    first = max(0, middle - _PIECE)
    near = text[first : middle + _PIECE]
    cuts = [row.start for table in passage.tables for row in table.rows if row.start]
    cuts = cuts or [first + at for at, _ in sentence_spans(near)[1:]]
    cuts = cuts or [first + word.start for word in words(near)[1:]] or [middle]
    cut = min(cuts, key=lambda each: abs(each - middle))
    left, right = passage.cut(0, cut), passage.cut(cut, len(text))
    return _pieces(left, fits, start) + _pieces(right, fits, start + cut)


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
            Excerpt(source, index, start, piece)
            for source in sources
            for index, passage in enumerate(source.passages)
            for start, piece in (
                [(0, passage)]
                if len(passage.text) <= _LONGEST
                else _pieces(passage, lambda each: len(each.text) <= _PIECE)
            )
        ]
        self._words = {
            each: set(stems(f"{each.passage.heading}\n{each.passage.text}")) for each in self._all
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
        wanted = set(stems(claim.text))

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
