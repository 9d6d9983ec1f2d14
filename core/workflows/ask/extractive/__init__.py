"""Ask with no language model: the search, and an answer made of quotations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import without_live_markers
from core.engine.walk import quoting, tables
from core.engine.walk.gather import Gathered, gather
from core.engine.walk.outcome import decline, described, places_searched
from core.engine.walk.tools import Tools
from core.jobs.steps import Working
from core.types import Answer, Event, Hit, Question, Source, SourcesFound, Token
from core.workflows.ask.extractive.choosing import choose
from core.workflows.ask.extractive.library import Library
from core.workflows.ask.extractive.results import Unanswered
from core.workflows.ask.extractive.spelling import in_usual_case, respelt


def search(
    query: str, question: Question, tools: Tools, known: Sequence[Source] = ()
) -> Working[Gathered]:
    library = Library(tools, is_searched=question.scope != "web")
    cased = in_usual_case(query, library)
    mended = respelt(cased, library)
    if question.scope != "both" or mended == cased:
        found = yield from gather(mended, question, tools, known)
    else:
        found = yield from _both(mended, query, question, tools, known)
    if mended != cased:
        found.notices.append(f"Searched for “{mended}” in place of “{query}”.")
    return found


def _both(
    mended: str, typed: str, question: Question, tools: Tools, known: Sequence[Source]
) -> Working[Gathered]:
    """The web gets the question as typed, since a mended word comes from a private document."""
    own = yield from gather(mended, question.model_copy(update={"scope": "documents"}), tools)
    on_the_web = question.model_copy(update={"scope": "web"})
    found = yield from gather(typed, on_the_web, replace(tools, documents=None), known)
    found.hits = sorted(own.hits + found.hits, key=lambda hit: -hit.score)
    found.nearby[:0], found.searches[:0], found.notices[:0] = own.nearby, own.searches, own.notices
    return found


def answer_from(
    answer: Answer, question: Question, found: Gathered, tabled: tables.Tabled, tools: Tools
) -> Iterator[Event]:
    library = Library(tools, is_searched=question.scope != "web")
    chosen = choose(answer.query, question, found, library)
    if isinstance(chosen, Unanswered):
        answer.notices += chosen.notices + tables.partly_seen(tabled.tables, chosen.nearest)
        yield from _decline(answer, chosen, question, tools)
        return
    quoted = [each.hit.cut(each.start, each.end) for each in chosen.quotes]
    answer.notices += chosen.notices + tables.partly_seen(tabled.tables, quoted)
    yield from quote(answer, chosen.quotes, chosen.more, tools, answer.query)


def quote(
    answer: Answer, quotes: list[quoting.Quote], others: list[Hit], tools: Tools, query: str = ""
) -> Iterator[Event]:
    ledger = Ledger()
    answer.text, answer.claims = quoting.as_text(quotes, ledger, query)
    for hit in others:
        ledger.add(hit)
    answer.sources = described(tools.db, ledger.sources)
    yield SourcesFound(sources=answer.sources, searches=answer.searches)
    yield Token(text=answer.text)


def _decline(answer: Answer, why: Unanswered, question: Question, tools: Tools) -> Iterator[Event]:
    for event in decline(answer, why.nearest, question.scope, tools.db):
        if not isinstance(event, Token):
            yield event
    searched = f"I searched {places_searched(answer.searches)} for “{answer.query}”."
    if why.reason:
        answer.text = f"{why.reason} {searched}"
    elif why.closest:
        answer.closest = True
        opening = "No sentence is sure to answer this, but some passages are on the subject."
        answer.text = "\n\n".join([opening, *map(_excerpt, why.closest), searched])
    yield Token(text=answer.text)


def _excerpt(quote: quoting.Quote) -> str:
    page = f", page {quote.hit.page}" if quote.hit.page else ""
    return without_live_markers(f"“{quote.text}”{quote.scale} ({quote.hit.name}{page})")
