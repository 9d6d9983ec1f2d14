"""Chooses evidence by meaning, for a claim that shares few words with what supports it."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from core.encoders import Embedder
from core.encoders.runtime import Floats
from core.engine.check.selection import Place, Selection, Source, arranged, by_words, word_weights
from core.engine.check.wording import stems, width

_BEST_BY_WORDS = 12
# A sentence this much less like the claim than the best one is on another subject.
_LESS_ALIKE = 0.35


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
    for place in _outwards(by_words(word_weights(claim, "", sources), sources), sources):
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
    return arranged(claim, sources, taken, taken[: len(shown) + 1])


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
