"""Research as jobs: a plan for the user to review, and the report."""

import uuid
from collections.abc import Callable

from core.engine.walk.attachments import with_attachments
from core.engine.walk.tools import Tools, tools_for
from core.engine.walk.turns import TurnKind
from core.errors import SourcebookError
from core.jobs import events
from core.jobs.checkpoints import DurableSteps
from core.jobs.kinds import JobKind
from core.jobs.steps import DirectSteps, Steps
from core.llm import total_usage
from core.store import jobs
from core.store.jobs import Job
from core.types import Answer, Emit, Plan, PlanFinished, ResearchQuestion, Turn, Usage, no_events
from core.workflows.research.outset import outline
from core.workflows.research.workflow import research


class ResearchJob(TurnKind[ResearchQuestion]):
    name, input, makes = "research", ResearchQuestion, "report"

    def answer(
        self,
        question: ResearchQuestion,
        earlier: list[Turn],
        tools: Tools,
        spent: Callable[[], Usage],
    ) -> Answer:
        return research(question, earlier, tools, spent)


class PlanJob(JobKind[ResearchQuestion]):
    name, input, queued = "plan", ResearchQuestion, False

    def directly(
        self, owner_id: str, question: ResearchQuestion, *, ask_model: bool = True
    ) -> Plan:
        run_id = str(uuid.uuid4())
        return self._plan(owner_id, run_id, question, DirectSteps(), no_events, ask_model)

    def run(self, job: Job, steps: DurableSteps) -> None:
        plan = self._plan(job.owner_id, job.id, self.given(job), steps, steps.log.add, True)
        events.end_with(self._db, job.id, PlanFinished(**dict(plan)))

    def outcome(self, job: Job) -> Plan | None:
        draft = events.draft_of(self._db, job.id)
        if draft.result and draft.result.error:
            raise SourcebookError(draft.result.error)
        # Earlier versions stored the plan as the text of an answer.
        return Plan.model_validate_json(draft.result.text) if draft.result else draft.planned

    def _plan(
        self,
        owner_id: str,
        run_id: str,
        question: ResearchQuestion,
        steps: Steps,
        emit: Emit,
        ask_model: bool,
    ) -> Plan:
        question = with_attachments(self._db, owner_id, question)
        meter = self._core.meter(owner_id, run_id, ResearchJob.name)
        tools = tools_for(self._core, owner_id, question, steps, meter, emit)
        plan = outline(question, tools, ask_model=ask_model)
        plan.usage = total_usage(jobs.calls_of(self._db, run_id))
        return plan


KINDS = [ResearchJob, PlanJob]
