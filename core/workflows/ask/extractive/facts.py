"""Answers a question of fact about a named subject, or about one that it leads to."""

import re
from collections.abc import Sequence

from core.types import Hit
from core.workflows.ask.extractive.library import Library
from core.workflows.ask.extractive.lines import Quoted
from core.workflows.ask.extractive.named import Reading, Subject, passages_on, read, subjects_in
from core.workflows.ask.quoting import LONGEST_ANSWER, Quote, quoted_length
from core.workflows.ask.subjects import telling_terms

_SECOND_QUESTION = re.compile(r",? and (?=(?:what|which|who|when|where|why|how) \w+ \w)", re.I)
# In the units of `read`.
_CLOSE_SECOND, _OTHER_DOCUMENT = 8.0, 14.0
_LINKS_TRIED = 3


def about(
    subject: Subject, query: str, hits: Sequence[Hit], library: Library
) -> Quoted | list[Quote]:
    """The answer, or else the sentences that come closest."""
    if onward := _through_a_link(subject, query, hits, library):
        return onward
    first, *more = [f"{part.rstrip('?')}?" for part in _SECOND_QUESTION.split(query)[:3]]
    readings = read(subject, first, hits, library)
    if not readings or not readings[0].is_sure:
        return [reading.quote for reading in readings]
    quotes = [readings[0].quote]
    for part in more:
        # Its "it" stands for something in the first question or its answer.
        near = read(subject, f"{first} {part}", hits, library) + read(subject, part, hits, library)
        later = [r.quote for r in near if r.is_sure and r.quote.hit is quotes[0].hit]
        quotes += [quote for quote in later if quote.text != quotes[0].text][:2]
    return _with_a_second(quotes, readings)


def _with_a_second(quotes: list[Quote], readings: Sequence[Reading]) -> Quoted:
    best = quotes[0]
    sure = [reading.quote for reading in readings if reading.is_sure]
    others = [
        q for q in sure if q.hit.name != best.hit.name and best.score - q.score < _OTHER_DOCUMENT
    ]
    close = [r.quote for r in readings if best.score - r.quote.score < _CLOSE_SECOND]
    kept: dict[str, Quote] = {}
    for quote in [*quotes, *others[:1], *close[1:2]]:
        if not kept or quoted_length([*kept.values(), quote]) <= LONGEST_ANSWER:
            kept.setdefault(quote.text, quote)
    hits = [id(quote.hit) for quote in kept.values()]
    return Quoted(sorted(kept.values(), key=lambda quote: (hits.index(id(quote.hit)), quote.start)))


def _through_a_link(
    subject: Subject, query: str, hits: Sequence[Hit], library: Library
) -> Quoted | None:
    """In "the weight of the pump at the tannery", the pump may have a document of its own."""
    link = re.search(
        rf"\bthe (\w+(?: \w+)?) (?:of|at|on|in|for) (?:the )?{re.escape(subject.name)}", query
    )
    if not link or not subject.is_proper or not telling_terms(query.replace(link[0], "")):
        return None
    own = [hit for hit in hits if hit.document_id in subject.documents]
    own += [
        h for h in passages_on(subject, link[0], library)[:2] if h.text not in {o.text for o in own}
    ]
    for asking in ("Who", "What"):
        readings = read(subject, f"{asking} is {link[0]}?", own, library)
        for bridge in readings[:_LINKS_TRIED]:
            for other in subjects_in(f"about {bridge.marked}", library):
                if not other.is_proper or set(other.documents) & set(subject.documents):
                    continue
                onward = query.replace(link[0], other.name)
                found = read(other, onward, passages_on(other, onward, library), library)
                if found and found[0].is_sure:
                    return Quoted([bridge.quote, found[0].quote])
    return None
