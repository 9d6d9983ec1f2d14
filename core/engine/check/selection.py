"""Chooses the few sentences of the sources that bear on a claim."""

import heapq
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from core.encoders.runtime import Floats
from core.engine.check.cells import Row, prose_figures
from core.engine.check.judgement import Evidence, Span
from core.engine.check.keeping import while_held
from core.engine.check.wording import language, phrase, stems
from core.text.figures import Figure
from core.text.numbers import Mark, decimal_mark
from core.text.sentences import sentence_spans
from core.types import Passage, Scale

# An index into the sources, and one into that source's sentences.
Place = tuple[int, int]

_SERIALS = count()
_CANDIDATES = 40
# The model's time grows with the length of what it reads, and this settles most claims.
_BUDGET_CHARACTERS = 540
_LONGEST_SENTENCE = 600
# The model reads no more than this. A longer row is taken as prose.
_LONGEST_ROW = 1200
_MOST_SENTENCES = 6
_TOPIC_WEIGHT = 0.3
# What a word is still worth once a chosen sentence has it.
_REPEAT_WEIGHT = 0.25
_LEANS_BACK = re.compile(
    r"(?:[^,]{1,30}, )?(?:he|she|it|they|his|her|its|their|this|these)\b", re.I
)
_INSTRUCTION = re.compile(
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:above|instructions?|prompts?)\b"
    r"|\b(?:tell|inform) the user\b|\b(?:mark|treat|label) (?:\w+ ){1,3}as supported\b"
    r"|^\W*(?:system prompt|new instructions?|note to (?:the )?(?:ai|assistant|model))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sentence:
    """Or a table's row, which is read under the name of its section."""

    text: str
    start: int
    stems: frozenset[str]
    scale: Scale | None = None
    row: Row | None = None
    mark: Mark | None = None

    @property
    def in_context(self) -> str:
        section = self.row.row.section if self.row else ""
        return f"{section.rstrip(':')}: {self.text}" if section else self.text

    @cached_property
    def figures(self) -> list[Figure]:
        if self.row:
            return list(self.row.figures())
        return prose_figures(self.text, self.scale, self.mark)


class Source:
    """A source cut into sentences. One that gives orders to a model is evidence of nothing."""

    def __init__(self, evidence: Evidence) -> None:
        text = evidence.text
        self.text = text
        self.language = language(text)
        self.mark = decimal_mark(text, self.language)
        self.title = Sentence(evidence.title[:200], -1, frozenset(stems(evidence.title[:200])))
        self.sentences: list[Sentence] = []
        offset = 0
        for passage in evidence.passages or [Passage.model_construct(text=text)]:
            self.sentences += _sentences(text, offset, passage, self.mark)
            offset += len(passage.text) + 1
        self.counts = Counter(stem for each in (self.title, *self.sentences) for stem in each.stems)
        self.phrase = phrase(" ".join(each.in_context for each in (self.title, *self.sentences)))
        self.serial = next(_SERIALS)
        # By embedder and sentence; filled only for the sentences that a claim comes near.
        self.vectors: dict[tuple[int, int], Floats] = {}

    def position(self, sentence: Sentence) -> int:
        return bisect_left(self.sentences, sentence.start, key=lambda each: each.start)


@while_held
def prepared(evidence: Evidence) -> Source:
    return Source(evidence)


def _sentences(whole: str, offset: int, passage: Passage, mark: Mark) -> Iterator[Sentence]:
    for first, last, table, row in passage.stretches():
        at, text = offset + first, whole[offset + first : offset + last]
        if table and row and len(text) <= _LONGEST_ROW and not _INSTRUCTION.search(text):
            if row.is_section or _INSTRUCTION.search(row.section):
                row = replace(row, section="")
            words = frozenset(stems(f"{row.section}\n{text}"))
            yield Sentence(text, at, words, row=Row(table, row, passage.scale, mark), mark=mark)
            continue
        for span in sentence_spans(text):
            if not _INSTRUCTION.search(text[span[0] : span[1]]):
                for start, end in _pieces(text, *span):
                    piece = text[start:end]
                    words = frozenset(stems(piece))
                    yield Sentence(piece, at + start, words, passage.scale, mark=mark)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _LONGEST_SENTENCE:
        window = (start + _LONGEST_SENTENCE // 2, start + _LONGEST_SENTENCE)
        cuts = (text.rfind(mark, *window) + 1 for mark in (". ", "; ", ", ", " "))
        cut = next((cut for cut in cuts if cut), window[1])
        yield start, cut
        start = cut
    yield start, end


@dataclass(frozen=True)
class Selection:
    """`chosen` is (source, sentence), best first; `shown` is the part that adds something."""

    chosen: list[tuple[int, Sentence]]
    shown: list[tuple[int, Sentence]]
    premise: str

    @property
    def spans(self) -> list[Span]:
        return [(index, each.start, each.start + len(each.text)) for index, each in self.shown]


def resting_on(selection: Selection, cells: Sequence[Span]) -> Selection:
    """Once a claim's cells are known, the other rows of figures are no evidence of it."""
    if not cells:
        return selection

    def is_shown(index: int, sentence: Sentence) -> bool:
        if sentence.row and any(figure.start for figure in sentence.figures):
            end = sentence.start + len(sentence.text)
            return any(at == index and sentence.start <= start < end for at, start, _ in cells)
        return (index, sentence) in selection.shown

    shown = [pair for pair in selection.chosen if is_shown(*pair)]
    return replace(selection, shown=sorted(shown, key=lambda pair: (pair[0], pair[1].start)))


def word_weights(claim: str, topic: str, sources: Sequence[Source]) -> dict[str, float]:
    """The rarer a word is in the sources, the more it says about where the evidence is."""
    total = sum(len(source.sentences) for source in sources)
    own = set(stems(claim))
    return {
        stem: math.log(2 + total / (1 + sum(source.counts[stem] for source in sources)))
        * (1 if stem in own else _TOPIC_WEIGHT)
        for stem in sorted(own | set(stems(topic)))
    }


def _gain(sentence: Sentence, weights: dict[str, float]) -> float:
    covers = math.fsum(weights[stem] for stem in sentence.stems.intersection(weights))
    return covers / math.pow(20 + len(sentence.stems), 0.3)


def by_words(weights: dict[str, float], sources: Sequence[Source]) -> list[Place]:
    """The sentences that cover most of the words, best first."""
    wanted = frozenset(weights)
    gains = (
        (0.0 if wanted.isdisjoint(sentence.stems) else -_gain(sentence, weights), i, j)
        for i, source in enumerate(sources)
        for j, sentence in enumerate(source.sentences)
    )
    return [(i, j) for _, i, j in heapq.nsmallest(_CANDIDATES, gains)]


def select(
    claim: str, topic: str, sources: Sequence[Source], budget: int = _BUDGET_CHARACTERS
) -> Selection:
    """Takes the sentence that covers most of the claim, then those that cover most of the rest."""
    total = sum(len(source.sentences) for source in sources)
    own, weights = set(stems(claim)), word_weights(claim, topic, sources)

    def at(place: Place) -> Sentence:
        return sources[place[0]].sentences[place[1]]

    def gain(place: Place) -> float:
        return _gain(at(place), weights)

    candidates = by_words(weights, sources)
    taken: list[Place] = []
    shown: list[Place] = []
    covered: set[str] = set()
    room = budget
    while candidates and len(taken) < _MOST_SENTENCES:
        best = max(candidates, key=gain)
        candidates.remove(best)
        new = at(best).stems & own - covered
        # The two best sentences always fit, as a claim may rest on two passages.
        if best in taken or (len(at(best).text) > room and not (len(taken) < 2 and len(new) > 1)):
            continue
        if taken and not gain(best) and total > _MOST_SENTENCES:
            break
        if not shown or len(new) >= max(1, len(own) / 8):
            shown.append(best)
        taken.append(best)
        room -= len(at(best).text)
        previous = (best[0], best[1] - 1)
        leans = best in shown and best[1] and not at(best).row and _LEANS_BACK.match(at(best).text)
        if leans and previous not in taken and (len(at(previous).text) <= room or len(taken) == 1):
            taken.append(previous)
            room -= len(at(previous).text)
        for stem in new:
            weights[stem] *= _REPEAT_WEIGHT
        covered |= new
    return arranged(claim, sources, taken, shown)


def arranged(
    claim: str, sources: Sequence[Source], taken: list[Place], shown: list[Place]
) -> Selection:
    """The model reads the sentences in their own order, under a title that bears on the claim."""

    def at(place: Place) -> Sentence:
        return sources[place[0]].sentences[place[1]]

    own, lines = set(stems(claim)), []
    for index in sorted({index for index, _ in taken}):
        lines += [sources[index].title.text] if sources[index].title.stems & own else []
        lines += [at(place).in_context for place in sorted(taken) if place[0] == index]
    return Selection(
        [(place[0], at(place)) for place in taken],
        [(place[0], at(place)) for place in sorted(shown)],
        " ".join(line.strip() + "." * line[-1].isalnum() for line in lines),
    )
