"""The durable job that reads uploads. Each upload's row is its checkpoint."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import BaseModel

from core.documents import media_type_of
from core.documents.archive import PASSWORD_FAULT
from core.documents.formats import is_archive
from core.documents.inputs import Content, Input, members_of
from core.errors import NotFound, PasswordNeeded, SourcebookError, disk_was_full
from core.jobs.checkpoints import DurableSteps
from core.jobs.kinds import JobKind
from core.retrieval.embedding import embed_pending
from core.store import jobs
from core.store.database import Connection, Database
from core.store.jobs import Job
from core.store.library import collections, documents, uploads
from core.store.library.documents import NewDocument, Stored
from core.store.library.uploads import Waiting
from core.types import AddReport, Skipped, Unchanged
from core.workflows.ingest.intake import Intake, digest, reason_for, side_by_side
from core.workflows.ingest.rereading import Rereading

_LISTED_FAULTS = 20
_REPLACED = "A file of this name that was sent later has replaced it."
# A file's password is never stored; after a crash the user is asked for it again.
_passwords: dict[str, str | None] = {}


@dataclass
class _Unpacked:
    """An archive's files as name, size and original, and why any others could not be had."""

    files: list[tuple[str, int, int]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    needs_password: bool = False


_Read = NewDocument | Stored | _Unpacked


def finished_report(db: Database, owner_id: str, job_id: str) -> AddReport:
    """Wait for an upload job to end."""
    while (job := jobs.owned(db, owner_id, job_id)).running:
        time.sleep(0.1)
    report = uploads.report(db, job_id)
    report.embedding_error = collections.current(db, job.input["collection_id"]).embedding_error
    return report


class IndexInput(BaseModel):
    collection_id: str


class IndexJob(JobKind[IndexInput]):
    name, input, queued = "index", IndexInput, False

    @contextmanager
    def starting(
        self, owner_id: str, collection_id: str, password: str | None
    ) -> Iterator[tuple[Connection, str]]:
        """Gives a transaction and a job's id to queue files under. The job begins after it."""
        with self._db.transaction() as connection:
            job_id = self.create(connection, owner_id, IndexInput(collection_id=collection_id))
            yield connection, job_id
        _passwords[job_id] = password
        self.begin(job_id)

    def run(self, job: Job, steps: DurableSteps) -> None:
        try:
            collection = collections.current(self._db, self.given(job).collection_id)
            intake = Intake(
                self._db, self._core.originals, collection, _passwords.pop(job.id, None)
            )
            again = Rereading(intake, self._core.settings())
            # An archive's files join the queue.
            while waiting := uploads.waiting(self._db, job.id):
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
            embed_pending(self._db, collection_id, self._core.settings())
        except SourcebookError as error:
            # Else the documents are in, and the collection now says why their vectors are not.
            if jobs.database_was_away(error):
                raise
        self._core.cache.indexes(collections.current(self._db, collection_id))

    def fail(self, job: Job, reason: str) -> None:
        # An archive's files may join the queue meanwhile.
        while waiting := uploads.waiting(self._db, job.id):
            for upload in waiting:
                uploads.settle(self._db, upload.id, Skipped(name=upload.name, reason=reason))
        self._end(job)

    def _read(self, again: Rereading, upload: Waiting) -> _Read:
        uploads.start_reading(self._db, upload.id)
        if upload.document_id is not None:
            return again.read(upload.document_id)
        intake = again.intake
        content = Content(self._core.originals.get(intake.collection.owner_id, upload.original_id))
        sha256 = digest(content.data)
        item = Input(_origin(upload, sha256), upload.name, lambda: content)
        if not is_archive(content.data):
            same = self._same(upload, sha256, intake.collection.id)
            return same if same and not same.is_due else intake.read(item, content)
        unpacked = _Unpacked()
        for member in members_of(item, content.data, intake.password):
            if isinstance(member, Skipped):
                prefix = "" if member.name == upload.name else f"{member.name}: "
                unpacked.faults.append(prefix + member.reason)
                unpacked.needs_password |= member.reason == PASSWORD_FAULT
            else:
                data = member.load().data
                kind = media_type_of(data, member.name)
                original = self._core.originals.put(intake.collection.owner_id, data, kind)
                unpacked.files.append((member.name, len(data), original))
        return unpacked

    def _settle(
        self, job: Job, upload: Waiting, result: _Read | Exception, again: Rereading
    ) -> None:
        intake = again.intake
        if isinstance(result, Exception):
            skipped = Skipped(name=upload.name, reason=reason_for(result))
            uploads.settle(self._db, upload.id, skipped, isinstance(result, PasswordNeeded))
        elif isinstance(result, _Unpacked):
            faults = result.faults
            uploads.replace_upload(
                self._db, intake.collection, job.id, upload, result.files, bool(faults)
            )
            if faults:
                more = [f"And {len(faults) - _LISTED_FAULTS} more."] * (
                    len(faults) > _LISTED_FAULTS
                )
                skipped = Skipped(name=upload.name, reason=" ".join(faults[:_LISTED_FAULTS] + more))
                uploads.settle(self._db, upload.id, skipped, result.needs_password)
        elif isinstance(result, NewDocument) and upload.document_id is not None:
            is_wanted = partial(uploads.is_wanted, self._db, upload.id)
            uploads.settle(self._db, upload.id, again.store(upload.document_id, result, is_wanted))
        else:
            self._store(upload, result, intake)

    def _store(self, upload: Waiting, result: NewDocument | Stored, intake: Intake) -> None:
        """Under the collection's lock, as namesakes may have come or gone while it was read."""
        db, into = self._db, intake.collection.id
        with collections.changing(db, into) as (connection, collection):
            if uploads.is_replaced(db, upload.id):
                uploads.settle(db, upload.id, Unchanged(name=upload.name), note=_REPLACED)
                return
            same = self._same(upload, result.sha256, into)
            if isinstance(result, Stored):
                # Else it stays in the queue, and is read after all.
                if same:
                    uploads.settle(db, upload.id, Unchanged(name=same.name))
                return
            if same:
                result = replace(result, origin=same.origin)
            elif upload.replace:
                copies = documents.by_origin(db, into, [result.origin]).values()
                documents.delete(connection, collection, [c.id for c in copies], erased=False)
                # Its origin is not taken over, or a `sync` of its folder would undo this.
                namesake = documents.by_name(db, into, [upload.name]).get(upload.name)
                result = replace(result, displaces=namesake.origin if namesake else None)
            else:
                result = replace(result, yields_name=uploads.follows_a_replacement(db, upload.id))
            uploads.settle(db, upload.id, next(intake.save([result])))

    def _same(self, upload: Waiting, sha256: str, collection_id: str) -> Stored | None:
        """The document that already is what the upload would become."""
        namesake = documents.by_name(self._db, collection_id, [upload.name]).get(upload.name)
        if namesake and namesake.sha256 == sha256:
            return namesake
        origins = [] if upload.replace else [_origin(upload, sha256)]
        return next(iter(documents.by_origin(self._db, collection_id, origins).values()), None)

    def _end(self, job: Job) -> None:
        with self._db.connection() as connection:
            jobs.end(connection, job.id)


def _origin(upload: Waiting, sha256: str) -> str:
    """An upload has no path, so it is known by its name and content."""
    return f"upload:{sha256}/{upload.name}"


KINDS = [IndexJob]
