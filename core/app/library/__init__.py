"""A collection's documents, and search."""

import time
from collections.abc import Iterator, Sequence

from core.app.deletion import Erasing
from core.app.library.uploads import Uploads
from core.errors import BadInput, NotFound
from core.store.library import collections, documents, passages
from core.types import (
    DEFAULT_COLLECTION,
    AddReport,
    CitedPages,
    DocumentFilter,
    DocumentInfo,
    Hit,
    Progress,
    SyncReport,
    User,
    no_progress,
)
from core.types.deletion import Erased
from core.types.library import DocumentAsRead

MOST_HITS = 1000
_LONGEST_QUERY = 8000


class Library(Uploads):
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
        from core.workflows.ingest.intake import Intake, find_inputs

        into = self._made(user, collection)
        inputs = list(find_inputs(targets, self._core.fetcher.for_user(user.id)))
        report = Intake(self._db, self._core.originals, into, password).add(
            inputs, records, progress
        )
        report.embedding_error = self._complete(into, progress)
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
        intake = Intake(self._db, self._core.originals, into, password, reads_older_again=False)
        follower = FolderSync(intake, folder, prune)
        while True:
            report = follower.run(progress)
            report.embedding_error = self._complete(into, progress)
            yield report
            if every is None:
                return
            time.sleep(every)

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
        found = self.readable(user, collection)
        return documents.listing(self._db, found.id, search, order, limit, offset, only)

    def count(
        self,
        user: User,
        collection: str = DEFAULT_COLLECTION,
        search: str = "",
        only: DocumentFilter | None = None,
    ) -> int:
        return documents.count(self._db, self.readable(user, collection).id, search, only)

    def names(
        self,
        user: User,
        collection: str = DEFAULT_COLLECTION,
        search: str = "",
        only: DocumentFilter | None = None,
        limit: int | None = None,
    ) -> list[str]:
        """Newest first."""
        found = self.readable(user, collection)
        return list(documents.names(self._db, found.id, search, only, limit).values())

    def text(self, user: User, name: str, collection: str = DEFAULT_COLLECTION) -> str:
        [document] = documents.named(self._db, self.readable(user, collection), [name])
        return documents.text(self._db, document.id)

    def as_read(
        self, user: User, name: str, collection: str = DEFAULT_COLLECTION
    ) -> DocumentAsRead:
        from core.retrieval.recutting import scales_of, tables_of

        info = self.document(user, name, collection)
        text, parts = documents.text(self._db, info.id), passages.of_document(self._db, info.id)
        return DocumentAsRead(
            **dict(info), text=text, tables=tables_of(text, parts), scales=scales_of(parts)
        )

    def original(self, user: User, document_id: int) -> tuple[str, str, bytes]:
        """The file's name, media type and bytes."""
        owner_id = collections.owner_of_readable(self._db, user.id, document_id) or user.id
        row = documents.original_of(self._db, owner_id, document_id)
        data = self._core.originals.get(owner_id, row["original_id"])
        return row["name"], row["media_type"], data

    def cited_pages(
        self,
        user: User,
        document_id: int,
        page: int,
        passage: str,
        quotes: Sequence[str] = (),
        password: str | None = None,
        rows: Sequence[Sequence[str]] = (),
        cells: Sequence[tuple[int, int]] = (),
    ) -> CitedPages:
        """Pictures of the PDF's page, and of the next if the passage runs on, with its place."""
        from core.documents.pdf_page import cited_pages

        try:
            _, media_type, data = self.original(user, document_id)
        except NotFound:
            raise NotFound(
                "The page cannot be shown: its file was removed, replaced or unshared."
            ) from None
        if media_type != "application/pdf":
            raise BadInput("Only the pages of a PDF can be shown.")
        return cited_pages(data, page, passage, list(quotes), password, rows, cells)

    def remove(
        self,
        user: User,
        names: list[str],
        collection: str = DEFAULT_COLLECTION,
        purge: bool = False,
    ) -> Erased:
        """Remove all of the documents or, if one is unknown, none."""
        return Erasing(self._core).documents(user, names, self.find(user, collection).name, purge)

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
        found = self.readable(user, collection)
        if names:
            documents.named(self._db, found, names)
        ids = documents.chosen(self._db, found.id, names, only)
        if ids == []:
            return []
        from core.retrieval.relevance import search_as_set

        retriever = self._core.retriever.for_user(user.id)
        return search_as_set(retriever, self._core.settings(), found, query, k, ids)
