"""Questions of the form "What does this document say about that?", which suggestions use."""

import re
from collections.abc import Iterator, Sequence

from core.engine.walk.quoting import LONGEST_ANSWER, Quote, is_statement, sentences_of
from core.engine.walk.subjects import telling_terms
from core.retrieval.terms import terms
from core.store.library import passages
from core.types import Hit
from core.workflows.ask.extractive.library import Library
from core.workflows.ask.extractive.lines import Quoted, is_heading, lines_of, whole

_QUESTION = re.compile(r"what do(?:es)? (?P<source>.+?) say (?:about|on) (?P<topic>.+?)\??", re.I)
_NUMBERING = re.compile(r"^(?:\w+ )?\d[\d.]*[A-Z]?[.):]? +")
_NAME = re.compile(r"(?<=[a-z,;] )[A-Z][^\W\d]+(?: (?:of )?[A-Z][^\W\d]+){1,3}")
_SUBJECT = re.compile(
    r"(?:The|Its) ((?:[a-z-]{3,}(?<!ed) ){1,2}?)"
    r"(?=is |are |was |were |has |have |must |may |shall |can |will |of |for |[a-z]{3,}s [\dtoa])"
)
_THING = re.compile(r"\bthe (?:[a-z]{4,} )?[a-z]{4,}(?=[.,;]| (?:of|in|at|by|and)\b)")
_NO_TOPIC = re.compile(r"examples?|notes?|see also|references|introduction|contents|overview", re.I)
_LONGEST_TOPIC = 60
_PASSAGES, _NEIGHBOURS, _MOST_QUOTES = 12, 2, 3


def question(source: str, topic: str) -> str:
    return f"What does “{source}” say about {topic}?"


def in_passages(hits: Sequence[Hit]) -> Iterator[tuple[str, str]]:
    """Headings, rows' labels, names, subjects and other things, each with what is said of it."""
    quotes = [quote for hit in hits for quote in sentences_of(hit) if not is_heading(quote)]
    found = [(_own_heading(q), q) for q in quotes if _own_heading(q) != q.hit.title]
    found = list({topic: (topic, q) for topic, q in reversed(found)}.values())[::-1]
    found += [(_label(quote), quote) for quote in quotes]
    prose = [quote for quote in quotes if not quote.row and is_statement(quote)]
    found += [(name, quote) for quote in prose for name in _NAME.findall(quote.text)]
    for quote in prose:
        subject = _SUBJECT.match(_NUMBERING.sub("", quote.text))
        if subject and all(map(telling_terms, subject[1].split())):
            found.append((f"the {subject[1].strip()}", quote))
    found += [(thing, quote) for quote in prose for thing in _THING.findall(quote.text)]
    for topic, quote in found:
        if 2 < len(topic) < _LONGEST_TOPIC and not _NO_TOPIC.fullmatch(topic):
            yield topic, quote.text


def _own_heading(quote: Quote) -> str:
    heading = quote.hit.heading.split(" > ")[-1]
    is_printed = heading and heading in quote.hit.text[: quote.start].split("\n")
    return _plain(heading) if is_printed and not heading.endswith("?") else ""


def _plain(heading: str) -> str:
    return _NUMBERING.sub("", heading).strip(" .:")


def _label(quote: Quote) -> str:
    if not (quote.table and quote.row) or len(quote.row.cells) < 2:
        return ""
    label, column = quote.row.cells[0].strip(" :"), "".join(quote.table.columns[:1])
    if re.search(r"[^\W\d]{3}", label):
        return label
    return f"{column} {label}" if column and label.isalnum() else ""


def documents_called(label: str, library: Library) -> list[int]:
    cards = library.cards().values()
    by_name = [card.id for card in cards if card.name.casefold() == label.casefold()]
    return by_name or [card.id for card in cards if card.title.casefold() == label.casefold()]


def asked_in(query: str, library: Library) -> tuple[str, list[int]] | None:
    """The topic and the documents, if the query is such a question about some."""
    if not (asked := _QUESTION.fullmatch(query)):
        return None
    documents = documents_called(asked["source"].strip('“”"'), library)
    return (asked["topic"], documents) if documents else None


def quote_topic(topic: str, documents: Sequence[int], library: Library) -> Quoted | None:
    """The section of that name, or else the sentences and rows that have all of its words."""
    wanted, hits = set(terms(topic)), library.with_words(topic, _PASSAGES, documents)
    for hit in hits:
        if wanted and set(terms(_plain(hit.heading.split(" > ")[-1]))) == wanted:
            near = passages.around(library.tools.db, [hit], _NEIGHBOURS)
            lines = lines_of([each for each in near if each.heading == hit.heading])
            if body := [line for line in lines if not is_heading(line)]:
                return whole(body, "the section", 2 * LONGEST_ANSWER)
    wanted = telling_terms(topic)
    holding = {
        quote.text: quote
        for hit in hits
        for quote in sentences_of(hit)
        if wanted and wanted <= telling_terms(quote.text) and quote.text != hit.title
    }
    phrase = topic.casefold().removeprefix("the ")
    quotes = sorted(holding.values(), key=lambda quote: phrase not in quote.text.casefold())
    return Quoted(quotes[:_MOST_QUOTES]) if quotes else None
