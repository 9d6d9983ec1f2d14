"""Shows that this worker's jobs are alive, and resumes those whose worker has fallen silent."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from core.jobs.events import announce
from core.store import jobs
from core.store.database import Database
from core.types import Status

if TYPE_CHECKING:
    from dbos import WorkflowStatus

logger = logging.getLogger(__name__)

QUEUE = "jobs"
WAITING = "Waiting for a free worker"
_HEARTBEAT_SECONDS = 1.0
_WAITING_AFTER_SECONDS = 1.5
_ABANDONED_AFTER_SECONDS = 10.0


def queue_of(workflow: "WorkflowStatus | None") -> str | None:
    """A job that did not wait its turn at first does not wait when it is resumed."""
    return QUEUE if workflow and workflow.queue_name == QUEUE else None


class Heartbeat:
    """`holds` lists this worker's attempts. `begin` takes a job's id and kind."""

    def __init__(
        self,
        db: Database,
        kinds: list[str],
        holds: Callable[[], list[str]],
        begin: Callable[[str, str], None],
    ) -> None:
        self._db, self._kinds, self._holds, self._begin = db, kinds, holds, begin
        self._closing = threading.Event()
        self._renewed_at, self._patient_until = time.time(), 0.0
        # Apart, since after an outage DBOS may keep the second waiting for a minute more.
        self._threads = [
            threading.Thread(target=self._repeat, args=[chore], name="heartbeat", daemon=True)
            for chore in (self._renew, self._see_to_quiet_jobs)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            # While the database is away, it may wait for ever.
            thread.join(_HEARTBEAT_SECONDS)

    def _repeat(self, chore: Callable[[], None]) -> None:
        while not self._closing.wait(_HEARTBEAT_SECONDS):
            try:
                chore()
            except Exception as error:
                if not self._closing.is_set():
                    logger.warning("The worker's heartbeat failed: %s", error)

    def _renew(self) -> None:
        jobs.renew(self._db, self._holds())
        # What silenced this worker, such as a database restart, may have silenced all.
        if self._was_silent():
            self._patient_until = time.time() + _ABANDONED_AFTER_SECONDS
        self._renewed_at = time.time()

    def _was_silent(self) -> bool:
        return time.time() - self._renewed_at > _ABANDONED_AFTER_SECONDS / 2

    def _see_to_quiet_jobs(self) -> None:
        """A job that nobody renews either waits in the queue or has lost its worker."""
        from dbos import DBOS

        quiet = jobs.quiet(self._db, _WAITING_AFTER_SECONDS, self._kinds)
        if not quiet:
            return
        listed = DBOS.list_workflows(workflow_ids=list(quiet), load_input=False, load_output=False)
        workflows = {workflow.workflow_id: workflow for workflow in listed}
        for job_id, known_to_wait in quiet.items():
            if self._was_silent() or time.time() < self._patient_until:
                return
            workflow = workflows.get(job_id)
            if workflow is None or workflow.status != "ENQUEUED":
                self._resume_if_abandoned(job_id, workflow)
            elif workflow.queue_name == QUEUE and not known_to_wait:
                jobs.note_waiting(self._db, job_id, _WAITING_AFTER_SECONDS, Status(text=WAITING))
                announce(job_id)

    def _resume_if_abandoned(self, job_id: str, workflow: "WorkflowStatus | None") -> None:
        from dbos import DBOS

        dequeued_at = (workflow.dequeued_at or 0) / 1000 if workflow else 0
        kind = jobs.claim_if_abandoned(self._db, job_id, _ABANDONED_AFTER_SECONDS, dequeued_at)
        if kind is None:
            return
        if workflow and workflow.status not in ("SUCCESS", "ERROR"):
            DBOS.resume_workflow(job_id, queue_name=queue_of(workflow))
            DBOS.wake_queue(QUEUE)
            return
        # It never began, came from a backup, or ended without being able to save its outcome.
        if workflow:
            DBOS.delete_workflow(job_id)
        self._begin(job_id, kind)
