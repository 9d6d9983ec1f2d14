"""Ask with no language model: the search, and an answer made of quotations."""

from collections.abc import Sequence
from dataclasses import replace

from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import without_live_markers
from core.engine.walk import quoting, tables
from core.engine.walk.gather import Gathered, gather
from core.engine.walk.outcome import NOT_HELD, declined, shown, updated
from core.engine.walk.tools import Tools
from core.types import (
    Answer,
    Hit,
    Notice,
    Question,
    Search,
    Source,
    Token,
    coded,
)
from core.workflows.ask.extractive.choosing import choose
from core.workflows.ask.extractive.library import Library
from core.workflows.ask.extractive.lines import Unanswered
from core.workflows.ask.extractive.spelling import in_usual_case, respelt


def search(query: str, question: Question, tools: Tools, known: Sequence[Source] = ()) -> Gathered:
    library = Library(tools, is_searched=question.scope != "web")
    cased = in_usual_case(query, library)
    mended = respelt(cased, library)
    if question.scope != "both" or mended == cased:
        found = gather(mended, question, tools, known)
    else:
        found = _both(mended, query, question, tools, known)
    if mended != cased:
        found.notices.append(Notice("query", f"Searched for “{mended}” in place of “{query}”."))
    return found


def _both(
    mended: str, typed: str, question: Question, tools: Tools, known: Sequence[Source]
) -> Gathered:
    """The web gets the question as typed, since a mended word comes from a private document."""
    own = gather(mended, question.model_copy(update={"scope": "documents"}), tools)
    on_the_web = question.model_copy(update={"scope": "web"})
    found = gather(typed, on_the_web, replace(tools, documents=None), known)
    found.hits = sorted(own.hits + found.hits, key=lambda hit: -hit.score)
    found.nearby[:0], found.searches[:0], found.notices[:0] = own.nearby, own.searches, own.notices
    return found


def quoted_answer(query: str, question: Question, found: Gathered, tools: Tools) -> Answer:
    tabled = tools.steps.run(
        "tables", tables.Tabled, tables.look_at_tables, query, question, found, tools
    )
    if tabled.result:
        return tables.stated(tabled.result, found.searches, tools)
    chosen = choose(query, question, found, Library(tools, is_searched=question.scope != "web"))
    if isinstance(chosen, Unanswered):
        seen = chosen.nearest
        answer = declined(query, found.searches, question.scope, tools, seen, _finding(chosen))
        answer.closest = bool(chosen.closest and not chosen.reason)
    else:
        seen = [each.hit.cut(each.start, each.end) for each in chosen.quotes]
        answer = quotations(chosen.quotes, chosen.more, found.searches, tools, query)
    notices = coded("partial", chosen.notices) + tables.partly_seen(tabled.tables, seen)
    return updated(answer, notices)


def quotations(
    quotes: list[quoting.Quote],
    others: list[Hit],
    searches: list[Search],
    tools: Tools,
    query: str = "",
) -> Answer:
    ledger = Ledger()
    text, claims = quoting.as_text(quotes, ledger, query)
    for hit in others:
        ledger.add(hit)
    sources = shown(ledger, searches, tools)
    tools.emit(Token(text=text))
    return Answer(status="answered", mode="extractive", text=text, claims=claims, sources=sources)


def _finding(why: Unanswered) -> str:
    if why.reason:
        return f"{why.reason} "
    if why.closest:
        opening = "No sentence is sure to answer this, but some passages are on the subject."
        return "".join(f"{part}\n\n" for part in (opening, *map(_excerpt, why.closest)))
    if why.nearest:
        return "The nearest passages are listed, but no sentence in them gives the answer. "
    return NOT_HELD


def _excerpt(quote: quoting.Quote) -> str:
    page = f", page {quote.hit.page}" if quote.hit.page else ""
    return without_live_markers(f"“{quote.text}”{quote.scale} ({quote.hit.name}{page})")
