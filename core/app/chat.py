"""Questions, threads, and the limits that a thread keeps for its next question."""

import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from core.app.deletion import Erasing
from core.engine.walk.attachments import Asked, attached
from core.errors import BadInput, LimitGone, NotFound
from core.jobs import events
from core.jobs.context import Context
from core.jobs.kinds import kinds_of
from core.llm import configured_models
from core.store import deletion, jobs, threads
from core.store.database import Connection, Database, storable
from core.store.library import collections, documents
from core.store.library.collections import Collection
from core.types import (
    DEFAULT_COLLECTION,
    Answer,
    DocumentFilter,
    Draft,
    Emit,
    Event,
    Question,
    ResearchQuestion,
    Scope,
    Source,
    Thread,
    ThreadSummary,
    Turn,
    User,
    no_events,
)
from core.types.deletion import Erased
from core.types.library import MissingOriginal
from core.types.limits import Choices, Limits, some_of

if TYPE_CHECKING:
    from core.engine.walk.turns import TurnKind


LONGEST_QUESTION = 8000
_LONGEST_TITLE = 200
_THREAD_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")

_OF_DOCUMENTS = {"documents", "filter", "attachments"}


def _check_id(thread_id: str) -> None:
    if not _THREAD_ID.fullmatch(thread_id):
        raise BadInput("A thread's id is up to 100 letters, digits, dots, dashes or underscores.")


class Chat:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def new_thread_id(self) -> str:
        return str(uuid.uuid4())

    def models(self) -> list[str]:
        return configured_models(self._core.settings())

    def default_scope(self, user: User, collection: str = DEFAULT_COLLECTION) -> Scope:
        return self._scope_for(collections.readable(self._db, user.id, storable(collection)))

    def _scope_for(self, collection: collections.Collection | None) -> Scope:
        """Documents, unless there are none and the web can be searched."""
        if self._core.settings().search_provider == "off":
            return "documents"
        return "documents" if collection and documents.count(self._db, collection.id) else "web"

    def ask(self, user: User, question: Question, emit: Emit = no_events) -> Answer:
        """Answer in the caller's thread. Nothing is saved unless it runs to its result."""
        question, chosen = self.settled_with_choices(user, question)
        open_thread = self._opener(user, question, chosen)
        return self._kind_for(question).directly(user.id, question, open_thread, emit)

    def start(self, user: User, question: Question) -> str:
        """Begin a job that outlives the caller, and return its id."""
        question, chosen = self.settled_with_choices(user, question)
        kind, open_thread = self._kind_for(question), self._opener(user, question, chosen)
        with self._db.transaction() as connection:
            open_thread(connection)
            job_id = kind.create(connection, user.id, question, question.thread_id)
        kind.begin(job_id)
        return job_id

    def follow(self, user: User, job_id: str) -> Iterator[Event]:
        return events.follow(self._db, jobs.owned(self._db, user.id, job_id))

    def draft(self, user: User, job_id: str) -> Draft:
        return events.draft_of(self._db, jobs.owned(self._db, user.id, job_id).id)

    def catch_up(self, user: User, job_id: str, draft: Draft) -> bool:
        """Add to a draft the events that it has not seen. Returns whether the job still runs."""
        job = jobs.owned(self._db, user.id, job_id)
        events.catch_up(self._db, job.id, draft)
        return job.running

    def stop(self, user: User, job_id: str) -> None:
        """End any job, and its call to the model. An answer keeps what was written so far."""
        if (job := jobs.owned(self._db, user.id, job_id)).running:
            kinds_of(self._core)[job.kind].stop(job)

    def threads(
        self, user: User, search: str = "", limit: int = 50, kind: str | None = None
    ) -> list[ThreadSummary]:
        return threads.recent(self._db, user.id, search, limit, kind)

    def thread(self, user: User, thread_id: str) -> Thread:
        if thread := threads.find(self._db, user.id, thread_id):
            return thread
        raise threads.missing(thread_id)

    def version(self, user: User, thread_id: str, turn_id: str) -> list[Turn]:
        """A turn in any of its versions, and the later turns that go with it."""
        return threads.version(self._db, user.id, thread_id, turn_id)

    def restore_version(self, user: User, thread_id: str, turn_id: str) -> None:
        """The version that it replaces is set aside in turn, so nothing is lost."""
        threads.restore_version(self._db, user.id, thread_id, turn_id)

    def delete_version(self, user: User, thread_id: str, turn_id: str) -> None:
        threads.delete_version(self._db, user.id, thread_id, turn_id)
        deletion.forget_checkpoints(self._db)

    def rename(self, user: User, thread_id: str, title: str) -> None:
        title = " ".join(storable(title).split())
        if not 0 < len(title) <= _LONGEST_TITLE:
            raise BadInput(f"A title needs from 1 to {_LONGEST_TITLE} characters.")
        threads.rename(self._db, user.id, thread_id, title)

    def review(self, user: User, turn_id: str, claim: int, reviewed: bool = True) -> None:
        """Note that the user has looked into a claim, given by its place in the answer's list."""
        threads.set_reviewed(self._db, user.id, turn_id, claim, reviewed)

    def choices(self, user: User, thread_id: str) -> Choices | None:
        """None until something is chosen or asked there."""
        return choices_of(self._db, user.id, thread_id)

    def choose(self, user: User, thread_id: str, chosen: Choices) -> None:
        """Keep these for the thread's next question, which may be its first."""
        _check_id(thread_id)
        threads.forget_old_drafts(self._db, user.id)
        collection_id = self._id_of(user, chosen.collection)
        with self._db.transaction() as connection:
            threads.choose(connection, user.id, thread_id, chosen, collection_id)

    def removed_documents(self, user: User, chosen: Choices) -> list[str]:
        collection = collections.readable(self._db, user.id, chosen.collection)
        return gone(self._db, collection, chosen.limits.documents)

    def missing_originals(self, user: User, sources: Sequence[Source]) -> list[MissingOriginal]:
        cited = {source.document_id: source.name for source in sources if source.document_id}
        return documents.missing_originals(self._db, user.id, cited)

    def delete(self, user: User, thread_id: str, purge: bool = False) -> Erased:
        return Erasing(self._core).thread(user, thread_id, purge)

    def _kind_for(self, question: Question) -> "TurnKind[Any]":
        from core.workflows.ask.job import AskJob
        from core.workflows.research.job import ResearchJob

        return (ResearchJob if isinstance(question, ResearchQuestion) else AskJob)(self._core)

    def settled(self, user: User, question: Asked) -> Asked:
        """The question checked, with its thread, collection, scope and limits filled in."""
        return self.settled_with_choices(user, question)[0]

    def settled_with_choices(self, user: User, question: Asked) -> tuple[Asked, Choices]:
        """And what its thread is to keep, which includes documents that a web search passes by."""
        text = storable(question.text).strip()
        if not text:
            raise BadInput("The question is empty.")
        if len(text) > LONGEST_QUESTION:
            raise BadInput(
                f"The question has {len(text):,} characters; the limit is {LONGEST_QUESTION:,}. "
                "Add long text as a document and ask about it."
            )
        if question.model and question.model not in (offered := self.models()):
            raise BadInput(
                f"The model '{question.model}' is not configured. "
                f"Configured models: {', '.join(offered) or 'none'}."
            )
        thread_id = question.thread_id or self.new_thread_id()
        kept = None
        if question.thread_id or question.replaces:
            self._require_open(user, thread_id, question.replaces)
            kept = self.choices(user, thread_id)
        name = storable(question.collection or (kept.collection if kept else DEFAULT_COLLECTION))
        collection = collections.readable(self._db, user.id, name)
        scope = question.scope or (kept.scope if kept else self._scope_for(collection))
        before = kept.limits if kept else Limits()
        same = kept is not None and (
            kept.collection == name
            or (collection is not None and collection.id == self._id_of(user, kept.collection))
        )
        lasting = applied = after(question, before, same_collection=same)
        if scope == "web" and (lasting.documents, lasting.filter) == (
            before.documents,
            before.filter,
        ):
            applied = lasting.within("web")
        if not collection and (
            applied.documents or (name != DEFAULT_COLLECTION and scope != "web")
        ):
            raise collections.missing(self._db, user.id, name)
        require_met(self._db, collection, applied, before)
        known = {"text": text, "thread_id": thread_id, "collection": name, "scope": scope}
        settled = question.model_copy(update=known | dict(applied))
        if isinstance(settled, ResearchQuestion):
            from core.workflows.research.outset import checked_request

            checked_request(settled)
        return settled, Choices(scope=scope, collection=name, limits=lasting)

    def _id_of(self, user: User, name: str) -> str | None:
        collection = collections.readable(self._db, user.id, name)
        return collection.id if collection else None

    def _require_open(self, user: User, thread_id: str, redo: str | None) -> None:
        _check_id(thread_id)
        thread = threads.find(self._db, user.id, thread_id)
        if thread is None and threads.belongs_to_another(self._db, user.id, thread_id):
            raise threads.missing(thread_id)
        if thread and thread.kind == "check":
            raise BadInput("This thread is a saved check. Ask in another thread.")
        if thread and thread.running:
            raise jobs.still_answering()
        if redo and not (thread and any(turn.id == redo for turn in thread.turns)):
            raise NotFound("The turn to redo is no longer in this thread.")

    def _opener(
        self, user: User, question: Question, chosen: Choices
    ) -> Callable[[Connection], None]:
        title = threads.title_for(question.text)
        place, within = (chosen.scope, chosen.collection), self._id_of(user, chosen.collection)
        kind = "research" if isinstance(question, ResearchQuestion) else "chat"
        return lambda connection: threads.open_thread(
            connection,
            user.id,
            question.thread_id or "",
            title,
            *place,
            kind,
            chosen.limits,
            within,
        )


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
