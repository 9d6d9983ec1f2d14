"""A thread's limits: which ones a question keeps, and what becomes of its attached files."""

from contextlib import suppress

from core.engine.walk.attachments import attached
from core.errors import LimitGone, NotFound
from core.store import jobs, threads
from core.store.database import Database
from core.store.library import documents
from core.store.library.collections import Collection
from core.types import DocumentFilter, Question
from core.types.limits import Choices, Limits, some_of

_OF_DOCUMENTS = {"documents", "filter", "attachments"}


def choices_of(db: Database, owner_id: str, thread_id: str) -> Choices | None:
    """Files that have been read since are among its documents, even if their answer was stopped."""
    kept = threads.choices(db, owner_id, thread_id)
    if not (kept and (job_id := kept.limits.attachments)):
        return kept
    with suppress(NotFound):
        if jobs.owned(db, owner_id, job_id).running:
            return kept
    threads.attach(db, owner_id, thread_id, job_id, attached(db, job_id))
    return threads.choices(db, owner_id, thread_id)


def names_documents(question: Question) -> bool:
    """Whether it says which documents to search, be it by an empty list."""
    return bool(question.model_fields_set & {"documents", "filter"})


def after(question: Question, kept: Limits, *, same_collection: bool) -> Limits:
    """The thread's limits from this question on. Documents and the web are settled apart."""
    taken = set() if "web" in question.model_fields_set else {"web"}
    if same_collection and not names_documents(question):
        taken |= _OF_DOCUMENTS
    limits = Limits(
        **{name: getattr(kept if name in taken else question, name) for name in Limits.model_fields}
    )
    if question.attachments:
        # The files are to be searched whatever their titles and dates.
        limits.attachments, limits.filter = question.attachments, DocumentFilter()
    return limits


def gone(db: Database, collection: Collection | None, names: list[str]) -> list[str]:
    held = documents.by_name(db, collection.id, names) if collection and names else {}
    return [name for name in names if name not in held]


def require_met(db: Database, collection: Collection | None, limits: Limits, kept: Limits) -> None:
    """A limit that lets less through than it says is refused, and never dropped."""
    way_out = "Choose other documents, or lift the limit."
    if missing := gone(db, collection, limits.documents):
        if collection and not set(missing) <= set(kept.documents):
            documents.named(db, collection, missing)
        verb = "have" if missing[1:] else "has"
        raise LimitGone(
            f"This thread is limited to {some_of(missing)}, which {verb} been removed. {way_out}"
        )
    if limits.filter and not (
        collection and documents.chosen(db, collection.id, limits.documents, limits.filter)
    ):
        if limits.filter == kept.filter:
            wanted = limits.filter.in_words()
            raise LimitGone(f"This thread is limited to {wanted}, and there are none. {way_out}")
        raise NotFound("No document matches the title, author and dates that were given.")
