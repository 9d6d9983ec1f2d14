"""Files that are read by a job, stored ones that are read again, and the sample library."""

import hashlib
import json
from functools import cached_property
from typing import TYPE_CHECKING

from core.app.library.collections import Collections
from core.config import ROOT
from core.errors import BadInput, NotFound
from core.store.library import documents, uploads
from core.types import DEFAULT_COLLECTION, AddReport, Upload, User

if TYPE_CHECKING:
    from core.workflows.ingest.job import IndexJob
from collections.abc import Mapping, Sequence

from core.errors import SourcebookError
from core.store.library import collections
from core.store.library.collections import Collection
from core.types import DocumentInfo, Progress, Skipped, no_progress
from core.types.library import LONGEST_CORRECTION, Correctable, RereadReport

SAMPLE = ROOT / "data" / "sample"
_NO_ORIGINAL = "Its original file is not kept. Add the file again."
_UNDER_WAY = "It is being read again already."


class Uploads(Collections):
    @cached_property
    def _job(self) -> "IndexJob":
        from core.workflows.ingest.job import IndexJob

        return IndexJob(self._core)

    def upload(
        self,
        user: User,
        files: list[tuple[str, bytes]],
        collection: str = DEFAULT_COLLECTION,
        *,
        replace: bool = False,
        password: str | None = None,
    ) -> str:
        """Store the bytes, then read them in a job. Once this returns, a crash loses nothing."""
        from core.documents import media_type_of
        from core.documents.inputs import short_name

        if not files:
            raise BadInput("No file was given.")
        self._core.running_worker()
        # Taken first, since a large file is long in being stored.
        sent_at, into = uploads.now(self._db), self._made(user, collection)
        kept = [
            (
                short_name(name),
                len(data),
                self._core.originals.put(user.id, data, media_type_of(data, name)),
            )
            for name, data in files
        ]
        with self._job.starting(user.id, into.id, password) as (connection, job_id):
            uploads.queue(connection, into, job_id, kept, replace, sent_at)
        return job_id

    def retry(self, user: User, upload_id: int, password: str | None = None) -> str:
        collection_id = uploads.failed_in(self._db, user.id, upload_id)
        return self._read_again(user, collection_id, [upload_id], password)

    def locked(self, user: User, job_id: str) -> dict[int, str]:
        return uploads.locked(self._db, user.id, job_id)

    def unlock(self, user: User, job_id: str, password: str) -> str:
        """Try a password on each locked file of an upload, in a new job."""
        if not (locked := list(self.locked(user, job_id))):
            raise NotFound("No file is waiting for a password.")
        collection_id = uploads.failed_in(self._db, user.id, locked[0])
        return self._read_again(user, collection_id, locked, password)

    def retry_failed(self, user: User, collection: str = DEFAULT_COLLECTION) -> str:
        found = self.find(user, collection)
        return self._read_again(user, found.id, uploads.failures(self._db, found.id), None)

    def _read_again(
        self, user: User, collection_id: str, upload_ids: list[int], password: str | None
    ) -> str:

        with self._job.starting(user.id, collection_id, password) as (connection, job_id):
            uploads.queue_again(connection, upload_ids, job_id)
        return job_id

    def wait(self, user: User, job_id: str) -> AddReport:
        from core.workflows.ingest.job import finished_report

        return finished_report(self._db, user.id, job_id)

    def uploads(self, user: User, collection: str = DEFAULT_COLLECTION) -> list[Upload]:
        return uploads.listing(self._db, self.find(user, collection).id)

    def clear_uploads(self, user: User, collection: str = DEFAULT_COLLECTION) -> None:
        uploads.clear_ended(self._db, self.find(user, collection).id)

    def taken_names(
        self, user: User, files: list[tuple[str, bytes]], collection: str = DEFAULT_COLLECTION
    ) -> list[str]:
        """Those under which other contents are stored, or are still to be read."""
        from core.documents.formats import is_archive
        from core.documents.inputs import short_name

        found = self.find(user, collection).id
        given = {short_name(name): data for name, data in files}
        unread = uploads.unread_names(self._db, found, list(given))
        held = documents.by_name(self._db, found, list(given))

        def is_taken(name: str, data: bytes) -> bool:
            if name in held:
                return held[name].sha256 != hashlib.sha256(data).hexdigest()
            members = documents.names(self._db, found, f"{name}/") if is_archive(data) else {}
            return any(member.startswith(f"{name}/") for member in members.values())

        return [name for name, data in given.items() if name in unread or is_taken(name, data)]

    def load_sample(self, user: User) -> str:
        files = sorted((SAMPLE / "library").iterdir())
        return self.upload(user, [(file.name, file.read_bytes()) for file in files])

    def has_sample(self, user: User) -> bool:
        names = [file.name for file in (SAMPLE / "library").iterdir()]
        found = self.find(user, DEFAULT_COLLECTION)
        return len(documents.by_name(self._db, found.id, names)) == len(names)

    def sample_questions(self) -> list[str]:
        return list(json.loads((SAMPLE / "questions.json").read_bytes()))

    def reread(
        self,
        user: User,
        names: Sequence[str] = (),
        collection: str = DEFAULT_COLLECTION,
        *,
        older: bool = False,
        password: str | None = None,
        progress: Progress = no_progress,
    ) -> RereadReport:
        """With no names, every document, or with `older` those of older readers.

        It runs in this process, and returns when all is indexed.
        """
        from core.workflows.ingest.intake import Intake
        from core.workflows.ingest.rereading import Rereading

        found = self.find(user, collection)
        wanted, report = self._to_read_again(found, names, older)
        intake = Intake(self._db, self._core.originals, found, password)
        done = Rereading(intake, self._core.settings()).all_of(wanted, progress)
        report.reread, report.skipped = done.reread, report.skipped + done.skipped
        report.embedding_error = self._complete(found, progress)
        return report

    def start_reread(
        self,
        user: User,
        names: Sequence[str] = (),
        collection: str = DEFAULT_COLLECTION,
        *,
        older: bool = False,
        password: str | None = None,
    ) -> tuple[str, RereadReport]:
        """In a job, which `uploads` follows. Returns its id, and what was left out of it."""

        found = self.find(user, collection)
        wanted, report = self._to_read_again(found, names, older)
        with self._job.starting(user.id, found.id, password) as (connection, job_id):
            queued = uploads.queue_rereads(connection, job_id, [each.id for each in wanted])
        report.skipped += [
            Skipped(name=each.name, reason=_UNDER_WAY) for each in wanted if each.id not in queued
        ]
        return job_id, report

    def finished_reread(self, user: User, job_id: str, begun: RereadReport) -> RereadReport:
        done = self.wait(user, job_id)
        return RereadReport(
            reread=done.added,
            skipped=begun.skipped + done.skipped,
            without_original=begun.without_original,
            embedding_error=done.embedding_error,
        )

    def stop_reread(self, user: User, collection: str = DEFAULT_COLLECTION) -> int:
        """Returns how many documents stay as they were."""
        return uploads.stop_rereads(self._db, self.find(user, collection).id)

    def correct(
        self,
        user: User,
        name: str,
        wanted: Mapping[Correctable, str | None],
        collection: str = DEFAULT_COLLECTION,
    ) -> DocumentInfo:
        """None brings back what was read. A new title is found by keyword at once."""
        from core.documents.document import one_line

        found = self.find(user, collection)
        tidied = {field: value and one_line(value) for field, value in wanted.items()}
        for field, value in tidied.items():
            if len(value or "") > LONGEST_CORRECTION:
                raise BadInput(f"The {field} is longer than {LONGEST_CORRECTION} characters.")
        [document] = documents.named(self._db, found, [name])
        documents.correct(self._db, found.id, document.id, tidied)
        self._core.upkeep_due.set()
        return self.document(user, name, collection)

    def document(self, user: User, name: str, collection: str = DEFAULT_COLLECTION) -> DocumentInfo:
        [found] = documents.named(self._db, self.readable(user, collection), [name])
        return documents.info(self._db, found.id)

    def _to_read_again(
        self, collection: Collection, names: Sequence[str], older: bool
    ) -> tuple[list[documents.Stored], RereadReport]:
        files = {each.id: each for each in documents.files_under(self._db, collection.id, "")}
        if names:
            named = documents.named(self._db, collection, names)
            lacking = [each.name for each in named if each.id not in files]
            report = RereadReport(skipped=[Skipped(name=n, reason=_NO_ORIGINAL) for n in lacking])
            wanted = [each for each in named if each.id in files]
        else:
            others = documents.count(self._db, collection.id) - len(files)
            wanted, report = list(files.values()), RereadReport(without_original=max(others, 0))
        return [each for each in wanted if each.is_due or not older], report

    def _complete(self, collection: Collection, progress: Progress) -> str | None:
        """The documents are stored by now, so a failing embedder's error is only returned."""
        from core.retrieval.embedding import embed_pending

        failure = None
        try:
            embed_pending(self._db, collection.id, self._core.settings(), progress)
        except SourcebookError as error:
            failure = str(error)
        self._core.cache.indexes(collections.current(self._db, collection.id))
        self._core.sweep_originals()
        return failure
