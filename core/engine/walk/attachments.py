"""Files attached to a question: waiting for them, and adding them to its documents."""

import time
from typing import TypeVar

from core.errors import Unreadable
from core.jobs.events import JobEnded
from core.store import jobs, threads
from core.store.database import Database
from core.store.library import uploads
from core.types import Question

Asked = TypeVar("Asked", bound=Question)

_POLL_SECONDS = 0.1


def attached(db: Database, job_id: str | None) -> list[str]:
    """The names of the documents that an upload has brought so far."""
    report = uploads.report(db, job_id) if job_id else None
    names = [f.name for f in report.added] + [f.name for f in report.unchanged] if report else []
    return list(dict.fromkeys(names))


def with_attachments(db: Database, owner_id: str, question: Asked) -> Asked:
    """Wait for the attached files, and add them to the question's documents and its thread's."""
    if not (job_id := question.attachments):
        return question
    while jobs.owned(db, owner_id, job_id).running:
        if jobs.is_lost(db):
            raise JobEnded
        time.sleep(_POLL_SECONDS)
    names = attached(db, job_id)
    threads.attach(db, owner_id, question.thread_id or "", job_id, names)
    if skipped := uploads.report(db, job_id).skipped:
        raise Unreadable("\n".join(f"{file.name}: {file.reason}" for file in skipped))
    if not names:
        raise Unreadable("The attached files were removed or cleared. Attach them again.")
    every = list(dict.fromkeys(question.documents + names))
    return question.model_copy(update={"documents": every})
