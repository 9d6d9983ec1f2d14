"""The durable job that reads uploads. Each upload's row is its checkpoint."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

from core.config import Settings
from core.documents import media_type_of
from core.documents.archive import PASSWORD_FAULT
from core.documents.formats import is_archive
from core.documents.inputs import Content, Input, members_of
from core.errors import NotFound, PasswordNeeded, SourcebookError, disk_was_full
from core.jobs.checkpoints import DurableSteps
from core.retrieval.cache import IndexCache
from core.retrieval.embedding import embed_pending
from core.store import jobs
from core.store.database import Database
from core.store.jobs import Job
from core.store.library import collections, documents, uploads
from core.store.library.documents import NewDocument
from core.store.library.originals import Originals
from core.store.library.uploads import replace_upload
from core.types import AddReport, Skipped, Unchanged
from core.workflows.ingest.intake import Intake, digest, reason_for, side_by_side
from core.workflows.ingest.rereading import Rereading

KIND = "index"
_LISTED_FAULTS = 20


@dataclass
class _Unpacked:
    """An archive's files as name, size and original, and why any others could not be had."""

    files: list[tuple[str, int, int]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


_Read = NewDocument | Unchanged | _Unpacked


def finished_report(db: Database, owner_id: str, job_id: str) -> AddReport:
    """Wait for an upload job to end."""
    while (job := jobs.owned(db, owner_id, job_id)).running:
        time.sleep(0.1)
    report = uploads.report(db, job_id)
    report.embedding_error = collections.current(db, job.input["collection_id"]).embedding_error
    return report


@dataclass
class UploadJobs:
    db: Database
    originals: Originals
    cache: IndexCache
    settings: Callable[[], Settings]
    # A file's password is never stored; after a crash the user is asked for it again.
    passwords: ClassVar[dict[str, str | None]] = {}

    def run_job(self, job: Job, steps: DurableSteps) -> None:
        try:
            collection = collections.current(self.db, job.input["collection_id"])
            intake = Intake(self.db, self.originals, collection, self.passwords.pop(job.id, None))
            again = Rereading(intake, self.settings())
            # An archive's files join the queue.
            while waiting := uploads.waiting(self.db, job.id):
                for upload, result in side_by_side(partial(self._read, again), waiting):
                    steps.log.check()
                    self._settle(job, upload, result, again)
                    steps.log.progressed()
            self._index(collection.id)
        except NotFound:
            pass  # The collection was deleted, and its uploads with it.
        except SourcebookError as error:
            # Reading is free, so the files wait for room however often they are tried.
            if disk_was_full(error):
                steps.log.progressed()
            raise
        self._end(job)

    def _index(self, collection_id: str) -> None:
        try:
            embed_pending(self.db, collection_id, self.settings())
        except SourcebookError as error:
            # Else the documents are in, and the collection now says why their vectors are not.
            if jobs.database_was_away(error):
                raise
        self.cache.indexes(collections.current(self.db, collection_id))

    def fail_job(self, job: Job, reason: str) -> None:
        for upload in uploads.waiting(self.db, job.id):
            uploads.settle(self.db, upload.id, Skipped(name=upload.name, reason=reason))
        self._end(job)

    def _read(self, again: Rereading, upload: uploads.Waiting) -> _Read:
        uploads.start_reading(self.db, upload.id)
        if upload.document_id is not None:
            return again.read(upload.document_id)
        intake = again.intake
        content = Content(self.originals.get(intake.collection.owner_id, upload.original_id))
        origin = self._origin(upload, digest(content.data), intake.collection.id)
        item = Input(origin, upload.name, lambda: content)
        if not is_archive(content.data):
            return intake.prepare(item, content)
        unpacked = _Unpacked()
        for member in members_of(item, content.data, intake.password):
            if isinstance(member, Skipped):
                prefix = "" if member.name == upload.name else f"{member.name}: "
                unpacked.faults.append(prefix + member.reason)
            else:
                data = member.load().data
                kind = media_type_of(data, member.name)
                original = self.originals.put(intake.collection.owner_id, data, kind)
                unpacked.files.append((member.name, len(data), original))
        return unpacked

    def _settle(
        self, job: Job, upload: uploads.Waiting, result: _Read | Exception, again: Rereading
    ) -> None:
        intake = again.intake
        if isinstance(result, Exception):
            skipped = Skipped(name=upload.name, reason=reason_for(result))
            uploads.settle(self.db, upload.id, skipped, isinstance(result, PasswordNeeded))
        elif isinstance(result, _Unpacked):
            faults = result.faults
            replace_upload(self.db, intake.collection, job.id, upload, result.files, bool(faults))
            if faults:
                more = [f"And {len(faults) - _LISTED_FAULTS} more."] * (
                    len(faults) > _LISTED_FAULTS
                )
                skipped = Skipped(name=upload.name, reason=" ".join(faults[:_LISTED_FAULTS] + more))
                uploads.settle(self.db, upload.id, skipped, PASSWORD_FAULT in skipped.reason)
        elif isinstance(result, NewDocument) and upload.document_id is not None:
            is_wanted = partial(uploads.is_wanted, self.db, upload.id)
            uploads.settle(self.db, upload.id, again.store(upload.document_id, result, is_wanted))
        else:
            if isinstance(result, NewDocument):
                # Its namesake may have been stored while it was being read.
                origin = self._origin(upload, result.sha256, intake.collection.id)
                result = replace(result, origin=origin, displaces=self._displaced(upload, intake))
            uploads.settle(self.db, upload.id, next(intake.save([result])))

    def _origin(self, upload: uploads.Waiting, sha256: str, collection_id: str) -> str:
        """An upload has no path, so it is known by its name and content."""
        namesake = documents.by_name(self.db, collection_id, [upload.name]).get(upload.name)
        if namesake and namesake.sha256 == sha256:
            return namesake.origin
        return f"upload:{sha256}/{upload.name}"

    def _displaced(self, upload: uploads.Waiting, intake: Intake) -> str | None:
        """The namesake's origin is not taken over, or a `sync` of its folder would undo this."""
        namesakes = documents.by_name(self.db, intake.collection.id, [upload.name])
        return namesakes[upload.name].origin if upload.replace and namesakes else None

    def _end(self, job: Job) -> None:
        with self.db.connection() as connection:
            jobs.end(connection, job.id)
