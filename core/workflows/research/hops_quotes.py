"""Picks the sentences that lead from a question to its answer."""

from collections.abc import Sequence
from dataclasses import replace

from core.encoders import PairScorer
from core.retrieval.relevance import relevance
from core.types import Hit
from core.workflows.ask.quoting import Quote, sentences_of
from core.workflows.research.hops_links import Links, shared_name, whole_text
from core.workflows.research.hops_names import mentions, subjects_of

_PASSAGES = 5
_SENTENCES_SCORED = 8
_MOST_QUOTES = 6
_MOST_CHARACTERS = 1200
_SECONDS = 2
_LEAST_ADDED = 0.1
_CLOSE = 1.0


def trail_quotes(question: str, hits: Sequence[Hit], scorer: PairScorer) -> list[Quote]:
    """Sentences of `hits`, which are best first, in the order in which to read them."""
    links = Links(question, hits)
    weights = links.weights(links.wanted)
    quotes: list[Quote] = []
    seconds: list[Quote] = []
    for hit in hits[:_PASSAGES]:
        unmet = links.wanted.difference(*(links.terms(_with_subject(quote)) for quote in quotes))
        adds = sum(weights[term] for term in unmet & links.terms(whole_text(hit)))
        bridge, name = _bridge(quotes, hit, links)
        is_named = name and name in subjects_of(hit) or links.subject_named(None, hit)
        if quotes and not (adds >= _LEAST_ADDED or is_named or hit.score >= hits[0].score - _CLOSE):
            continue
        queries = [question]
        if bridge:
            queries.append(links.query(name, links.wanted - links.terms(whole_text(bridge.hit))))
        ranked = _best_sentences(hit, queries, links, scorer)
        _add(quotes, [bridge, *ranked[:1]] if bridge else ranked[:1])
        if ranked and ranked[0] in quotes:
            seconds += ranked[1:2]
    for second in seconds[:_SECONDS]:
        _add(quotes, [second])
    places = {hit.text: place for place, hit in enumerate(hits)}
    return sorted(quotes, key=lambda quote: (places[quote.hit.text], quote.start))


def _add(quotes: list[Quote], wanted: list[Quote]) -> None:
    """All of them or none, so that no link of the chain is missing."""
    new = [quote for quote in wanted if all(quote.text != other.text for other in quotes)]
    length = sum(len(quote.text) for quote in quotes + new)
    if len(quotes + new) <= _MOST_QUOTES and length <= _MOST_CHARACTERS:
        quotes += new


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
    scores = [relevance(scorer, query, texts, links.language) for query in queries[_Q:]]
    scored = [
        replace(sentence, score=sum(own) / len(own))
        for sentence, *own in zip(sentences, *scores, strict=True)
    ]
    return sorted(scored, key=lambda quote: -quote.score)


def _with_subject(quote: Quote) -> str:
    """A sentence seldom repeats what its passage is about."""
    return ": ".join([*subjects_of(quote.hit)[-1:], quote.text])


_Q = 0
