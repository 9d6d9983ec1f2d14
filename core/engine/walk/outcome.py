"""The parts of an answer are answers too, which a workflow merges into what it has so far."""

from collections.abc import Sequence
from typing import Any

from core.config import SEARCH_NAMES
from core.engine.citations.ledger import Ledger
from core.engine.walk.tools import Tools
from core.errors import SourcebookError
from core.store.database import Database
from core.store.jobs import database_was_away
from core.store.library import documents
from core.types import Answer, Hit, Notice, Question, Scope, Search, Source, SourcesFound, Token

NOT_HELD = "The sources do not hold the answer. "

# A shorter ending belongs to its notice, as "It was not read." does.
_LONG_CAUSE = 100


def opening(question: Question, tools: Tools) -> Answer:
    """What is known of an answer before any work."""
    return Answer(
        status="answered",
        mode=tools.mode,
        thread_id=question.thread_id or "",
        model=tools.writer.name if tools.writer else None,
        documents=question.documents,
    )


def updated(answer: Answer, notices: Sequence[Notice] = (), **fields: Any) -> Answer:
    """A copy with these fields, and with these notices after its own."""
    every = _causes_once([*answer.notices, *notices])
    return answer.model_copy(update=fields | {"notices": every})


def _causes_once(notices: Sequence[Notice], error: str | None = None) -> list[Notice]:
    """One spent budget stops several steps, and each notice ends in it. Only the first need."""
    kept, told = [], {error}
    for notice in dict.fromkeys(notices):
        effect, _, cause = notice.partition(". ")
        is_told = cause in told and (cause == error or len(cause) > _LONG_CAUSE)
        told.add(cause)
        if notice != error:
            kept.append(Notice(notice.code, f"{effect}.") if is_told else notice)
    return list(dict.fromkeys(kept))


def merged(answer: Answer, part: Answer) -> Answer:
    """`answer` with the fields that `part` was given, and the notices of both."""
    return updated(answer, **{name: getattr(part, name) for name in part.model_fields_set})


def failed(answer: Answer, error: SourcebookError) -> Answer:
    """A failure keeps whatever was found before it."""
    # A job is resumed once the database is back, so that is no outcome.
    if database_was_away(error):
        raise error
    lost = updated(answer, status="failed", text="", claims=[])
    lost.error, lost.error_code = str(error), error.code
    lost.notices = _causes_once(lost.notices, lost.error)
    return lost


def described(db: Database, sources: list[Source]) -> list[Source]:
    """Give the sources that are documents their author, date, period and type."""
    found = documents.by_id(db, [source.document_id for source in sources if source.document_id])
    for source in sources:
        if document := found.get(source.document_id or 0):
            source.author, source.date = document.author, document.date
            source.organisation, source.period = document.organisation, document.period
            source.media_type = document.media_type
    return sources


def shown(ledger: Ledger, searches: list[Search], tools: Tools) -> list[Source]:
    """The ledger's sources, which watchers are told of."""
    sources = described(tools.db, ledger.sources)
    tools.emit(SourcesFound(sources=sources, searches=searches))
    return sources


def declined(
    query: str,
    searches: list[Search],
    scope: Scope | None,
    tools: Tools,
    nearest: Sequence[Hit] = (),
    finding: str = NOT_HELD,
) -> Answer:
    """`finding` opens its text, which goes on to say what was searched."""
    sources, notices = shown(Ledger(nearest), searches, tools), []
    # With a search missing, "the sources do not say" would claim more than is known.
    if error := next((search.error for search in searches if search.error), None):
        raise SourcebookError(error)
    if scope == "documents" and not any(search.results for search in searches):
        notices = [Notice("scope", "Nothing matched. Add documents, or search the web as well.")]
    text = f"{finding}I searched {places_searched(searches)} for “{query}”."
    tools.emit(Token(text=text))
    return Answer(status="declined", mode=tools.mode, text=text, sources=sources, notices=notices)


def places_searched(searches: Sequence[Search]) -> str:
    return " and ".join(dict.fromkeys(_place(search) for search in searches))


def _place(search: Search) -> str:
    if search.where == "documents":
        return "your documents"
    return f"the web ({SEARCH_NAMES.get(search.where, search.where)})"
