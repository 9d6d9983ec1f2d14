"""Runs jobs as DBOS workflows, and takes over those whose worker has died."""

import logging
import threading
import uuid
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, Protocol

from core import errors
from core.engine.events import EventLog, JobEnded
from core.engine.steps import Result, Working
from core.errors import SourcebookError, Unavailable
from core.store import jobs
from core.store.database import Database
from core.store.jobs import Job
from core.types import Reset

logger = logging.getLogger(__name__)

# DBOS resumes only jobs of its own version. Keeping it fixed lets jobs outlive an upgrade.
_APPLICATION_VERSION = "1"
_HEARTBEAT_SECONDS = 2.0
_ABANDONED_AFTER_SECONDS = 10.0
_MOST_ATTEMPTS = 4
UNEXPECTED = "Something went wrong inside Sourcebook. The server's log has the details."


class DurableSteps:
    """Checkpoints each step's result as JSON. Its events go straight to the job's log."""

    def __init__(self, log: EventLog) -> None:
        self.log = log

    def run(
        self, name: str, kind: type[Result], work: Callable[[], Working[Result]]
    ) -> Working[Result]:
        from dbos import DBOS

        saved = DBOS.run_step({"name": name}, lambda: self._to_its_end(work()))
        if "error" in saved:
            raise getattr(errors, saved["error"], SourcebookError)(saved["message"])
        yield from ()
        return kind.model_validate_json(saved["result"])

    def _to_its_end(self, working: Working[Result]) -> dict[str, str]:
        with closing(working):
            try:
                while True:
                    self.log.add(next(working))
            except StopIteration as end:
                return {"result": end.value.model_dump_json()}
            except SourcebookError as error:
                return {"error": type(error).__name__, "message": str(error)}


class Handler(Protocol):
    """One kind of job. Both methods end the job, unless it has ended already."""

    def run_job(self, job: Job, steps: DurableSteps) -> None: ...

    def fail_job(self, job: Job, reason: str) -> None: ...


class Worker:
    """DBOS is global to a process, so a process has one worker at a time."""

    def __init__(self, db: Database, handlers: Mapping[str, Handler]) -> None:
        from dbos import DBOS
        from dbos._serialization import DBOSPortableJSONSerializer

        # With a shared executor id, a second process would run a live one's steps again.
        self.id = uuid.uuid4().hex
        self._db, self._handlers = db, handlers
        self._running: set[str] = set()
        self._closing = threading.Event()
        config: Any = {
            "name": "sourcebook",
            "system_database_url": db.url.replace("postgres://", "postgresql://", 1),
            "dbos_system_schema": "sourcebook_steps",
            "application_version": _APPLICATION_VERSION,
            "executor_id": self.id,
            "serializer": DBOSPortableJSONSerializer(),
            "sys_db_pool_size": 4,
            "db_engine_kwargs": {"connect_args": {"prepare_threshold": None}},
            "use_listen_notify": False,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
        DBOS(config=config)

        @DBOS.workflow(name="job")
        def workflow(job_id: str) -> None:
            self._run(job_id)

        self._workflow = workflow
        DBOS.launch()
        self._heart = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._heart.start()

    def start(self, job_id: str) -> None:
        from dbos import DBOS, SetWorkflowID

        with SetWorkflowID(job_id):
            DBOS.start_workflow(self._workflow, job_id)

    def close(self) -> None:
        """Jobs still running stay in Postgres, and the next worker resumes them."""
        from dbos import DBOS

        self._closing.set()
        self._heart.join()
        DBOS.destroy(destroy_registry=True)

    def forget_ended_jobs(self) -> None:
        """Checkpoints hold questions and passages, so they go soon after their job."""
        from dbos import DBOS

        listed = DBOS.list_workflows(name="job", load_input=False, load_output=False)
        ids = [workflow.workflow_id for workflow in listed]
        if ended := set(ids) - jobs.still_running(self._db, ids) - self._running:
            DBOS.delete_workflows(list(ended))
        jobs.forget_old(self._db)

    def _run(self, job_id: str) -> None:
        job = jobs.take(self._db, job_id, self.id)
        if job is None:
            return
        handler, log = self._handlers[job.kind], EventLog(self._db, job.id, self.id)
        self._running.add(job.id)
        try:
            if job.attempts > _MOST_ATTEMPTS:
                handler.fail_job(job, "This job was interrupted too many times.")
                return
            if job.attempts > 1:
                log.add(Reset())
            handler.run_job(job, DurableSteps(log))
        except JobEnded:
            pass
        except Exception as error:
            # With the database away, or this process closing, the job is resumed later.
            if not (isinstance(error, Unavailable) or self._closing.is_set()):
                logger.exception("Job %s failed", job.id)
                handler.fail_job(job, UNEXPECTED)
        finally:
            self._running.discard(job.id)

    def _beat(self) -> None:
        while not self._closing.wait(_HEARTBEAT_SECONDS):
            try:
                jobs.renew(self._db, self.id, list(self._running))
                for job_id in jobs.claim_abandoned(
                    self._db, self.id, _ABANDONED_AFTER_SECONDS, list(self._handlers)
                ):
                    self._resume(job_id)
            except Exception as error:
                logger.warning("The worker's heartbeat failed: %s", type(error).__name__)

    def _resume(self, job_id: str) -> None:
        from dbos import DBOS

        workflow = DBOS.get_workflow_status(job_id)
        if workflow and workflow.status in ("PENDING", "ENQUEUED"):
            DBOS.resume_workflow(job_id)
            return
        # It never began, or it ended without being able to save its outcome.
        if workflow:
            DBOS.delete_workflow(job_id)
        self.start(job_id)
