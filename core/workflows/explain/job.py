"""Runs an explainer's waves, as a job. No stage is paid for twice."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from pydantic import BaseModel

from core.engine.check import checker
from core.engine.check.judge.source_text import SourceText
from core.errors import BadSettings
from core.jobs.checkpoints import DurableSteps
from core.jobs.context import Context
from core.jobs.events import EventLog, announce, end_with
from core.jobs.kinds import JobKind
from core.jobs.steps import DirectSteps, Result, Steps
from core.jobs.worker import is_abandoned, run_here
from core.llm import Meter, Model, configured_models
from core.store import explainers, jobs
from core.store.database import Database
from core.store.explainers import Stored
from core.store.jobs import Job
from core.types import Finished, Notice, Status, StepTaken, Tier
from core.types.explain import ENDED, WAVES, ExplainConfig, Material, State
from core.workflows.explain.material import with_full_pages
from core.workflows.explain.shapes import Dossier
from core.workflows.explain.tools import Tools
from core.workflows.explain.waves import run_wave, waves_done

NO_MODEL = (
    "Explain needs a language model. Set LLM_PROVIDER and LLM_MODEL, with LLM_API_KEY for a "
    "hosted one."
)
_POLL_SECONDS = 0.2
_DOING = (
    "Compiling a briefing, and confirming it against the source",
    "Designing each level",
    "Writing each level by itself",
    "Reviewing accuracy, fit, clarity and completeness",
    "Checking every claim against the source",
)


class KeptSteps(Steps):
    """Checkpoints by name in the explainer's own table, where any later run finds them.

    A job's own checkpoints would go with the job, and each `advance` is a new one.
    """

    def __init__(self, db: Database, explainer_id: str, before: Callable[[str], None]) -> None:
        self._db, self._id, self._before = db, explainer_id, before

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        once: dict[str, Callable[[], Result]] = {
            name: partial(self._once, kind, name, work) for name, work in works.items()
        }
        return DirectSteps().together(kind, once)

    def _once(self, kind: type[Result], name: str, work: Callable[[], Result]) -> Result:
        if (saved := explainers.stage(self._db, self._id, name)) is not None:
            return kind.model_validate(saved)
        self._before(name)
        explainers.save_stage(self._db, self._id, name, result := work())
        return result


class ExplainInput(BaseModel):
    explainer: str
    to_end: bool


class ExplainJob(JobKind[ExplainInput]):
    """A `meter` takes the place of the explainer's own."""

    name, input = "explain", ExplainInput

    def __init__(self, core: Context, meter: Meter | None = None) -> None:
        super().__init__(core)
        self._meter = meter

    def tools(
        self, material: Material, config: ExplainConfig, steps: Steps, seen: Stored | None = None
    ) -> Tools:
        settings, meter = self._core.settings(), self._meter
        if seen and not meter:
            meter = self._core.meter(seen.owner_id, seen.id, self.name)

        def model(tier: Tier) -> Model:
            if not configured_models(settings):
                raise BadSettings(NO_MODEL)
            return Model(settings, tier, None, meter)

        source = SourceText(material.sources)
        return Tools(source, material.focus, config, model, checker(settings), steps)

    def queue(self, seen: Stored, *, to_end: bool) -> None:
        """Leave it to a worker, unless it has ended, is running or has moved on since."""
        given = ExplainInput(explainer=seen.id, to_end=to_end)
        create = partial(self.create, owner_id=seen.owner_id, given=given)
        if seen.state not in ENDED and (run_id := explainers.begin_run(self._db, seen, create)):
            self.begin(run_id)

    def directly(self, seen: Stored, on_wave: Callable[[int], None]) -> None:
        """Run it to its end as a job in the caller's thread, once no other job is running it."""
        given = ExplainInput(explainer=seen.id, to_end=True)
        create = partial(self.create, owner_id=seen.owner_id, given=given, here=True)
        while seen.state not in ENDED:
            if run_id := explainers.begin_run(self._db, seen, create):
                run_here(self._db, self, run_id, partial(self._waves, on_wave=on_wave))
                if not explainers.by_id(self._db, seen.id).running:
                    return
            elif seen.run_id and is_abandoned(self._db, seen.run_id):
                self.stop(jobs.owned(self._db, seen.owner_id, seen.run_id))
            time.sleep(_POLL_SECONDS)
            seen = explainers.by_id(self._db, seen.id)

    def run(self, job: Job, steps: DurableSteps) -> None:
        self._waves(job, steps.log)

    def fail(self, job: Job, reason: str) -> None:
        with self._db.transaction() as connection:
            explainers.lock(connection, self.given(job).explainer)
            if jobs.end(connection, job.id, Finished(status="failed", mode="model", error=reason)):
                explainers.fail_wave(connection, job.id, reason)
        announce(job.id)

    def stop(self, job: Job) -> None:
        """The explainer then waits, with the stages that were finished."""
        stopped = Notice("stopped", "You stopped this before it was finished.")
        end_with(self._db, job.id, Finished(status="declined", mode="model", notices=[stopped]))

    def wave(self, seen: Stored, before_stage: Callable[[str], None]) -> tuple[State, Dossier]:
        """The outcome of its next wave, which the caller saves."""
        _, material, dossier = explainers.contents(self._db, seen.id)
        if material.unread:
            material = with_full_pages(self._core, seen.owner_id, material)
            explainers.set_material(self._db, seen.id, material)
        steps = KeptSteps(self._db, seen.id, before_stage)
        tools = self.tools(material, ExplainConfig(**seen.config), steps, seen)
        return run_wave(seen.state, Dossier(**dossier), tools)

    def _waves(
        self, job: Job, log: EventLog, on_wave: Callable[[int], None] = lambda _: None
    ) -> None:
        """A job ends as its last wave is saved, so a resumed one runs no wave too many."""
        given = self.given(job)
        while (seen := explainers.by_id(self._db, given.explainer)).state not in ENDED:
            number = waves_done(seen.state) + 1
            log.add(StepTaken(number=number, tool="wave", input=WAVES[number - 1]))
            log.add(Status(text=_DOING[number - 1]))
            on_wave(number)
            state, dossier = self.wave(seen, lambda _stage: log.check())
            log.check()
            with self._db.transaction() as connection:
                explainers.end_wave(connection, seen, state, dossier)
                if is_last := state in ENDED or not given.to_end:
                    jobs.end(connection, job.id, _result(state))
            if is_last:
                announce(job.id)
                return
            log.progressed()
        end_with(self._db, job.id, _result(seen.state))


def _result(state: State) -> Finished:
    is_rejected = state in ("rejected_input", "rejected_qa")
    return Finished(status="declined" if is_rejected else "answered", mode="model")


KINDS = [ExplainJob]
