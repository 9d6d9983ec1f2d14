"""Fills in an outcome. Ask, Research and digests share these."""

from collections.abc import Sequence

from core.engine.citations import split_claims
from core.engine.claims import claims_in
from core.engine.ledger import Ledger
from core.errors import SourcebookError
from core.store import documents
from core.store.database import Database
from core.store.jobs import database_was_away
from core.types import (
    Answer,
    Search,
    Source,
)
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
        answer.status = "declined"
    ledger.locate(answer.claims)


def described(db: Database, sources: list[Source]) -> list[Source]:
    """Give the sources that are documents their author, date and type."""
    found = documents.by_id(db, [source.document_id for source in sources if source.document_id])
    for source in sources:
        if document := found.get(source.document_id or 0):
            source.author, source.date = document.author, document.date
            source.media_type = document.media_type
    return sources


def places_searched(searches: Sequence[Search]) -> str:
    return " and ".join(dict.fromkeys(_place(search) for search in searches))


def _place(search: Search) -> str:
    if search.where == "documents":
        return "your documents"
    return f"the web ({SEARCH_NAMES.get(search.where, search.where)})"
