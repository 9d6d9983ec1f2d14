"""Reads inputs and stores them. One bad file never stops the rest or leaves half a document."""

import gzip
import hashlib
import io
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.documents import Document, read, read_record_lines, split_passages
from core.errors import Unreadable
from core.retrieval.terms import language_of
from core.store import documents
from core.store.collections import Collection
from core.store.database import Database
from core.store.documents import NewDocument
from core.store.originals import Originals
from core.types import Added, AddReport, Progress, Skipped, Unchanged
from core.workflows.ingest.inputs import Input, printable, short_name

Outcome = Added | Unchanged | Skipped
_BATCH = 500
_BATCH_SECONDS = 1.0


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Intake:
    db: Database
    originals: Originals
    collection: Collection
    password: str | None = None

    def add(self, inputs: list[Input | Skipped], records: bool, progress: Progress) -> AddReport:
        report = AddReport()
        for outcome in self._save(self._prepare_all(inputs, records, progress)):
            match outcome:
                case Added():
                    report.added.append(outcome)
                case Unchanged():
                    report.unchanged.append(outcome)
                case Skipped():
                    report.skipped.append(outcome)
        return report

    def add_one(self, item: Input) -> Outcome:
        """Raises Unreadable, so that the caller can tell a missing password from other faults."""
        return next(self._save([self._prepare(item)]))

    def _prepare_all(
        self, inputs: list[Input | Skipped], records: bool, progress: Progress
    ) -> Iterator[NewDocument | Outcome]:
        for done, item in enumerate(inputs):
            progress("Reading files", done, len(inputs))
            try:
                if isinstance(item, Skipped):
                    yield item
                elif records:
                    yield from self._prepare_records(item)
                else:
                    yield self._prepare(item)
            except Unreadable as error:
                yield Skipped(name=item.name, reason=str(error))
        progress("Reading files", len(inputs), len(inputs))

    def _prepare(self, item: Input) -> NewDocument | Unchanged:
        content = item.load()
        data = content.data
        sha256 = digest(data)
        old = documents.by_origin(self.db, self.collection.id, [item.origin]).get(item.origin)
        if old and old.sha256 == sha256:
            return Unchanged(name=old.name)
        document = read(
            data,
            item.name,
            password=self.password,
            served_as=content.served_as,
            charset=content.charset,
        )
        original = self.originals.put(self.collection.owner_id, data, document.media_type)
        return self._new(item, document, sha256, len(data), original)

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

    def _save(self, prepared: Iterable[NewDocument | Outcome]) -> Iterator[Outcome]:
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
                yield from documents.save(self.db, self.collection.id, list(batch.values()))
                batch, began = {}, time.monotonic()
        if batch:
            yield from documents.save(self.db, self.collection.id, list(batch.values()))
