"""Reading uploads as a job."""

from pydantic import BaseModel

from core.jobs.checkpoints import DurableSteps
from core.jobs.kinds import JobKind
from core.store.jobs import Job
from core.workflows.ingest.uploads import KIND, UploadJobs


class IndexInput(BaseModel):
    collection_id: str


class IndexJob(JobKind[IndexInput]):
    name, input, queued = KIND, IndexInput, False

    def run(self, job: Job, steps: DurableSteps) -> None:
        self._uploads().run_job(job, steps)

    def fail(self, job: Job, reason: str) -> None:
        self._uploads().fail_job(job, reason)

    def _uploads(self) -> UploadJobs:
        return UploadJobs(self._db, self._core.originals, self._core.cache, self._core.settings)


KINDS = [IndexJob]
