"""An evaluation run as a job."""

from pydantic import BaseModel

from core.evals.drafts import Drafts
from core.evals.suites.base import KIND
from core.evals.summary import end_run, remove_scratch, sweep_evaluations
from core.jobs.checkpoints import DurableSteps
from core.jobs.kinds import JobKind
from core.store import deletion, jobs
from core.store.evaluation import runs
from core.store.jobs import Job
from core.store.library.collections import Collection
from core.types import User


class RunInput(BaseModel):
    """The request is stored with the run, which has the job's id."""

    user: User


class RunJob(JobKind[RunInput]):
    name, input = KIND, RunInput

    def run(self, job: Job, steps: DurableSteps) -> None:
        from core.evals.runner import Runner

        request = runs.owned(self._db, job.owner_id, job.id).request
        Runner(self._core, self.given(job).user, request, job.id, log=steps.log).carry_out()

    def fail(self, job: Job, reason: str) -> None:
        end_run(self._core, job.owner_id, job.id, "failed", reason)
        with self._db.transaction() as connection:
            jobs.end(connection, job.id)
        remove_scratch(self._core)

    def stop(self, job: Job) -> None:
        end_run(self._core, job.owner_id, job.id, "stopped")

    def purge(self, collection: Collection, reason: str) -> None:
        for run_id in deletion.evaluations_running(self._db, collection):
            end_run(self._core, collection.owner_id, run_id, "failed", reason)
        remove_scratch(self._core)

    def sweep(self) -> None:
        sweep_evaluations(self._core)


KINDS = [RunJob, Drafts]
