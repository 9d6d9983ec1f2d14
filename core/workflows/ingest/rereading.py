"""Reads stored originals again. Whatever goes wrong, a document is its old self or its new one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from core.config import Settings
from core.documents.inputs import Content, Input
from core.errors import SourcebookError, Unreadable
from core.retrieval.embedding import embed_pending
from core.retrieval.search import embedder_of
from core.store import jobs
from core.store.library import documents
from core.store.library.documents import NewDocument, Stored
from core.types import Added, Progress, Skipped
from core.types.library import RereadReport
from core.workflows.ingest.intake import Intake, reason_for, side_by_side

_TASK = "Reading again"
_OTHER_CHARSET = (
    "Its letters came out differently, and the character set that its web server named was not "
    "kept. Add its address again."
)


@dataclass
class Rereading:
    intake: Intake
    settings: Settings
    _embedder_works: bool = False
    _embedding_error: str | None = None

    def all_of(self, wanted: Sequence[Stored], progress: Progress) -> RereadReport:
        report = RereadReport()
        progress(_TASK, 0, len(wanted))
        read = side_by_side(lambda document: self.read(document.id), wanted)
        for done, (document, result) in enumerate(read, start=1):
            if isinstance(result, Exception):
                report.skipped.append(Skipped(name=document.name, reason=reason_for(result)))
            elif isinstance(outcome := self.store(document.id, result), Added):
                report.reread.append(outcome)
            else:
                report.skipped.append(outcome)
            progress(_TASK, done, len(wanted))
        return report

    def read(self, document_id: int) -> NewDocument:
        """Safe to call from several threads."""
        intake = self.intake
        held = documents.reading_of(intake.db, document_id)
        data = intake.originals.get(intake.collection.owner_id, held.original_id)
        # A web page's name often says nothing of its type.
        is_page = held.origin == held.url
        content = Content(data, held.media_type if is_page else None, held.charset or None)
        item = Input(held.origin, held.name, lambda: content, held.url)
        new = intake.read(item, content, held.original_id)
        if is_page and held.charset is None and held.media_type.startswith("text/"):
            _require_same_letters(documents.text(intake.db, document_id), new.text)
        return replace(new, charset=held.charset)

    def store(
        self, document_id: int, new: NewDocument, is_wanted: Callable[[], bool] = lambda: True
    ) -> Added | Skipped:
        try:
            self._require_vectors()
            if not is_wanted():
                return Skipped(name=new.name, reason="It was stopped.")
            return documents.reread(self.intake.db, self.intake.collection.id, document_id, new)
        except Exception as error:
            return Skipped(name=new.name, reason=reason_for(error))

    def _require_vectors(self) -> None:
        """The last document is embedded before the next loses its vectors: one at most waits."""
        db, collection = self.intake.db, self.intake.collection
        if collection.dimension and not self._embedding_error:
            try:
                if not self._embedder_works:
                    embedder_of(db, collection, self.settings).query("ready")
                    self._embedder_works = True
                embed_pending(db, collection.id, self.settings)
            except SourcebookError as error:
                if jobs.database_was_away(error):
                    raise
                self._embedding_error = str(error)
        if self._embedding_error:
            raise Unreadable(f"Its new passages could not be embedded. {self._embedding_error}")


def _require_same_letters(old: str, new: str) -> None:
    """Other readers keep more or less of a page, but not other letters in place of its own."""
    before, after = ({c for c in set(text) if c.isalpha() and c > "\x7f"} for text in (old, new))
    if before - after and (after - before or "\ufffd" in new):
        raise Unreadable(_OTHER_CHARSET)
