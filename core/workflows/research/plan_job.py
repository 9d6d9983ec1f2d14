"""Plans research for the user to review, directly or as a job."""

import uuid
from collections.abc import Callable

from core.app.answering import tools_for
from core.app.limits import with_attachments
from core.errors import SourcebookError
from core.generators import drained
from core.jobs import events
from core.jobs.context import Context
from core.jobs.steps import DirectSteps, Steps
from core.jobs.worker import DurableSteps
from core.llm import total_usage
from core.store import jobs
from core.store.jobs import Job
from core.types import Event, Finished, Plan, ResearchQuestion
from core.workflows.research.outset import outline


class Planning:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db

    def directly(
        self, owner_id: str, question: ResearchQuestion, *, ask_model: bool = True
    ) -> Plan:
        run_id = str(uuid.uuid4())
        return self._plan(owner_id, run_id, question, DirectSteps(), lambda _: None, ask_model)

    def run_job(self, job: Job, steps: DurableSteps) -> None:
        question = ResearchQuestion(**job.input)
        plan = self._plan(job.owner_id, job.id, question, steps, steps.log.add, True)
        # A job's last event is an answer, so the plan travels as its text.
        result = Finished(status="answered", mode="model", text=plan.model_dump_json())
        events.end_with(self._db, job.id, result)

    def fail_job(self, job: Job, reason: str) -> None:
        events.end_as_failed(self._db, job.id, reason)

    def outcome(self, job: Job) -> Plan | None:
        result = events.draft_of(self._db, job.id).result
        if result and result.error:
            raise SourcebookError(result.error)
        return Plan.model_validate_json(result.text) if result else None

    def _plan(
        self,
        owner_id: str,
        run_id: str,
        question: ResearchQuestion,
        steps: Steps,
        tell: Callable[[Event], None],
        ask_model: bool,
    ) -> Plan:
        question = with_attachments(self._db, owner_id, question)
        meter = self._core.meter(owner_id, run_id, "research")
        tools = tools_for(self._core, owner_id, question, steps, meter)
        plan = drained(outline(question, tools, ask_model=ask_model), tell)
        plan.usage = total_usage(jobs.calls_of(self._db, run_id))
        return plan
