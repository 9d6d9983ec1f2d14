"""Collections, their documents, and search."""

import json
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from core.app.context import Context
from core.config import ROOT
from core.errors import BadInput, Conflict, NotFound, SourcebookError
from core.store import collections, documents, jobs, uploads
from core.store.collections import Collection
from core.store.database import storable
from core.types import (
    DEFAULT_COLLECTION,
    AddReport,
    CitedPages,
    CollectionInfo,
    DocumentFilter,
    DocumentInfo,
    Hit,
    Progress,
    SyncReport,
    Upload,
    User,
    no_progress,
)

if TYPE_CHECKING:
    from core.workflows.ingest.uploads import UploadJobs

SAMPLE = ROOT / "data" / "sample"
MOST_HITS = 1000
_LONGEST_COLLECTION_NAME = 80
_LONGEST_QUERY = 8000


class Library:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    @cached_property
    def upload_jobs(self) -> "UploadJobs":
        from core.workflows.ingest.uploads import UploadJobs

        return UploadJobs(self._db, self._core.originals, self._core.cache, self._core.settings)

    def add(
        self,
        user: User,
        targets: list[str],
        collection: str = DEFAULT_COLLECTION,
        *,
        password: str | None = None,
        records: bool = False,
        progress: Progress = no_progress,
    ) -> AddReport:
        """Add files, folders and URLs from this machine. Returns when all is indexed."""
        from core.workflows.ingest.inputs import find_inputs
        from core.workflows.ingest.intake import Intake

        into = self._made(user, collection)
        inputs = list(find_inputs(targets, self._core.fetcher))
        report = Intake(self._db, self._core.originals, into, password).add(
            inputs, records, progress
        )
        self._complete(into, report, progress)
        return report

    def sync(
        self,
        user: User,
        folder: str,
        collection: str = DEFAULT_COLLECTION,
        *,
        password: str | None = None,
        prune: bool = False,
        every: float | None = None,
        progress: Progress = no_progress,
    ) -> Iterator[SyncReport]:
        """Follow a folder: one pass, or one `every` so many seconds while the caller reads on."""
        from core.workflows.ingest.intake import Intake
        from core.workflows.ingest.sync import FolderSync

        into = self._made(user, collection)
        intake = Intake(self._db, self._core.originals, into, password)
        follower = FolderSync(intake, self._core.fetcher, folder, prune)
        while True:
            report = follower.run(progress)
            self._complete(into, report, progress)
            yield report
            if every is None:
                return
            time.sleep(every)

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
        from core.workflows.ingest.inputs import short_name
        from core.workflows.ingest.uploads import KIND

        if not files:
            raise BadInput("No file was given.")
        worker, into = self._core.running_worker(), self._made(user, collection)
        kept = [
            (
                short_name(name),
                len(data),
                self._core.originals.put(user.id, data, media_type_of(data, name)),
            )
            for name, data in files
        ]
        with self._db.transaction() as connection:
            job_id = jobs.create(connection, user.id, KIND, {"collection_id": into.id}, worker.id)
            uploads.queue(connection, into, job_id, kept, replace)
        self.upload_jobs.passwords[job_id] = password
        worker.start(job_id)
        return job_id

    def retry(self, user: User, upload_id: int, password: str | None = None) -> str:
        collection_id = uploads.failed_in(self._db, user.id, upload_id)
        return self._read_again(user, collection_id, [upload_id], password)

    def retry_failed(self, user: User, collection: str = DEFAULT_COLLECTION) -> str:
        found = self.find(user, collection)
        return self._read_again(user, found.id, uploads.failures(self._db, found.id), None)

    def _read_again(
        self, user: User, collection_id: str, upload_ids: list[int], password: str | None
    ) -> str:
        from core.workflows.ingest.uploads import KIND

        worker, given = self._core.running_worker(), {"collection_id": collection_id}
        with self._db.transaction() as connection:
            job_id = jobs.create(connection, user.id, KIND, given, worker.id)
            uploads.queue_again(connection, upload_ids, job_id)
        self.upload_jobs.passwords[job_id] = password
        worker.start(job_id)
        return job_id

    def wait(self, user: User, job_id: str) -> AddReport:
        from core.workflows.ingest.uploads import finished_report

        return finished_report(self._db, user.id, job_id)

    def uploads(self, user: User, collection: str = DEFAULT_COLLECTION) -> list[Upload]:
        return uploads.listing(self._db, self.find(user, collection).id)

    def clear_uploads(self, user: User, collection: str = DEFAULT_COLLECTION) -> None:
        uploads.clear_ended(self._db, self.find(user, collection).id)

    def taken_names(
        self, user: User, names: list[str], collection: str = DEFAULT_COLLECTION
    ) -> list[str]:
        taken = documents.by_name(self._db, self.find(user, collection).id, names)
        return [name for name in names if name in taken]

    def load_sample(self, user: User) -> str:
        files = sorted((SAMPLE / "library").iterdir())
        return self.upload(user, [(file.name, file.read_bytes()) for file in files])

    def has_sample(self, user: User) -> bool:
        names = [file.name for file in (SAMPLE / "library").iterdir()]
        return len(self.taken_names(user, names)) == len(names)

    def sample_questions(self) -> list[str]:
        return list(json.loads((SAMPLE / "questions.json").read_bytes()))

    def collections(self, user: User) -> list[CollectionInfo]:
        self.find(user, DEFAULT_COLLECTION)
        described = collections.describe(self._db, user.id)
        return sorted(described, key=lambda info: info.name != DEFAULT_COLLECTION)

    def create_collection(self, user: User, name: str) -> None:
        if not self._create(user, name):
            raise Conflict(f"There is already a collection named '{name}'.")

    def delete_collection(self, user: User, name: str) -> None:
        collection = self.find(user, name)
        collections.delete(self._db, collection.id)
        self._core.cache.discard(collection.id)
        self._core.sweep_originals()

    def documents(
        self,
        user: User,
        collection: str = DEFAULT_COLLECTION,
        *,
        search: str = "",
        order: documents.Order = "name",
        limit: int | None = None,
        offset: int = 0,
        only: DocumentFilter | None = None,
    ) -> list[DocumentInfo]:
        found = self.find(user, collection)
        return documents.listing(self._db, found.id, search, order, limit, offset, only)

    def count(
        self,
        user: User,
        collection: str = DEFAULT_COLLECTION,
        search: str = "",
        only: DocumentFilter | None = None,
    ) -> int:
        return documents.count(self._db, self.find(user, collection).id, search, only)

    def names(
        self,
        user: User,
        collection: str = DEFAULT_COLLECTION,
        search: str = "",
        only: DocumentFilter | None = None,
        limit: int | None = None,
    ) -> list[str]:
        """Newest first."""
        found = self.find(user, collection)
        return list(documents.names(self._db, found.id, search, only, limit).values())

    def text(self, user: User, name: str, collection: str = DEFAULT_COLLECTION) -> str:
        [document] = documents.named(self._db, self.find(user, collection), [name])
        return documents.text(self._db, document.id)

    def original(self, user: User, document_id: int) -> tuple[str, str, bytes]:
        """The file's name, media type and bytes."""
        row = documents.original_of(self._db, user.id, document_id)
        return row["name"], row["media_type"], self._core.originals.get(user.id, row["original_id"])

    def cited_pages(
        self,
        user: User,
        document_id: int,
        page: int,
        passage: str,
        quotes: Sequence[str] = (),
        password: str | None = None,
    ) -> CitedPages:
        """Pictures of the PDF's page, and of the next if the passage runs on, with its place."""
        from core.documents.pdf_page import cited_pages

        try:
            _, media_type, data = self.original(user, document_id)
        except NotFound:
            raise NotFound("The page cannot be shown: its file was removed or replaced.") from None
        if media_type != "application/pdf":
            raise BadInput("Only the pages of a PDF can be shown.")
        return cited_pages(data, page, passage, list(quotes), password)

    def remove(self, user: User, names: list[str], collection: str = DEFAULT_COLLECTION) -> None:
        """Remove all of the documents or, if one is unknown, none."""
        found = self.find(user, collection)
        ids = [document.id for document in documents.named(self._db, found, names)]
        documents.remove(self._db, found.id, ids)
        self._core.sweep_originals()

    def search(
        self,
        user: User,
        query: str,
        collection: str = DEFAULT_COLLECTION,
        k: int = 10,
        *,
        names: Sequence[str] = (),
        only: DocumentFilter | None = None,
    ) -> list[Hit]:
        if not query.strip():
            raise BadInput("The query is empty.")
        if len(query) > _LONGEST_QUERY:
            raise BadInput(f"The query is longer than {_LONGEST_QUERY:,} characters.")
        if not 1 <= k <= MOST_HITS:
            raise BadInput(f"k must be from 1 to {MOST_HITS}.")
        found = self.find(user, collection)
        if names:
            documents.named(self._db, found, names)
        ids = documents.chosen(self._db, found.id, names, only)
        if ids == []:
            return []
        from core.retrieval.relevance import search_as_set

        return search_as_set(self._core.retriever, self._core.settings(), found, query, k, ids)

    def _complete(self, collection: Collection, report: AddReport, progress: Progress) -> None:
        """The documents are stored by now, so a failing embedder must not cost their report."""
        from core.retrieval.embedding import embed_pending

        try:
            embed_pending(self._db, collection.id, self._core.settings(), progress)
        except SourcebookError as error:
            report.embedding_error = str(error)
        self._core.cache.indexes(collections.current(self._db, collection.id))
        self._core.sweep_originals()

    def find(self, user: User, name: str) -> Collection:
        """The default collection always exists."""
        if collection := collections.find(self._db, user.id, storable(name)):
            return collection
        if name != DEFAULT_COLLECTION:
            raise NotFound(f"There is no collection named '{storable(name)}'.")
        return self._made(user, name)

    def _made(self, user: User, name: str) -> Collection:
        self._create(user, name)
        return self.find(user, name)

    def _create(self, user: User, name: str) -> bool:
        if not (0 < len(name) <= _LONGEST_COLLECTION_NAME and name.isprintable()) or (
            name != name.strip()
        ):
            raise BadInput(
                f"A collection's name is 1 to {_LONGEST_COLLECTION_NAME} printable characters, "
                "with no space at either end."
            )
        settings = self._core.settings()
        chunks = settings.chunk_size, settings.chunk_overlap
        return collections.create(self._db, user.id, name, settings.embedding_model, *chunks)
