"""Answers with no language model: the best one or two sentences, word for word."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.documents.older_rows import reads_as_row
from core.encoders import PairScorer, SpanReader
from core.encoders.pairs import Span
from core.encoders.runtime import on_all_cores
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import without_live_markers
from core.engine.citations.table_context import scale_of_quotation
from core.engine.walk.named_cells import cells_asked_for, lacks_a_name, match_row
from core.retrieval.relevance import relevance
from core.retrieval.search import context_of
from core.retrieval.terms import language_of, terms
from core.text.sentences import sentence_spans
from core.types import Claim, EvidenceSpan, Hit, Table, TableRow

LONGEST_ANSWER = 450
_QUOTE_MARKS = len("“” [10]\n\n")
_PASSAGES = 3
_MOST_SENTENCES = 40
_LEAST_RELEVANCE = -2.5
_PASSAGE_WEIGHT = 0.5
# On the reranker's scale.
_CLOSE_PASSAGE = 4.0
_MOST_BEHIND_BEST = 12.0
_NEXT_SENTENCE = 2.5
_OTHER_PASSAGE = 2.0
_FRAGMENT = 3.0
_DEFINITION = 5.0
# On the span extractor's scale, where 0 is as likely as "no answer".
_LEAST_MARGIN = -6.0
_TRUSTED_MARGIN = -2.0
_MARGIN_WEIGHT = 0.5
# A passage that is more relevant than most gets some benefit of the doubt.
_USUAL_RELEVANCE, _BENEFIT = 6.0, 0.3
_ASKS_A_FACT = re.compile(r"\b(?:what|which|who|whom|whose|when|where|why|how)\b", re.IGNORECASE)
# Instructions and definitions are no span of a few words.
_ASKS_MORE = re.compile(
    r"\b(?:how (?:to|(?:do|can|should|would) (?:i|we|you|one))|difference between)\b"
    r"|^what (?:is|are) (?:an? |the )?\S+(?: \S+)?$|^what does \S+(?: \S+)? (?:do|mean)\W*$",
    re.IGNORECASE,
)
_ASKS_TWICE = re.compile(r"\band (?:what|which|who|when|where|why|how)\b", re.IGNORECASE)
_STATEMENT = re.compile(r"""[.!,;:。！，；]["'”’)]*(?:\[\w+\])*$""")


@dataclass(frozen=True)
class Quote:
    hit: Hit
    start: int
    end: int
    score: float = 0.0
    table: Table | None = None
    row: TableRow | None = None

    @property
    def text(self) -> str:
        return self.hit.text[self.start : self.end]

    @property
    def scale(self) -> str:
        """What follows the quotation marks, if its figures have a stated scale."""
        scale = scale_of_quotation(self.hit, self.start, self.end)
        return f" — {scale}" if scale else ""


def sentences_of(hit: Hit) -> list[Quote]:
    """The passage's sentences and rows, without its headings, cut to fit into an answer."""
    headings = {hit.title, *hit.heading.split(" > ")}
    quotes = []
    for first, last, table, row in hit.stretches():
        spans = [(0, last - first)] if row else sentence_spans(hit.text[first:last])
        pieces = (span for a, b in spans for span in _pieces(hit.text, first + a, first + b))
        quotes += [Quote(hit, start, end, table=table, row=row) for start, end in pieces]
    headings |= {quote.text for quote in quotes if quote.row and quote.row.is_section}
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


def best_quotes(
    scorer: PairScorer, reader: SpanReader, query: str, hits: Sequence[Hit]
) -> list[Quote]:
    """Nothing, when the best passages are about something else or only come near the answer."""
    if named := _named_rows(query, hits):
        return named
    if not hits or hits[0].score < _LEAST_RELEVANCE:
        return []
    close = [hit for hit in hits[:_PASSAGES] if hit.score >= hits[0].score - _CLOSE_PASSAGE]
    margins = _margins(reader, query, close[:2])
    marked = max(margins, key=lambda q: q.score + _PASSAGE_WEIGHT * q.hit.score, default=None)
    if marked and marked.score + _BENEFIT * (close[0].score - _USUAL_RELEVANCE) < _LEAST_MARGIN:
        return []
    if not (ranked := ranked_sentences(scorer, query, close)):
        return []
    margin_of = {quote.text: max(quote.score, 0) for quote in margins}
    ranked = [replace(q, score=q.score + _MARGIN_WEIGHT * margin_of.get(q.text, 0)) for q in ranked]
    best = max(ranked, key=lambda quote: quote.score)
    if marked and marked.score > _TRUSTED_MARGIN:
        best = next((quote for quote in ranked if quote.text == marked.text), best)
    room = LONGEST_ANSWER - len(best.text + best.scale) - 2 * _QUOTE_MARKS
    others = [q for q in ranked if len(q.text + q.scale) <= room and q.text != best.text]
    second = max(others, key=lambda other: _as_second(best, other), default=None)
    if second is None or _as_second(best, second) < best.score - _MOST_BEHIND_BEST:
        return [best]
    return (
        [second, best] if second.hit is best.hit and second.start < best.start else [best, second]
    )


def _named_rows(query: str, hits: Sequence[Hit]) -> list[Quote]:
    """The row that the question names, and the best of another table if two could be meant.

    The reranker and the extractor learnt on prose, and tell one row from the next badly.
    """
    rows = (quote for hit in hits if hit.tables for quote in sentences_of(hit))
    fits = [
        replace(quote, score=match.fit)
        for quote in rows
        if quote.table
        and quote.row
        and _cells(query, quote)
        and (match := match_row(query, quote.hit, quote.table, quote.row))
        and match.is_exact
    ]
    best: dict[object, Quote] = {}
    for quote in sorted(fits, key=lambda quote: -quote.score):
        best.setdefault((quote.hit.name, quote.table and quote.table.number), quote)
    quotes = list(best.values())[:2]
    return quotes if quoted_length(quotes) <= LONGEST_ANSWER else quotes[:1]


def quoted_length(quotes: Sequence[Quote]) -> int:
    return sum(len(quote.text + quote.scale) + _QUOTE_MARKS for quote in quotes)


def asks_for_facts(query: str) -> bool:
    """Whether the extractor can answer it, or each of its parts."""
    return bool(_ASKS_A_FACT.search(query)) and not _ASKS_MORE.search(query)


def is_statement(quote: Quote) -> bool:
    return bool(quote.row or _STATEMENT.search(quote.text) or reads_as_row(quote.text))


def _cells(query: str, quote: Quote) -> list[tuple[int, int]]:
    spans = cells_asked_for(query, quote.table, quote.row) if quote.table and quote.row else {}
    return [(start, end) for start, end in spans if quote.start <= start and end <= quote.end]


def _margins(reader: SpanReader, query: str, hits: Sequence[Hit]) -> list[Quote]:
    """Each sentence, scored by the extractor's margin. It knows only English questions of fact."""
    if not asks_for_facts(query) or _ASKS_TWICE.search(query) or language_of(hits[0].text) != "en":
        return []

    def scored(hit: Hit) -> list[Quote]:
        quotes = sentences_of(hit)
        spans = read_in_context(reader, query, quotes)
        return [replace(q, score=span.margin) for q, span in zip(quotes, spans, strict=True)]

    return [quote for quotes in on_all_cores(scored, hits) for quote in quotes]


def read_in_context(reader: SpanReader, query: str, quotes: Sequence[Quote]) -> list[Span]:
    """The best span in each sentence of one passage, which is read under its title."""
    if not quotes:
        return []
    lead = f"{context_of(quotes[0].hit)[-200:]}\n"
    parts = [(quote.start + len(lead), quote.end + len(lead)) for quote in quotes]
    spans = reader.read_parts(query, lead + quotes[0].hit.text, parts)
    return [Span(span.start - len(lead), span.end - len(lead), span.margin) for span in spans]


def _as_second(best: Quote, other: Quote) -> float:
    """The next sentence often completes the best one, though alone it would seem unrelated."""
    if other.text.endswith(":"):
        return -math.inf
    if other.hit is not best.hit:
        return other.score - _OTHER_PASSAGE
    if (
        not best.row
        and other.start >= best.end
        and not best.hit.text[best.end : other.start].strip()
    ):
        return math.inf if best.text.endswith(":") else other.score + _NEXT_SENTENCE
    return other.score


def ranked_sentences(scorer: PairScorer, query: str, hits: Sequence[Hit]) -> list[Quote]:
    if not hits:
        return []
    language = language_of(hits[0].text)
    wanted = set(terms(query, language))
    quotes = [quote for hit in hits for quote in sentences_of(hit)]
    quotes = [q for q in quotes if not (q.row and lacks_a_name(query, q.hit, q.text))]
    quotes.sort(key=lambda quote: -len(wanted.intersection(terms(_in_context(quote), language))))
    quotes = quotes[:_MOST_SENTENCES]
    scores = relevance(scorer, query, [_in_context(quote) for quote in quotes], language)
    scored = [
        replace(quote, score=score + _PASSAGE_WEIGHT * quote.hit.score + _form(quote, wanted))
        for quote, score in zip(quotes, scores, strict=True)
    ]
    return sorted(scored, key=lambda quote: -quote.score)


def _in_context(quote: Quote) -> str:
    """Under a heading, a sentence seldom repeats its subject."""
    subject = quote.hit.heading.split(" > ")[-1].partition("(")[0][:60]
    return ": ".join(filter(None, (subject, quote.row.section if quote.row else "", quote.text)))


def _form(quote: Quote, wanted: set[str]) -> float:
    """Code and captions match a query's words well and answer it badly. A question that only
    names a heading is answered by the sentence right under it."""
    if not is_statement(quote):
        return -_FRAGMENT
    heading = quote.hit.heading.split(" > ")[-1]
    opens = heading and quote.hit.text[: quote.start].rstrip().endswith(heading)
    return _DEFINITION if opens and wanted <= set(terms(heading)) else 0


def claim_quoting(quote: Quote, ledger: Ledger, query: str = "") -> Claim:
    """It was cut from the passage at these offsets, so there is nothing left to judge."""
    ref = ledger.add(quote.hit)
    spans = _cells(query, quote) or [(quote.start, quote.end)]
    return Claim(
        text=quote.text,
        citations=[ref.n],
        passages=[ref],
        spans=[
            EvidenceSpan(n=ref.n, index=ref.index, start=start, end=end) for start, end in spans
        ],
        verdict="supported",
        checked_by="repeat",
        score=1.0,
        evidence=quote.text,
        note="Quoted word for word.",
    )


def as_text(quotes: Sequence[Quote], ledger: Ledger, query: str = "") -> tuple[str, list[Claim]]:
    text, claims = "", []
    for quote in quotes:
        claim = claim_quoting(quote, ledger, query)
        text += "\n\n" if text else ""
        claim.start = len(text)
        text += without_live_markers(f"“{quote.text}”{quote.scale}") + f" [{claim.citations[0]}]"
        claim.end = len(text)
        claims.append(claim)
    return text, claims
