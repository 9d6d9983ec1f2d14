"""The durable job that reads uploads. Each upload's row is its checkpoint."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from core.config import Settings
from core.engine.worker import DurableSteps
from core.errors import NotFound, PasswordNeeded, SourcebookError, Unavailable, Unreadable
from core.retrieval.cache import IndexCache
from core.retrieval.embedding import embed_pending
from core.store import collections, documents, jobs, uploads
from core.store.database import Database
from core.store.jobs import Job
from core.store.originals import Originals
from core.types import AddReport, Skipped
from core.workflows.ingest.inputs import Content, Input
from core.workflows.ingest.intake import Intake, digest

KIND = "index"


def finished_report(db: Database, owner_id: str, job_id: str) -> AddReport:
    """Wait for an upload job to end."""
    while jobs.owned(db, owner_id, job_id).running:
        time.sleep(0.1)
    return uploads.report(db, job_id)


@dataclass
class UploadJobs:
    db: Database
    originals: Originals
    cache: IndexCache
    settings: Callable[[], Settings]
    # A file's password is never stored; after a crash the user is asked for it again.
    passwords: dict[str, str | None] = field(default_factory=dict)

    def run_job(self, job: Job, steps: DurableSteps) -> None:
        try:
            collection = collections.current(self.db, job.input["collection_id"])
            intake = Intake(self.db, self.originals, collection, self.passwords.pop(job.id, None))
            for upload in uploads.waiting(self.db, job.id):
                self._take_in(upload, intake)
            # The documents are in, and the collection now says why their vectors are not.
            with suppress(SourcebookError):
                embed_pending(self.db, collection.id, self.settings())
            self.cache.indexes(collections.current(self.db, collection.id))
        except NotFound:
            pass  # The collection was deleted, and its uploads with it.
        self._end(job)

    def fail_job(self, job: Job, reason: str) -> None:
        for upload in uploads.waiting(self.db, job.id):
            uploads.settle(self.db, upload.id, Skipped(name=upload.name, reason=reason))
        self._end(job)

    def _take_in(self, upload: uploads.Waiting, intake: Intake) -> None:
        uploads.start_reading(self.db, upload.id)
        try:
            data = intake.originals.get(intake.collection.owner_id, upload.original_id)
            origin = self._origin(upload, digest(data), intake.collection.id)
            uploads.settle(
                self.db,
                upload.id,
                intake.add_one(Input(origin, upload.name, lambda: Content(data))),
            )
        except (Unreadable, Unavailable) as error:
            skipped = Skipped(name=upload.name, reason=str(error))
            uploads.settle(self.db, upload.id, skipped, isinstance(error, PasswordNeeded))

    def _origin(self, upload: uploads.Waiting, sha256: str, collection_id: str) -> str:
        """An upload has no path, so it stands in for its namesake or is known by its content."""
        namesake = documents.by_name(self.db, collection_id, [upload.name]).get(upload.name)
        if namesake and (upload.replace or namesake.sha256 == sha256):
            return namesake.origin
        origin = f"upload:{sha256}/{upload.name}"
        # A document that was replaced keeps its first origin, which then no longer fits it.
        while (held := documents.by_origin(self.db, collection_id, [origin])) and (
            held[origin].sha256 != sha256
        ):
            origin += "+"
        return origin

    def _end(self, job: Job) -> None:
        with self.db.connection() as connection:
            jobs.end(connection, job.id)
