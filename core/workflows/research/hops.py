"""Research with no language model: follows names and titles from passage to passage.

The first search shares a weight of 1 among its passages. The heaviest passage not yet followed
gives the next searches, and hands its weight on to the passages that it leads to.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from core.encoders import PairScorer
from core.encoders.runtime import on_all_cores
from core.engine.walk.quoting import Quote, sentences_of
from core.retrieval.relevance import relevance, rerank
from core.types import Hit
from core.workflows.research.links import (
    Links,
    mentions,
    names_in,
    shared_name,
    subjects_of,
    whole_text,
)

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
_PASSAGES = 6
_LEADING_PASSAGES = 2
_SENTENCES_SCORED = 8
_MOST_QUOTES = 8
_MOST_CHARACTERS = 1500
# A share of the question's terms, by rarity.
_LEAST_ADDED = 0.1
# On the reranker's scale.
_CLOSE_PASSAGE = 1.0
_LEAST_SENTENCE = -9.0
_CLOSE_SENTENCE = 6.0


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


def trail_quotes(question: str, hits: Sequence[Hit], scorer: PairScorer) -> list[Quote]:
    """Sentences of `hits`, which are best first, in the order in which to read them."""
    links = Links(question, hits)
    quotes: list[Quote] = []
    seconds: list[Quote] = []
    # The places in `hits` that led to each passage, so that a trail is read to its end.
    trails: dict[str, list[int]] = {}
    for place, hit in enumerate(hits[:_PASSAGES]):
        bridge, name = _bridge(quotes, hit, links)
        trails.setdefault(hit.text, [*(trails[bridge.hit.text] if bridge else ()), place])
        leading = place < _LEADING_PASSAGES
        if quotes and not _adds_to(quotes, hit, links, bridge, leading=leading):
            continue
        queries = [question]
        if bridge:
            queries.append(links.query(name, links.wanted - links.terms(whole_text(bridge.hit))))
        ranked = _best_sentences(hit, queries, links, scorer)
        if not ranked or (not leading and ranked[0].score < _LEAST_SENTENCE):
            continue
        if _add(quotes, [bridge, ranked[0]] if bridge else ranked[:1]) and leading:
            seconds += [q for q in ranked[1:2] if _is_worth_adding(q, ranked[0], links)]
    for second in seconds:
        _add(quotes, [second])
    return sorted(quotes, key=lambda quote: (trails[quote.hit.text], quote.start))


def _adds_to(
    quotes: list[Quote], hit: Hit, links: Links, bridge: Quote | None, *, leading: bool
) -> bool:
    """Words of the question alone are not enough: any waterfall has the word "waterfall"."""
    said = "\n".join(map(_with_subject, quotes))
    asked = names_in(links.question, links.language)
    if shared_name((name for name in asked if not mentions(said, name)), hit):
        return True
    if not bridge and hit.score < quotes[0].hit.score - _CLOSE_PASSAGE:
        return False
    held = links.wanted & links.terms(whole_text(hit))
    if bridge and links.subject_named(bridge.hit, hit):
        # What a false trail has said of the question does not make this one needless.
        return leading or not held <= links.terms(whole_text(bridge.hit))
    weights = links.weights(links.wanted)
    return leading or sum(weights[term] for term in held - links.terms(said)) >= _LEAST_ADDED


def _is_worth_adding(second: Quote, best: Quote, links: Links) -> bool:
    is_close = second.score >= best.score - _CLOSE_SENTENCE
    asked = links.wanted - links.terms(" ".join(subjects_of(second.hit)))
    return is_close and bool(second.start < best.start or asked & links.terms(second.text))


def _add(quotes: list[Quote], wanted: list[Quote]) -> bool:
    """All of them or none, so that no link of the chain is missing."""
    new = [quote for quote in wanted if all(quote.text != other.text for other in quotes)]
    length = sum(len(quote.text) for quote in quotes + new)
    if fits := len(quotes + new) <= _MOST_QUOTES and length <= _MOST_CHARACTERS:
        quotes += new
    return fits


def _bridge(quotes: list[Quote], hit: Hit, links: Links) -> tuple[Quote | None, str]:
    """The sentence of a passage already quoted that leads on to `hit`, and the name that does."""
    sources = list({quote.hit.text: quote.hit for quote in quotes}.values())
    by_subject = [(source, links.subject_named(source, hit)) for source in sources]
    by_name = [(source, shared_name(links.rarities(source), hit)) for source in sources]
    for source, name in by_subject + by_name:
        quoted = [quote for quote in quotes if quote.hit is source]
        for sentence in quoted + sentences_of(source):
            if mentions(sentence.text, name):
                return sentence, name
    return None, ""


def _best_sentences(hit: Hit, queries: list[str], links: Links, scorer: PairScorer) -> list[Quote]:
    wanted = links.terms(" ".join(queries))
    sentences = sorted(sentences_of(hit), key=lambda quote: -len(wanted & links.terms(quote.text)))
    sentences = sentences[:_SENTENCES_SCORED]
    texts = [_with_subject(sentence) for sentence in sentences]
    scores = [relevance(scorer, query, texts, links.language) for query in queries]
    scored = [
        replace(sentence, score=sum(own) / len(own))
        for sentence, *own in zip(sentences, *scores, strict=True)
    ]
    return sorted(scored, key=lambda quote: -quote.score)


def _with_subject(quote: Quote) -> str:
    """A sentence seldom repeats what its passage is about."""
    return ": ".join([*subjects_of(quote.hit)[-1:], quote.text])
