"""What a workflow says of its jobs, and the one table of all kinds."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel

from core.jobs import events
from core.jobs.checkpoints import DurableSteps
from core.jobs.context import Context
from core.store import jobs
from core.store.database import Connection
from core.store.jobs import Job
from core.store.library.collections import Collection
from core.types import Finished

Input = TypeVar("Input", bound=BaseModel)

# Each of these modules lists its classes in `KINDS`.
_MODULES = ("workflows/*/job.py", "evals/job.py")


class JobKind(Generic[Input]):
    """`name` and `input` are stored. `run`, `fail` and `stop` end the job, unless it has ended."""

    name: ClassVar[str]
    input: type[Input]
    # Whether it waits for a worker with room. If not, it starts at once on the server asked.
    queued: ClassVar[bool] = True
    # Whether it goes on when a document is erased that its searches found but it has not shown.
    outlives_near_misses: ClassVar[bool] = False

    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def run(self, job: Job, steps: DurableSteps) -> None:
        raise NotImplementedError

    def fail(self, job: Job, reason: str) -> None:
        """Also called from outside the worker, as when the job's user is disabled."""
        events.end_with(self._db, job.id, Finished(status="failed", mode="model", error=reason))

    def stop(self, job: Job) -> None:
        self.fail(job, "You stopped this before it was finished.")

    def purge(self, collection: Collection, reason: str) -> None:
        """Documents of the collection are about to be erased: give up any copies of them."""

    def sweep(self) -> None:
        """Clear what a crash has left behind. A server calls it every so often."""

    def queue_due(self) -> None:
        """Queue the jobs whose time has come. Every worker calls it every few seconds."""

    def given(self, job: Job) -> Input:
        return self.input.model_validate(job.input)

    def create(
        self,
        connection: Connection,
        owner_id: str,
        given: Input,
        thread_id: str | None = None,
        *,
        here: bool = False,
    ) -> str:
        """Store a job in the caller's transaction. After the commit, `begin` or `run_here` it."""
        stored = given.model_dump(mode="json")
        worker = "" if here else self._core.running_worker().id
        return jobs.create(connection, owner_id, self.name, stored, worker, thread_id)

    def begin(self, job_id: str) -> None:
        worker = self._core.running_worker()
        (worker.enqueue if self.queued else worker.start)(job_id)

    def start(self, owner_id: str, given: Input) -> str:
        with self._db.transaction() as connection:
            job_id = self.create(connection, owner_id, given)
        self.begin(job_id)
        return job_id


def kinds_of(core: Context) -> dict[str, JobKind[Any]]:
    return {kind.name: kind(core) for kind in _discovered()}


@cache
def _discovered() -> list[type[JobKind[Any]]]:
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in _MODULES for file in package.glob(pattern))
    names = (".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files)
    return [kind for name in names for kind in import_module(name).KINDS]
