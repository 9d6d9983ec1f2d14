"""Chooses the few sentences that bear on a claim: by their words, or by their meaning."""

import heapq
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from core.encoders import Embedder
from core.encoders.runtime import Floats
from core.engine.check.judgement import Span
from core.engine.check.sources import Sentence, Source
from core.engine.check.wording import stems, width

# An index into the sources, and one into that source's sentences.
Place = tuple[int, int]
_CANDIDATES = 40
# The model's time grows with the length of what it reads, and this settles most claims.
_BUDGET_CHARACTERS = 540
_MOST_SENTENCES = 6
_TOPIC_WEIGHT = 0.3
# What a word is still worth once a chosen sentence has it.
_REPEAT_WEIGHT = 0.25
_LEANS_BACK = re.compile(
    r"(?:[^,]{1,30}, )?(?:he|she|it|they|his|her|its|their|this|these)\b", re.I
)
_BEST_BY_WORDS = 12
# A sentence this much less like the claim than the best one is on another subject.
_LESS_ALIKE = 0.35


@dataclass(frozen=True)
class Selection:
    """`chosen` is (source, sentence), best first; `shown` is the part that adds something."""

    chosen: list[tuple[int, Sentence]]
    shown: list[tuple[int, Sentence]]
    premise: str

    @property
    def spans(self) -> list[Span]:
        return [(index, each.start, each.end) for index, each in self.shown]


def resting_on(selection: Selection, cells: Sequence[Span]) -> Selection:
    """Once a claim's cells are known, the other rows of figures are no evidence of it."""
    if not cells:
        return selection

    def is_shown(index: int, sentence: Sentence) -> bool:
        if sentence.row and any(figure.start for figure in sentence.figures):
            return any(at == index and sentence.start <= a < sentence.end for at, a, _ in cells)
        return (index, sentence) in selection.shown

    shown = [pair for pair in selection.chosen if is_shown(*pair)]
    return replace(selection, shown=sorted(shown, key=lambda pair: (pair[0], pair[1].start)))


def _word_weights(claim: str, topic: str, sources: Sequence[Source]) -> dict[str, float]:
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


def _by_words(weights: dict[str, float], sources: Sequence[Source]) -> list[Place]:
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
    own, weights = set(stems(claim)), _word_weights(claim, topic, sources)

    def at(place: Place) -> Sentence:
        return sources[place[0]].sentences[place[1]]

    def gain(place: Place) -> float:
        return _gain(at(place), weights)

    candidates = _by_words(weights, sources)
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
    return _arranged(claim, sources, taken, shown)


def _arranged(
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


def by_meaning(
    claim: str,
    sources: Sequence[Source],
    embedder: Embedder | None,
    *,
    budget: int,
    reach: int,
    beside: Selection | None = None,
) -> Selection:
    """Fills `budget` characters with the sentences most like the claim, of `reach` compared.

    What words found (`beside`) stays, and then no table's row is added: a row is about one thing.
    """

    def size(place: Place) -> int:
        return width(sources[place[0]].sentences[place[1]].text)

    taken = [(i, sources[i].position(each)) for i, each in beside.shown] if beside else []
    shown, room = list(taken), budget - sum(map(size, taken))
    candidates = []
    for place in _outwards(_by_words(_word_weights(claim, "", sources), sources), sources):
        if (reach := reach - size(place)) < 0:
            break
        if place not in taken and not (beside and sources[place[0]].sentences[place[1]].row):
            candidates.append(place)
    if embedder and len(candidates) > 1 and (not beside or sum(map(size, candidates)) > room):
        found = {stem for _, each in beside.shown for stem in each.stems} if beside else set()
        rest = " ".join(word for word in claim.split() if not found.issuperset(stems(word)))
        wanted = np.mean([embedder.query(each) for each in {claim, rest or claim}], axis=0)
        alike = dict(zip(candidates, _vectors(candidates, sources, embedder) @ wanted, strict=True))
        least = max(alike.values()) - _LESS_ALIKE
        candidates = sorted((p for p in alike if alike[p] >= least), key=lambda p: -alike[p])
    for place in candidates:
        if size(place) <= room or not taken:
            taken.append(place)
            room -= size(place)
    # Of what was added, the likest is shown: the verdict may turn on it.
    return _arranged(claim, sources, taken, taken[: len(shown) + 1])


def _outwards(best: list[Place], sources: Sequence[Source]) -> Iterator[Place]:
    """The best sentences by words, then ever farther ones around them, then all the others."""

    def around(index: int, position: int) -> Iterator[Place]:
        later = range(position + 1, len(sources[index].sentences))
        sides = chain.from_iterable(zip_longest(later, range(position - 1, -1, -1)))
        return ((index, each) for each in sides if each is not None)

    best, seen = best[:_BEST_BY_WORDS], set()
    near = chain.from_iterable(zip_longest(*(around(*place) for place in best[:4])))
    others = ((i, j) for i, source in enumerate(sources) for j in range(len(source.sentences)))
    for place in chain(best, near, others):
        if place and place not in seen:
            seen.add(place)
            yield place


def _vectors(places: list[Place], sources: Sequence[Source], embedder: Embedder) -> Floats:
    new = [(i, j) for i, j in places if (id(embedder), j) not in sources[i].vectors]
    texts = [("", sources[i].sentences[j].in_context) for i, j in new]
    for (i, j), windows in zip(new, embedder.passages(texts), strict=True):
        sources[i].vectors[id(embedder), j] = windows[0]
    return np.stack([sources[i].vectors[id(embedder), j] for i, j in places])
