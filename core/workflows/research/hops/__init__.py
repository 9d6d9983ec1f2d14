"""Research with no language model: follows names and titles from passage to passage.

The first search shares a weight of 1 among its passages. The heaviest passage not yet followed
gives the next searches, and hands its weight on to the passages that it leads to.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.encoders import PairScorer
from core.encoders.runtime import on_all_cores
from core.retrieval.relevance import rerank
from core.types import Hit
from core.workflows.research.hops.links import Links, shared_name, whole_text
from core.workflows.research.hops.names import mentions, names_in
from core.workflows.research.hops.quotes import trail_quotes

__all__ = ["follow_leads", "trail_quotes"]

_FIRST_RERANKED = 10
_NEXT_RERANKED = 5
_NAMES_TOGETHER = 12
_NAMES_ALONE = 3
_MOST_FOLLOWED = 6
_EXTRA_PASSAGES = 6
# Each sign of a link counts from 0 to 1. A whole one multiplies the odds by e to this power.
_SHARPNESS = 2.5
# The signs that "it leads nowhere" is taken to have.
_DEAD_END = 1.0
_HANDED_ON = 0.6
_LEAST_WEIGHT = 0.003
# On the reranker's scale: what counts as one sign, for the question and for a lead.
_FIRST_SIGN, _NEXT_SIGN = 5.0, 10.0
# The passage that starts a long trail answers little of the question, but it shares a name with it.
_LEAST_RELEVANCE, _LEAST_WITHOUT_A_NAME = -7.0, -5.0


@dataclass(eq=False)
class _Stop:
    """A passage on a trail. `open_terms` are the question's that the trail to it has not met."""

    hit: Hit
    open_terms: frozenset[str]
    came_from: "_Stop | None" = None
    weight: float = 0.0
    followed: bool = False

    def trail(self) -> list[str]:
        return [self.hit.text, *(self.came_from.trail() if self.came_from else ())]


@dataclass(frozen=True)
class _Option:
    hit: Hit
    query: str
    signs: float


def follow_leads(
    question: str,
    search: Callable[[str], list[Hit]],
    scorer: PairScorer,
    *,
    most_sources: int = 8,
    most_searches: int = 20,
) -> list[Hit]:
    """Passages, best first, or none if nothing is relevant."""
    first = search(question)
    walk = _Walk(Links(question, first), scorer)
    # The reranker's score for a question of signs alone means nothing.
    if not any(map(str.isalnum, question)) or not walk.start(first):
        return []
    results = {question: first}
    for _ in range(_MOST_FOLLOWED):
        if (stop := walk.next_stop()) is None:
            break
        queries = walk.queries(stop)
        for query in queries:
            if query not in results and len(results) < most_searches:
                results[query] = search(query)
        walk.follow(stop, [results[query] for query in queries if query in results])
    return _from_few_sources(walk.best_first(), most_sources)


class _Walk:
    def __init__(self, links: Links, scorer: PairScorer) -> None:
        self._links, self._scorer = links, scorer
        # Both by text, so that copies of a passage count once.
        self._seen: dict[str, Hit] = {}
        self._stops: dict[str, _Stop] = {}

    def start(self, first: list[Hit]) -> bool:
        """False if nothing bears on the question."""
        self._see(first)
        hits = list(self._seen.values())
        named = [hit for hit in hits if self._links.subject_named(None, hit)]
        likely = {hit.text: hit for hit in [*hits[:_FIRST_RERANKED], *named[:_NEXT_RERANKED]]}
        ranked = rerank(self._scorer, self._links.question, list(likely.values()))
        asked = names_in(self._links.question, self._links.language)
        has_name = any(shared_name(asked, hit) for hit in ranked[:3])
        least = _LEAST_RELEVANCE if has_name else _LEAST_WITHOUT_A_NAME
        if not ranked or ranked[0].score < least:
            return False
        signs = [
            hit.score / _FIRST_SIGN + likely[hit.text].score + (likely[hit.text] in named)
            for hit in ranked
        ]
        for hit, share in zip(ranked, _shares(signs), strict=True):
            self._reach(hit, share, None)
        return True

    def next_stop(self) -> _Stop | None:
        waiting = (stop for stop in self._heaviest() if stop.open_terms and not stop.followed)
        return next(waiting, None)

    def queries(self, stop: _Stop) -> list[str]:
        """What is left of the question, with all the passage's names, and with each of the best."""
        names = self._links.names(stop.hit)
        whole = [n for n in names if not any(n != other and mentions(other, n) for other in names)]
        leads = [", ".join(names[:_NAMES_TOGETHER]), *whole[:_NAMES_ALONE]]
        return list(dict.fromkeys(self._links.query(lead, stop.open_terms) for lead in leads))

    def follow(self, stop: _Stop, results: list[list[Hit]]) -> None:
        stop.followed = True
        found = [hit for hits in results for hit in hits]
        self._see(found)
        options = self._options(stop, found)[:_NEXT_RERANKED]
        hits = on_all_cores(lambda o: rerank(self._scorer, o.query, [o.hit])[0], options)
        signs = [o.signs + hit.score / _NEXT_SIGN for o, hit in zip(options, hits, strict=True)]
        for hit, share in zip(hits, _shares([*signs, _DEAD_END]), strict=False):
            self._reach(hit, _HANDED_ON * stop.weight * share, stop)

    def _options(self, stop: _Stop, found: list[Hit]) -> list[_Option]:
        """Where `stop` may lead, best first, by the four signs that need no reranker."""
        links, trail = self._links, stop.trail()
        searched = {hit.text: hit.score for hit in sorted(found, key=lambda hit: hit.score)}
        rarities, weights = links.rarities(stop.hit), links.weights(stop.open_terms)
        options = []
        for hit in (hit for hit in self._seen.values() if hit.text not in trail):
            subject, name = links.subject_named(stop.hit, hit), shared_name(rarities, hit)
            held = links.terms(whole_text(hit))
            answered = sum(weight for term, weight in weights.items() if term in held)
            signs = bool(subject) + rarities.get(name, 0) + answered + searched.get(hit.text, 0)
            options.append(_Option(hit, links.query(subject or name, stop.open_terms), signs))
        return sorted(options, key=lambda option: -option.signs)

    def best_first(self) -> list[Hit]:
        return [stop.hit for stop in self._heaviest() if stop.hit.score >= _LEAST_RELEVANCE]

    def _heaviest(self) -> list[_Stop]:
        stops = (stop for stop in self._stops.values() if stop.weight >= _LEAST_WEIGHT)
        return sorted(stops, key=lambda stop: -stop.weight)

    def _see(self, hits: list[Hit]) -> None:
        self._links.see(hits)
        for hit in hits:
            self._seen.setdefault(hit.text, hit)

    def _reach(self, hit: Hit, weight: float, came_from: _Stop | None) -> None:
        before = came_from.open_terms if came_from else self._links.wanted
        open_terms = before - self._links.terms(whole_text(hit))
        stop = self._stops.setdefault(hit.text, _Stop(hit, open_terms, came_from))
        if weight > stop.weight and not stop.followed:
            stop.open_terms, stop.came_from = open_terms, came_from
        stop.weight += weight
        stop.hit.score = max(stop.hit.score, hit.score)


def _shares(signs: Sequence[float]) -> list[float]:
    odds = [math.exp(_SHARPNESS * (value - max(signs))) for value in signs]
    return [value / sum(odds) for value in odds]


def _from_few_sources(hits: list[Hit], most_sources: int) -> list[Hit]:
    """The best passage of each source, and a few more of theirs."""
    sources: set[tuple[int | None, str]] = set()
    kept: list[Hit] = []
    for hit in hits:
        source = (hit.document_id, hit.url or hit.name)
        has_room = len(sources) < most_sources
        if source in sources:
            has_room = len(kept) - len(sources) < _EXTRA_PASSAGES
        if has_room:
            sources.add(source)
            kept.append(hit)
    return kept
