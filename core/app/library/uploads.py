"""Files that arrive as bytes and are read by a job, and the sample library."""

import hashlib
import json
from functools import cached_property
from typing import TYPE_CHECKING

from core.app.library.collections import Collections
from core.config import ROOT
from core.errors import BadInput
from core.store import jobs
from core.store.library import documents, uploads
from core.types import DEFAULT_COLLECTION, AddReport, Upload, User

if TYPE_CHECKING:
    from core.workflows.ingest.uploads import UploadJobs

SAMPLE = ROOT / "data" / "sample"


class Uploads(Collections):
    @cached_property
    def upload_jobs(self) -> "UploadJobs":
        from core.workflows.ingest.uploads import UploadJobs

        return UploadJobs(self._db, self._core.originals, self._core.cache, self._core.settings)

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
