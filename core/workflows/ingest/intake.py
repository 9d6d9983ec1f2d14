"""Reads inputs and stores them. One bad file never stops the rest or leaves half a document."""

import gzip
import hashlib
import io
import logging
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import unquote, urldefrag, urlsplit

from core.documents import Document, read, read_record_lines, split_passages
from core.documents.formats import is_archive
from core.documents.inputs import (
    MEMBER,
    Content,
    Input,
    files_at,
    files_that_could_hold,
    members_of,
    printable,
    short_name,
)
from core.documents.pool import WORKERS
from core.errors import DISK_FULL, NotFound, SourcebookError, Unavailable, Unreadable, disk_was_full
from core.jobs.steps import Pool
from core.retrieval.terms import language_of
from core.store.database import Database
from core.store.jobs import database_was_away
from core.store.library import documents
from core.store.library.collections import Collection
from core.store.library.documents import NewDocument
from core.store.library.originals import Originals
from core.types import Added, AddReport, Progress, Skipped, Unchanged
from core.web import Fetcher

Item = TypeVar("Item")
Result = TypeVar("Result")
# Enough to get past one slow file; every item in hand holds its bytes or its text.
_AHEAD = 4 * WORKERS
_log = logging.getLogger(__name__)
Outcome = Added | Unchanged | Skipped
_BATCH = 500
_BATCH_SECONDS = 1.0


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[Item, Result | Exception]]:
    """Each item with its result or its exception, in the order given."""

    def attempt(item: Item) -> tuple[Item, Result | Exception]:
        try:
            return item, work(item)
        except Exception as error:
            return item, error

    running: deque[Future[tuple[Item, Result | Exception]]] = deque()
    # One more than there are readers, to store a file while they read the next.
    threads = Pool(WORKERS + 1, thread_name_prefix="intake")
    try:
        for item in items:
            running.append(threads.submit(attempt, item))
            while running and (len(running) >= _AHEAD or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def reason_for(error: Exception) -> str:
    """Why a file is skipped. A database that is away or full is not the file's fault."""
    if database_was_away(error):
        raise error
    if isinstance(error, SourcebookError):
        return str(error)
    if disk_was_full(error):
        return DISK_FULL
    _log.error("A file could not be added.", exc_info=error)
    return f"An unexpected error stopped this file ({type(error).__name__})."


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def find_inputs(targets: list[str], fetcher: Fetcher) -> Iterator[Input | Skipped]:
    for target in targets:
        if target.lower().startswith(("http://", "https://")):
            yield _from_url(target, fetcher)
        else:
            yield from files_at(target)


def _from_url(target: str, fetcher: Fetcher) -> Input | Skipped:
    try:
        url = printable(urldefrag(target).url)
        parts = urlsplit(url)
    except ValueError:
        return Skipped(name=short_name(target), reason="This is not a valid URL.")
    name = unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.hostname or url

    def download() -> Content:
        page = fetcher.download(url, fresh=True)
        return Content(page.data, page.media_type, page.charset)

    return Input(url, short_name(name), download, url)


def _or_skipped(
    name: str, result: Iterable[NewDocument | Outcome] | Exception
) -> Iterator[NewDocument | Outcome]:
    try:
        if isinstance(result, Exception):
            raise result
        yield from result
    except Exception as error:
        yield Skipped(name=name, reason=reason_for(error))


@dataclass(frozen=True)
class Intake:
    db: Database
    originals: Originals
    collection: Collection
    password: str | None = None
    # Whether the same bytes are read again if older readers read them.
    reads_older_again: bool = True

    def add(self, inputs: list[Input | Skipped], records: bool, progress: Progress) -> AddReport:
        report = AddReport()
        for outcome in self.save(self._prepare_all(inputs, records, progress)):
            match outcome:
                case Added():
                    report.added.append(outcome)
                case Unchanged():
                    report.unchanged.append(outcome)
                case Skipped():
                    report.skipped.append(outcome)
        return report

    def _prepare_all(
        self, inputs: list[Input | Skipped], records: bool, progress: Progress
    ) -> Iterator[NewDocument | Outcome]:
        progress("Reading files", 0, len(inputs))
        for done, prepared in enumerate(self._prepare_each(inputs, records), start=1):
            yield from prepared
            progress("Reading files", done, len(inputs))

    def _prepare_each(
        self, inputs: Iterable[Input | Skipped], records: bool
    ) -> Iterator[Iterator[NewDocument | Outcome]]:
        def work(item: Input | Skipped) -> Iterable[NewDocument | Outcome]:
            if isinstance(item, Skipped):
                return [item]
            if records:
                return self._prepare_records(item)
            content = item.load()
            if is_archive(content.data):
                return self._prepare_members(item, content.data)
            return [self.prepare(item, content)]

        return (_or_skipped(item.name, result) for item, result in side_by_side(work, inputs))

    def _prepare_members(self, archive: Input, data: bytes) -> Iterator[NewDocument | Outcome]:
        """Also removes what the archive no longer lists. One that it cannot unpack is kept."""
        listed: set[str] = set()
        members = members_of(archive, data, self.password, listed.add)
        for prepared in self._prepare_each(members, records=False):
            yield from prepared
        held = documents.files_under(self.db, self.collection.id, archive.origin + MEMBER)
        gone = [each.id for each in held if listed.isdisjoint(files_that_could_hold(each.origin))]
        if listed and gone:
            documents.remove(self.db, self.collection.id, gone)

    def prepare(self, item: Input, content: Content) -> NewDocument | Unchanged:
        """Read one file and keep its original. Safe to call from several threads."""
        old = documents.by_origin(self.db, self.collection.id, [item.origin]).get(item.origin)
        is_due = old and old.is_due and self.reads_older_again
        if old and not is_due and old.sha256 == digest(content.data):
            return Unchanged(name=old.name)
        return self.read(item, content)

    def read(self, item: Input, content: Content, original: int | None = None) -> NewDocument:
        data = content.data
        document = read(
            data,
            item.name,
            password=self.password,
            served_as=content.served_as,
            charset=content.charset,
            owner=self.collection.owner_id,
        )
        kept = original or self.originals.put(self.collection.owner_id, data, document.media_type)
        new = self._new(item, document, digest(data), len(data), kept)
        # Empty is a server that named none, and None that it is not known.
        return replace(new, charset=(content.charset or "") if content.served_as else None)

    def _prepare_records(self, file: Input) -> Iterator[NewDocument | Skipped]:
        data = file.load().data
        lines: io.BufferedIOBase = io.BytesIO(data)
        if data.startswith(b"\x1f\x8b"):
            lines = gzip.GzipFile(fileobj=lines)
        name = None
        try:
            for name, document in read_record_lines(lines):
                if isinstance(document, Unreadable):
                    yield Skipped(name=short_name(name), reason=str(document))
                else:
                    content = f"{document.title}\n{document.text}".encode(errors="replace")
                    record = Input(f"{file.origin}#{printable(name)}", short_name(name), file.load)
                    yield self._new(record, document, digest(content), len(content), None)
        except (OSError, EOFError, zlib.error):
            raise Unreadable("The compressed file is damaged or cut off.") from None
        if name is None:
            raise Unreadable("The file holds no records.")

    def _new(
        self, item: Input, document: Document, sha256: str, size: int, original: int | None
    ) -> NewDocument:
        text = document.text
        return NewDocument(
            origin=item.origin,
            name=item.name,
            sha256=sha256,
            original_id=original,
            title=document.title,
            author=document.author,
            date=document.date,
            organisation=document.organisation,
            period=document.period,
            url=item.url,
            media_type=document.media_type,
            size=size,
            language=language_of(text),
            notices=list(document.notices),
            text=text,
            passages=split_passages(
                document, self.collection.chunk_size, self.collection.chunk_overlap
            ),
        )

    def save(self, prepared: Iterable[NewDocument | Outcome]) -> Iterator[Outcome]:
        """Store documents in batches: small enough to show up soon, large enough to be quick."""
        batch: dict[str, NewDocument] = {}
        began = time.monotonic()
        for item in prepared:
            if not isinstance(item, NewDocument):
                yield item
            elif item.origin in batch:
                yield Unchanged(name=batch[item.origin].name)
            else:
                batch[item.origin] = item
            if batch and (len(batch) >= _BATCH or time.monotonic() - began > _BATCH_SECONDS):
                yield from self._store(list(batch.values()))
                batch, began = {}, time.monotonic()
        if batch:
            yield from self._store(list(batch.values()))

    def _store(self, batch: list[NewDocument]) -> list[Outcome]:
        try:
            return [*documents.save(self.db, self.collection.id, batch)]
        except (NotFound, Unavailable):
            raise  # With no collection or no database, the rest would fail too.
        except Exception as error:
            if len(batch) == 1:
                return [Skipped(name=batch[0].name, reason=reason_for(error))]
            return [outcome for new in batch for outcome in self._store([new])]
