"""Runs jobs as DBOS workflows, and takes over those whose worker has died."""

import logging
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import Context
from typing import TYPE_CHECKING, Any

from core import logs
from core.errors import DISK_FULL, SourcebookError, Unavailable, disk_was_full
from core.jobs.checkpoints import DurableSteps, StepsChanged
from core.jobs.events import EventLog, JobEnded, announce
from core.jobs.kinds import JobKind
from core.store import jobs
from core.store.database import Database
from core.store.jobs import Job
from core.types import Reset, Status

if TYPE_CHECKING:
    from dbos import WorkflowStatus


logger = logging.getLogger(__name__)

QUEUE = "jobs"
WAITING = "Waiting for a free worker"
_HEARTBEAT_SECONDS = 1.0
_WAITING_AFTER_SECONDS = 1.5
_ABANDONED_AFTER_SECONDS = 10.0
_AWAKE_SECONDS = 3.0
# Parts of the names of DBOS's threads. We use none of its schedules, delays or time limits.
_QUEUE_THREADS = re.compile("queue-worker-|queue_thread")
_UNUSED_THREADS = re.compile("dbos-background-jobs|dynamic_scheduler_loop")

# DBOS resumes only jobs of its own version. Keeping it fixed lets jobs outlive an upgrade.
_APPLICATION_VERSION = "1"
_QUEUE_POLL_SECONDS = 0.5
_MOST_FRUITLESS_ATTEMPTS = 4
UNEXPECTED = "Something went wrong inside Sourcebook. The server's log has the details."


def queue_of(workflow: "WorkflowStatus | None") -> str | None:
    """A job that did not wait its turn at first does not wait when it is resumed."""
    return QUEUE if workflow and workflow.queue_name == QUEUE else None


class Polling:
    """Keeps DBOS's polling threads from the database while no job waits.

    No setting slows them, and idle they would receive 10 GB a month.
    """

    def __init__(self, listens: bool) -> None:
        self._listens, self._changed = listens, threading.Condition()
        self._until, self._closed = 0.0, False

    def wake(self) -> None:
        from dbos import DBOS

        with self._changed:
            self._until = time.monotonic() + _AWAKE_SECONDS
            self._changed.notify_all()
        if self._listens:
            DBOS.wake_queue(QUEUE)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def hold_back(self) -> None:
        """Called by each thread that DBOS is about to give a connection."""
        name = threading.current_thread().name
        if (is_needed := _QUEUE_THREADS.search(name)) or _UNUSED_THREADS.search(name):
            with self._changed:
                while not (self._closed or (is_needed and time.monotonic() < self._until)):
                    self._changed.wait()
            if self._closed:
                raise Unavailable("The worker is closing.")


class Heartbeat:
    """`holds` lists this worker's attempts. `begin` takes a job's id and kind."""

    def __init__(
        self,
        db: Database,
        kinds: list[str],
        holds: Callable[[], list[str]],
        begin: Callable[[str, str], None],
        polling: Polling,
    ) -> None:
        self._polling = polling
        self._db, self._kinds, self._holds, self._begin = db, kinds, holds, begin
        self._closing = threading.Event()
        self._contact_at, self._patient_until = time.time(), 0.0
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
        if holds := self._holds():
            jobs.renew(self._db, holds)
            self._note_contact()

    def _note_contact(self) -> None:
        # What silenced this worker, such as a database restart, may have silenced all.
        if self._was_silent():
            self._patient_until = time.time() + _ABANDONED_AFTER_SECONDS
        self._contact_at = time.time()

    def _was_silent(self) -> bool:
        return time.time() - self._contact_at > _ABANDONED_AFTER_SECONDS / 2

    def _see_to_quiet_jobs(self) -> None:
        """A job that nobody renews either waits in the queue or has lost its worker."""
        from dbos import DBOS

        quiet = jobs.quiet(self._db, _WAITING_AFTER_SECONDS, self._kinds)
        self._note_contact()
        if not quiet:
            return
        self._polling.wake()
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
            self._polling.wake()
            return
        # It never began, came from a backup, or ended without being able to save its outcome.
        if workflow:
            DBOS.delete_workflow(job_id)
        self._begin(job_id, kind)


@contextmanager
def _logged(job: Job) -> Iterator[None]:
    began = time.monotonic()
    with logs.run(job.id, kind=job.kind, user_id=job.owner_id):
        logger.info("Job started", extra=logs.fields(attempt=job.attempts))
        try:
            yield
        except BaseException:
            logger.info("Job interrupted")
            raise
        logger.info("Job ended", extra=logs.fields(seconds=round(time.monotonic() - began, 3)))


def run_here(
    db: Database, kind: JobKind[Any], job_id: str, work: Callable[[Job, EventLog], None]
) -> None:
    """Run a stored job in a command's thread. Ctrl-C stops it; after a kill, a worker goes on."""
    hold, done = f"command/{uuid.uuid4().hex}", threading.Event()
    if not (job := jobs.take(db, job_id, hold, [kind.name])):
        return

    def renew() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            with suppress(Unavailable):
                jobs.renew(db, [hold])

    threading.Thread(target=renew, name="heartbeat", daemon=True).start()
    log = EventLog(db, job.id, hold)
    with jobs.holding(job.id, hold), log.onlooker().present(), suppress(JobEnded):
        try:
            work(job, log)
        except SourcebookError as error:
            if jobs.database_was_away(error):
                raise
            kind.fail(job, str(error))
        except (KeyboardInterrupt, Exception):
            kind.stop(job)
            raise
        finally:
            done.set()


def is_abandoned(db: Database, job_id: str) -> bool:
    """Of all who ask about a job that nobody has renewed for a while, one gets True."""
    return jobs.claim_if_abandoned(db, job_id, _ABANDONED_AFTER_SECONDS, 0) is not None


class Worker:
    """DBOS is global to a process, so a process has one worker at a time.

    With `at_once` None it takes nothing from the queue, and runs the jobs that it starts itself.
    """

    def __init__(
        self, db: Database, kinds: Mapping[str, JobKind[Any]], at_once: int | None = 4
    ) -> None:
        from dbos import DBOS
        from dbos._serialization import DBOSPortableJSONSerializer

        # With a shared executor id, a second process would run a live one's steps again.
        self.id = uuid.uuid4().hex
        self._db, self._kinds = db, kinds
        # The job of each hold. A hold names one attempt, as a worker may come by a job twice.
        self._held: dict[str, str] = {}
        self._closing = threading.Event()
        self._polling = Polling(listens=at_once is not None)
        config: Any = {
            "name": "sourcebook",
            "system_database_url": db.url.replace("postgres://", "postgresql://", 1),
            "system_database_engine": db.engine(self._polling.hold_back),
            "dbos_system_schema": "sourcebook_steps",
            "application_version": _APPLICATION_VERSION,
            "executor_id": self.id,
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
            # We send no notifications, but closing waits for one more round of this poll.
            "notification_listener_polling_interval_sec": 0.1,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
        DBOS(config=config)

        @DBOS.workflow(name="job")
        def workflow(job_id: str) -> None:
            self._run(job_id)

        self._workflow = workflow
        if at_once is None:
            DBOS.listen_queues([])
        DBOS.launch()
        self._queue = at_once and DBOS.register_queue(
            QUEUE, worker_concurrency=at_once, polling_interval_sec=_QUEUE_POLL_SECONDS
        )
        self._heartbeat = Heartbeat(
            db, list(kinds), lambda: list(self._held), self._begin, self._polling
        )

    def start(self, job_id: str) -> None:
        """Run the job here and now, whatever else is running."""
        from dbos import DBOS, SetWorkflowID

        with SetWorkflowID(job_id):
            DBOS.start_workflow(self._workflow, job_id)

    def enqueue(self, job_id: str) -> None:
        """Leave the job to the first worker that has room for it."""
        from dbos import SetWorkflowID

        if not self._queue:
            self.start(job_id)
            return
        with SetWorkflowID(job_id):
            self._queue.enqueue(self._workflow, job_id)
        self._polling.wake()

    def close(self) -> None:
        """Jobs still running are handed over: the next worker need not wait to resume them."""
        from dbos import DBOS

        self._closing.set()
        self._heartbeat.close()
        self._polling.close()
        DBOS.destroy(destroy_registry=True)
        if self._held and self._db.answers():
            with suppress(Unavailable):
                jobs.hand_over(self._db, list(self._held))

    def forget_ended_jobs(self) -> None:
        """Checkpoints hold questions and passages, so they go soon after their job."""
        from dbos import DBOS

        listed = DBOS.list_workflows(name="job", load_input=False, load_output=False)
        ids = [workflow.workflow_id for workflow in listed]
        if ended := set(ids) - jobs.still_running(self._db, ids) - set(self._held.values()):
            DBOS.delete_workflows(list(ended))
        jobs.forget_old(self._db)

    def _begin(self, job_id: str, kind: str) -> None:
        (self.enqueue if self._kinds[kind].queued else self.start)(job_id)

    def _run(self, job_id: str) -> None:
        hold = f"{self.id}/{uuid.uuid4().hex}"
        self._held[hold] = job_id
        try:
            job = jobs.take(self._db, job_id, hold, list(self._kinds))
            # On a full disk it would pay, again and again, for steps that it cannot save.
            if job and not (job.attempts > 1 and jobs.waits_for_room(self._db, job_id, hold)):
                with jobs.holding(job.id, hold), _logged(job):
                    self._attempt(job, EventLog(self._db, job.id, hold))
            unfinished = bool(jobs.still_running(self._db, [job_id]))
        except Unavailable:
            unfinished = True
        finally:
            if not self._closing.is_set():
                del self._held[hold]
        if unfinished:
            # DBOS can resume only a workflow that it did not see end.
            raise JobEnded

    def _attempt(self, job: Job, log: EventLog) -> None:
        kind = self._kinds[job.kind]
        try:
            if job.fruitless > _MOST_FRUITLESS_ATTEMPTS:
                kind.fail(job, "This job was interrupted too many times.")
                return
            if job.waiting:
                log.add(Status(text="Starting"))
            if job.attempts > 1:
                log.add(Reset())
            with log.onlooker().present():
                kind.run(job, DurableSteps(log))
        except StepsChanged as changed:
            log.check()
            logger.warning("Job %s has other steps now; it goes back to %d", job.id, changed.place)
            # In an empty context, since inside the workflow DBOS would take these calls for steps.
            Context().run(self._go_back, job.id, changed.place)
            raise
        except Exception as error:
            # With the database away, or this process closing, the job is resumed later.
            if jobs.database_was_away(error) or self._closing.is_set():
                raise JobEnded from error
            log.check()
            if isinstance(error, SourcebookError):
                logger.warning("Job failed: %s", error)
                kind.fail(job, str(error))
            else:
                logger.exception("Job %s failed", job.id)
                kind.fail(job, DISK_FULL if disk_was_full(error) else UNEXPECTED)

    def _go_back(self, job_id: str, place: int) -> None:
        from dbos import DBOS

        queue = queue_of(DBOS.get_workflow_status(job_id))
        DBOS.cancel_workflow(job_id)
        DBOS.rewind_workflow(job_id, start_step=place, queue_name=queue)
        self._polling.wake()
