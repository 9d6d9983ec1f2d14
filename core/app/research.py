"""Research reports. A report is a turn of a thread, so `Chat` reads, follows and stops it."""

from typing import TYPE_CHECKING

from core.app.chat import Chat
from core.errors import NotFound
from core.jobs.context import Context
from core.store import jobs
from core.types import Answer, Emit, Estimate, Plan, ResearchQuestion, User, no_events

if TYPE_CHECKING:
    from core.workflows.research.job import PlanJob


class Research:
    def __init__(self, core: Context, chat: Chat) -> None:
        self._core, self._chat = core, chat

    def run(self, user: User, question: ResearchQuestion, emit: Emit = no_events) -> Answer:
        """Research in the caller's thread. Nothing is saved unless it runs to its result."""
        return self._chat.ask(user, question, emit)

    def start(self, user: User, question: ResearchQuestion) -> str:
        """Queue a job that outlives the caller, and return its id."""
        return self._chat.start(user, question)

    def plan(self, user: User, question: ResearchQuestion) -> Plan:
        return self._planning().directly(user.id, self._chat.settled(user, question))

    def estimate(self, user: User, question: ResearchQuestion) -> Estimate:
        """Makes no call to the model."""
        question = self._chat.settled(user, question)
        return self._planning().directly(user.id, question, ask_model=False).estimate

    def start_plan(self, user: User, question: ResearchQuestion) -> str:
        """Plan as a job, for a page that may be refreshed meanwhile."""
        question, chosen = self._chat.settled_with_choices(user, question)
        # So that they are there for one who goes back from the plan.
        self._chat.choose(user, question.thread_id or "", chosen)
        return self._planning().start(user.id, question)

    def outcome(self, user: User, job_id: str) -> tuple[Answer | None, str]:
        """A job's report, or while it runs, what it is doing."""
        if jobs.owned(self._core.db, user.id, job_id).kind != "research":
            raise NotFound("That job is no research.")
        draft = self._chat.draft(user, job_id)
        return draft.result, draft.status

    def planned(self, user: User, job_id: str) -> Plan | None:
        """None while the job runs. If it failed, its error is raised."""
        return self._planning().outcome(self._plan_job(user, job_id))

    def question_planned(self, user: User, job_id: str) -> ResearchQuestion:
        """What `start_plan` was given, with its thread, scope and collection filled in."""
        return self._planning().given(self._plan_job(user, job_id))

    def _plan_job(self, user: User, job_id: str) -> jobs.Job:
        job = jobs.owned(self._core.db, user.id, job_id)
        if job.kind != self._planning().name:
            raise NotFound("There is no such plan.")
        return job

    def _planning(self) -> "PlanJob":
        from core.workflows.research.job import PlanJob

        return PlanJob(self._core)
