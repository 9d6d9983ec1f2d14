"""Reads the documents that a question names, with the name taken out of the question.

A document names its subject once, and its look-alikes share most of its other words. So the name
chooses the document, and only the rest of the question can choose the sentence.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.encoders.runtime import on_all_cores
from core.engine.walk.named_cells import lacks_a_name
from core.engine.walk.quoting import Quote, is_statement, read_in_context, sentences_of
from core.engine.walk.subjects import telling_terms
from core.retrieval.search import context_of
from core.retrieval.terms import terms
from core.store.library.passages import Card
from core.types import Hit
from core.workflows.ask.extractive.library import Library

_WORD = re.compile(r"[^\W_]+")
_MOST_DOCUMENTS = 6
_PASSAGES, _PASSAGES_ELSEWHERE, _PASSAGES_READ = 6, 2, 4
_MOST_SENTENCES = 60
# The reranker's and the extractor's scores are added up, since each misses what the other finds.
_SURE, _SURE_AS_ASKED, _SURE_OF_A_ROW = 5.0, 9.0, 6.0
# The reranker misses a paraphrase altogether, so a low score counts as no less than this.
_PLAUSIBLE = 1.0
_FRAGMENT = 3.0


@dataclass(frozen=True)
class Subject:
    """`name` is in the question's own words. It `is_proper` if written as a name, and whole."""

    name: str
    documents: tuple[int, ...]
    is_proper: bool = True

    def left_out_of(self, query: str) -> str:
        """Still a sentence, as far as may be: the extractor is put off by a missing word."""
        name = rf"(?i:\b(?:the|my|our) )?(?<!\w)(?i:{re.escape(self.name)})(?!\w)"
        rest = re.sub(rf"{name}['’]s\b", "the", query)
        rest = re.sub(
            rf"\b(do|does|did|is|was|can|will|must|should) {name}(?! [A-Z])", r"\1 it", rest
        )
        rest = re.sub(rf"(?:\b(?:of|on|for|at|in|to|from|by) )?{name}", "", rest)
        return re.sub(r" (?=[?,.])", "", " ".join(rest.split()))

    def is_in(self, hit: Hit) -> bool:
        text = " ".join(terms(f"{context_of(hit)} {hit.text}"))
        words = " ".join(term for word in _WORD.findall(self.name) for term in terms(word))
        return hit.document_id in self.documents or f" {words} " in f" {text} "


@dataclass(frozen=True)
class Reading:
    """A sentence, with the words in it that the extractor marked."""

    quote: Quote
    marked: str
    is_sure: bool


def subjects_in(query: str, library: Library) -> list[Subject]:
    cards = library.cards()
    found: dict[str, Subject] = {}
    for group in library.named(query):
        card = cards.get(group.documents[0])
        if card and len(group.documents) <= _MOST_DOCUMENTS:
            name, is_proper = _name_in(query, card, group.names)
            earlier = found[name].documents if name in found else ()
            found[name] = Subject(name, earlier + group.documents, is_proper)
    named = [subject for subject in found.values() if subject.name]
    return [subject for subject in named if subject.is_proper] or named[:1]


def _name_in(query: str, card: Card, names: Sequence[str]) -> tuple[str, bool]:
    """The longest stretch of the question that is made of the document's own names."""
    file = card.name.rpartition("/")[2]
    if file.casefold() in names:
        return file, True
    own = set(terms(f"{card.name} {card.title} {card.organisation} {' '.join(names)}"))
    runs: list[list[re.Match[str]]] = [[]]
    for word in _WORD.finditer(query):
        if stems := terms(word[0]):
            runs[-1].append(word) if own.issuperset(stems) else runs.append([])
        elif word[0] != "of":
            runs.append([])
    spans = [(run[0].start(), run[-1].end()) for run in runs if run]
    if not spans:
        return "", False
    start, end = max(spans, key=lambda s: (not query[slice(*s)].islower(), s[1] - s[0]))
    name, beside = query[start:end], query[:start].split()[1:][-1:] + query[end:].split(" ")[1:2]
    is_capital = not name[0 if start else 1 :].islower()
    return name, is_capital and not any(word.istitle() and terms(word) for word in beside)


def passages_on(subject: Subject, query: str, library: Library) -> list[Hit]:
    """From its own documents, then from others that mention it, such as a later correction."""
    rest = subject.left_out_of(query)
    own = library.search(rest if telling_terms(rest) else query, _PASSAGES, subject.documents)
    others = library.with_words(query, 4 * _PASSAGES) if subject.is_proper else []
    others = [h for h in others if h.document_id not in subject.documents and subject.is_in(h)]
    return own + others[:_PASSAGES_ELSEWHERE]


def read(subject: Subject, query: str, hits: Sequence[Hit], library: Library) -> list[Reading]:
    """Best first. It knows only English questions of fact."""
    tools, rest = library.tools, subject.left_out_of(query)
    wanted = telling_terms(rest)
    sentences = [quote for hit in hits for quote in _about(subject, hit)]
    sentences = [quote for quote in sentences if not _is_another_row(rest, quote)]
    sentences.sort(key=lambda quote: -len(wanted & telling_terms(quote.text)))
    sentences = sentences[:_MOST_SENTENCES]
    pairs = [(query, f"{subject.name}: {quote.text}") for quote in sentences]
    scores = tools.reranker.logits(pairs)[:, -1].tolist()
    by_passage: dict[int, list[Quote]] = {}
    for score, quote in sorted(zip(scores, sentences, strict=True), key=lambda pair: -pair[0]):
        by_passage.setdefault(id(quote.hit), []).append(replace(quote, score=score))

    def read_passage(quotes: list[Quote]) -> list[Reading]:
        hit = quotes[0].hit
        spans = [(quote.start, quote.end) for quote in quotes]
        bare = tools.reader.read_parts(rest, hit.text, spans)
        as_asked = read_in_context(tools.reader, query, quotes)
        readings = []
        for quote, one, other in zip(quotes, bare, as_asked, strict=True):
            is_sure = (
                max(quote.score, _PLAUSIBLE) + one.margin >= _SURE
                or quote.score + other.margin >= _SURE_AS_ASKED
                or bool(quote.row and quote.score >= _SURE_OF_A_ROW)
            )
            score = quote.score + (one.margin + other.margin) / 2
            score -= 0 if is_statement(quote) else _FRAGMENT
            marked = hit.text[one.start : one.end]
            readings.append(Reading(replace(quote, score=score), marked, is_sure))
        return readings

    each = on_all_cores(read_passage, list(by_passage.values())[:_PASSAGES_READ])
    readings = [reading for passage in each for reading in passage]
    return sorted(readings, key=lambda reading: (not reading.is_sure, -reading.quote.score))


def _is_another_row(query: str, quote: Quote) -> bool:
    return bool(quote.row) and lacks_a_name(query, quote.hit, quote.text)


def _about(subject: Subject, hit: Hit) -> Iterator[Quote]:
    """Another document speaks of the subject only in the paragraphs that name it."""
    for quote in sentences_of(hit):
        start, end = hit.text.rfind("\n", 0, quote.start) + 1, hit.text.find("\n", quote.end)
        if subject.is_in(hit.cut(start, end if end > 0 else len(hit.text))):
            yield quote
