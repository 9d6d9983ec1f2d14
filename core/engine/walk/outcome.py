"""Fills in an outcome. Ask, Research and digests share these."""

from collections.abc import Iterator, Sequence

from core.engine.citations.claims import claims_in
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import split_claims
from core.engine.citations.revise import with_mended_citations
from core.errors import SourcebookError
from core.store.database import Database
from core.store.jobs import database_was_away
from core.store.library import documents
from core.types import Answer, Event, Hit, Scope, Search, Source, SourcesFound, Token
from core.wording import SEARCH_NAMES


def note_failure(answer: Answer, error: SourcebookError) -> None:
    # A job is resumed once the database is back, so that is no outcome.
    if database_was_away(error):
        raise error
    answer.status, answer.error, answer.text, answer.claims = "failed", str(error), "", []
    answer.error_code = error.code


def link_claims(answer: Answer, ledger: Ledger) -> None:
    """List the sentences of a model's text, each with the passages that it cites."""
    answer.claims = claims_in(answer.text)
    if not answer.claims and split_claims(answer.text):
        answer.status, answer.text = "declined", with_mended_citations(answer.text, [])[0]
    ledger.locate(answer.claims)


def described(db: Database, sources: list[Source]) -> list[Source]:
    """Give the sources that are documents their author, date, period and type."""
    found = documents.by_id(db, [source.document_id for source in sources if source.document_id])
    for source in sources:
        if document := found.get(source.document_id or 0):
            source.author, source.date = document.author, document.date
            source.organisation, source.period = document.organisation, document.period
            source.media_type = document.media_type
    return sources


def decline(
    answer: Answer, nearest: list[Hit], scope: Scope | None, db: Database
) -> Iterator[Event]:
    answer.sources = described(db, Ledger(nearest).sources)
    yield SourcesFound(sources=answer.sources, searches=answer.searches)
    # With a search missing, "the sources do not say" would claim more than is known.
    if failed := next((search.error for search in answer.searches if search.error), None):
        answer.notices.remove(failed)
        raise SourcebookError(failed)
    answer.status = "declined"
    finding = (
        "The nearest passages are listed, but no sentence in them gives the answer."
        if nearest
        else "The sources do not hold the answer."
    )
    answer.text = f"{finding} I searched {places_searched(answer.searches)} for “{answer.query}”."
    if scope == "documents" and not any(search.results for search in answer.searches):
        answer.notices.append("Nothing matched. Add documents, or search the web as well.")
    yield Token(text=answer.text)


def places_searched(searches: Sequence[Search]) -> str:
    return " and ".join(dict.fromkeys(_place(search) for search in searches))


def _place(search: Search) -> str:
    if search.where == "documents":
        return "your documents"
    return f"the web ({SEARCH_NAMES.get(search.where, search.where)})"
