"""Answers with no language model: the best one or two sentences, word for word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.documents.sentences import sentence_spans
from core.encoders import PairScorer
from core.engine.ledger import Ledger
from core.retrieval.relevance import relevance
from core.retrieval.terms import language_of, terms
from core.types import Claim, Hit

LONGEST_ANSWER = 450
_QUOTE_MARKS = len("“” [10]\n\n")
_PASSAGES = 3
_MOST_SENTENCES = 40
_LEAST_RELEVANCE = -2.5
_PASSAGE_WEIGHT = 0.5
_MOST_BEHIND_BEST = 12.0


@dataclass(frozen=True)
class Quote:
    hit: Hit
    start: int
    end: int
    score: float = 0.0

    @property
    def text(self) -> str:
        return self.hit.text[self.start : self.end]


def sentences_of(hit: Hit) -> list[Quote]:
    """The passage's sentences, without its headings, cut to a length that an answer can hold."""
    headings = set(hit.heading.split(" > "))
    spans = [span for a, b in sentence_spans(hit.text) for span in _pieces(hit.text, a, b)]
    quotes = [Quote(hit, start, end) for start, end in spans]
    return [quote for quote in quotes if quote.text not in headings] or quotes


def _pieces(text: str, start: int, end: int) -> list[tuple[int, int]]:
    if end - start <= LONGEST_ANSWER - _QUOTE_MARKS:
        return [(start, end)]
    middle, reach = (start + end) // 2, (end - start) // 4
    cut = middle
    for pause in (r"[;:；] *", r"[,，] *", r" +"):
        if ends := [
            m.end() for m in re.compile(pause).finditer(text, middle - reach, middle + reach)
        ]:
            cut = min(ends, key=lambda position: abs(position - middle))
            break
    return _pieces(text, start, start + len(text[start:cut].rstrip())) + _pieces(text, cut, end)


def best_quotes(scorer: PairScorer, query: str, hits: Sequence[Hit]) -> list[Quote]:
    """Nothing, when even the best passage is unlikely to hold the answer."""
    if not hits or hits[0].score < _LEAST_RELEVANCE:
        return []
    ranked = _rank_sentences(scorer, query, hits[:_PASSAGES])
    chosen = ranked[:1]
    for other in ranked[1:4]:
        fits = len(chosen[0].text) + len(other.text) + 2 * _QUOTE_MARKS <= LONGEST_ANSWER
        close = other.score >= chosen[0].score - _MOST_BEHIND_BEST
        if fits and close and other.text != chosen[0].text:
            chosen.append(other)
            break
    if len(chosen) == 2 and chosen[0].hit is chosen[1].hit:
        chosen.sort(key=lambda quote: quote.start)
    return chosen


def _rank_sentences(scorer: PairScorer, query: str, hits: Sequence[Hit]) -> list[Quote]:
    language = language_of(hits[0].text)
    wanted = set(terms(query, language))
    quotes = [quote for hit in hits for quote in sentences_of(hit)]
    quotes.sort(key=lambda quote: -len(wanted.intersection(terms(quote.text, language))))
    quotes = quotes[:_MOST_SENTENCES]
    scores = relevance(scorer, query, [quote.text for quote in quotes], language)
    scored = [
        Quote(quote.hit, quote.start, quote.end, score + _PASSAGE_WEIGHT * quote.hit.score)
        for quote, score in zip(quotes, scores, strict=True)
    ]
    return sorted(scored, key=lambda quote: -quote.score)


def as_text(quotes: Sequence[Quote], ledger: Ledger) -> tuple[str, list[Claim]]:
    text, claims = "", []
    for quote in quotes:
        ref = ledger.add(quote.hit)
        # A source's own "[2]" must not pass for one of our citations.
        words = re.sub(r"\[(\d{1,3}|\?)\]", r"\\[\1\\]", quote.text)
        text += "\n\n" if text else ""
        start = len(text)
        text += f"“{words}” [{ref.n}]"
        claims.append(
            Claim(text=quote.text, citations=[ref.n], passages=[ref], start=start, end=len(text))
        )
    return text, claims
