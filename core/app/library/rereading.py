"""Reading stored documents again, and correcting what they were taken for."""

from collections.abc import Mapping, Sequence

from core.app.library.uploads import Uploads
from core.errors import BadInput, SourcebookError
from core.store import jobs
from core.store.library import collections, documents, rereads
from core.store.library.collections import Collection
from core.types import DEFAULT_COLLECTION, DocumentInfo, Progress, Skipped, User, no_progress
from core.types.library import LONGEST_CORRECTION, Correctable, RereadReport

_NO_ORIGINAL = "Its original file is not kept. Add the file again."
_UNDER_WAY = "It is being read again already."


class Rereads(Uploads):
    """With no names, a call is about every document, or with `older` those of older readers."""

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
        """In this process. Returns when all is indexed."""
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
        from core.workflows.ingest.uploads import KIND

        found = self.find(user, collection)
        wanted, report = self._to_read_again(found, names, older)
        worker = self._core.running_worker()
        with self._db.transaction() as connection:
            job_id = jobs.create(connection, user.id, KIND, {"collection_id": found.id}, worker.id)
            queued = rereads.queue(connection, job_id, [each.id for each in wanted])
        self.upload_jobs.passwords[job_id] = password
        worker.start(job_id)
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
        return rereads.stop(self._db, self.find(user, collection).id)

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
