"""Has the configured model write test cases from a collection's passages."""

import uuid

from pydantic import BaseModel

from core.app.library import Library
from core.errors import BadInput, Conflict, NotFound, UnusableReply
from core.evals.cases import Cases
from core.jobs import events
from core.jobs.checkpoints import DurableSteps
from core.jobs.kinds import JobKind
from core.jobs.steps import DirectSteps, Steps
from core.llm import Model, configured_models, total_usage
from core.store import jobs
from core.store.evaluation import cases, copies
from core.store.jobs import Job
from core.types import Estimate, Finished, Hit, Progress, Status, User, no_progress
from core.types.evaluation import CasesAdded, Drafting

MOST_DRAFTS = 100
_TASK = "Drafting cases"
_SHORTEST_PASSAGE = 200
_INSTRUCTION_TOKENS, _REPLY_TOKENS = 300, 60


class _Chosen(BaseModel):
    passages: list[Hit]


class DraftInput(BaseModel):
    user: User
    collection: str
    count: int


class Drafts(JobKind[DraftInput]):
    name, input = "draft cases", DraftInput

    def estimate(self, user: User, collection: str, count: int) -> Estimate:
        size = Library(self._core).find(user, collection).chunk_size
        count = len(self._choose(user, collection, count).passages)
        read = count * (_INSTRUCTION_TOKENS + size // 5)
        return Model(self._core.settings()).estimate(count, read, count * _REPLY_TOKENS)

    def directly(
        self, user: User, collection: str, count: int, progress: Progress = no_progress
    ) -> CasesAdded:
        return self._draft(user, collection, count, str(uuid.uuid4()), DirectSteps(), progress)

    def queue(self, user: User, collection: str, count: int) -> str:
        self._choose(user, collection, count)
        return self.start(user.id, DraftInput(user=user, collection=collection, count=count))

    def running(self, user: User) -> str | None:
        return cases.running_job(self._db, user.id, self.name)

    def progress(self, user: User, job_id: str) -> Drafting:
        job = jobs.owned(self._db, user.id, job_id)
        if job.kind != self.name:
            raise NotFound("There is no such drafting job.")
        draft, usage = (
            events.draft_of(self._db, job.id),
            total_usage(jobs.calls_of(self._db, job.id)),
        )
        if draft.result is None:
            return Drafting(running=job.running, status=draft.status, usage=usage)
        return Drafting(
            running=False, status=draft.result.text, error=draft.result.error, usage=usage
        )

    def run(self, job: Job, steps: DurableSteps) -> None:
        def progress(task: str, done: int, total: int) -> None:
            steps.log.add(Status(text=f"{task}: {done} of {total}"))

        given = self.given(job)
        made = self._draft(given.user, given.collection, given.count, job.id, steps, progress)
        text = f"Added {made.added} of {made.added + len(made.skipped)} drafted cases."
        text += f" The first left out: {made.skipped[0]}" if made.skipped else ""
        events.end_with(self._db, job.id, Finished(status="answered", mode="model", text=text))

    def _choose(self, user: User, collection: str, count: int) -> _Chosen:
        if not configured_models(self._core.settings()):
            raise BadInput("Drafting cases needs a language model. Connect one in Settings.")
        if not 1 <= count <= MOST_DRAFTS:
            raise BadInput(f"From 1 to {MOST_DRAFTS} cases can be drafted at a time.")
        found = Library(self._core).find(user, collection)
        passages = copies.random_passages(self._db, found.id, count, _SHORTEST_PASSAGE)
        if not passages:
            raise BadInput(f"The collection '{collection}' has no documents.")
        return _Chosen(passages=passages)

    def _draft(
        self, user: User, collection: str, count: int, job_id: str, steps: Steps, progress: Progress
    ) -> CasesAdded:
        from core.evals.cases import case_from_passage

        def draft(hit: Hit) -> CasesAdded:
            try:
                case = case_from_passage(hit, model)
                Cases(self._core).add(user, case, collection, "model-written")
            except (UnusableReply, BadInput, Conflict) as error:
                return CasesAdded(skipped=[f"{hit.name}: {error}"])
            return CasesAdded(added=1)

        chosen = steps.run("choose", _Chosen, self._choose, user, collection, count)
        passages, made = chosen.passages, CasesAdded()
        model = Model(
            self._core.settings(), "mid", None, self._core.meter(user.id, job_id, self.name)
        )
        for done, hit in enumerate(passages):
            progress(_TASK, done, len(passages))
            one = steps.run(f"draft {done}", CasesAdded, draft, hit)
            made.added, made.skipped = made.added + one.added, made.skipped + one.skipped
        made.usage = total_usage(jobs.calls_of(self._db, job_id))
        return made
