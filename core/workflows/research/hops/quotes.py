"""Picks the sentences that lead from a question to its answer."""

from collections.abc import Sequence
from dataclasses import replace

from core.encoders import PairScorer
from core.engine.walk.quoting import Quote, sentences_of
from core.retrieval.relevance import relevance
from core.types import Hit
from core.workflows.research.hops.links import Links, shared_name, whole_text
from core.workflows.research.hops.names import mentions, names_in, subjects_of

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
