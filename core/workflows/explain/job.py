"""Runs an explainer's waves, as a job or for a command. No stage is paid for twice."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from pydantic import BaseModel

from core.engine.check import checker
from core.engine.check.judge.source_text import SourceText
from core.errors import BadSettings, NotFound, SourcebookError
from core.jobs.checkpoints import DurableSteps
from core.jobs.context import Context
from core.jobs.kinds import JobKind
from core.jobs.steps import DirectSteps, Result, Steps
from core.llm import Meter, Model, configured_models
from core.store import explainers, jobs
from core.store.database import Connection, Database
from core.store.explainers import Stored
from core.store.jobs import Job
from core.types import Tier
from core.types.explain import ENDED, ExplainConfig, Material, State
from core.workflows.explain.material import with_full_pages
from core.workflows.explain.shapes import Dossier
from core.workflows.explain.tools import Tools
from core.workflows.explain.waves import run_wave, waves_done

NO_MODEL = (
    "Explain needs a language model. Set LLM_PROVIDER and LLM_MODEL, with LLM_API_KEY for a "
    "hosted one."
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
        if (result := self._kept(kind, name)) is None:
            result = work()
            explainers.save_stage(self._db, self._id, name, result)
        return result

    def _kept(self, kind: type[Result], name: str) -> Result | None:
        if (saved := explainers.stage(self._db, self._id, name)) is not None:
            return kind.model_validate(saved)
        self._before(name)
        return None


class ExplainInput(BaseModel):
    """`turn` is how many waves had ended when it was asked for."""

    explainer: str
    turn: int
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

    def directly(
        self,
        explainer: Stored,
        on_wave: Callable[[int], None] = lambda _: None,
        *,
        until: State | None = None,
        before_stage: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Run in the caller's thread, to the end or to an error, once nobody else is running it."""

        def before(name: str) -> None:
            explainers.by_id(self._db, explainer.id)  # raises once it is deleted
            before_stage(name)

        with explainers.held(self._db, explainer, foreground=True, waiting=lambda: None):
            explainers.clear_error(self._db, explainer.id)
            while not (seen := explainers.by_id(self._db, explainer.id)).error:
                if seen.state in (*ENDED, until):
                    return
                on_wave(waves_done(seen.state) + 1)
                save, _ = self._wave(seen, before)
                with self._db.transaction() as connection:
                    save(connection)

    def run(self, job: Job, steps: DurableSteps) -> None:
        """One wave, or with `to_end` all. Resumed after a crash, it runs no wave too many."""

        def before(_stage: str) -> None:
            steps.log.check()

        given = self.given(job)
        with suppress(NotFound):
            seen = explainers.by_id(self._db, given.explainer)
            with explainers.held(self._db, seen, foreground=False, waiting=steps.log.check):
                while _is_due(given, seen := explainers.by_id(self._db, seen.id)):
                    save, goes_on = self._wave(seen, before)
                    steps.log.check()
                    with self._db.transaction() as connection:
                        save(connection)
                        if not (goes_on and given.to_end):
                            jobs.end(connection, job.id)
                    steps.log.progressed()
        with self._db.transaction() as connection:
            jobs.end(connection, job.id)

    def fail(self, job: Job, reason: str) -> None:
        given, seen = self.given(job), None
        with suppress(NotFound):
            seen = explainers.by_id(self._db, given.explainer)
        with self._db.transaction() as connection:
            if seen and _is_due(given, seen):
                explainers.fail_wave(connection, seen, reason)
            jobs.end(connection, job.id)

    def _wave(
        self, seen: Stored, before: Callable[[str], None]
    ) -> tuple[Callable[[Connection], None], bool]:
        """How to save the wave's outcome, and whether another wave follows."""
        try:
            _, material, dossier = explainers.contents(self._db, seen.id)
            if material.unread:
                material = with_full_pages(self._core, seen.owner_id, material)
                explainers.set_material(self._db, seen.id, material)
            steps = KeptSteps(self._db, seen.id, before)
            tools = self.tools(material, ExplainConfig(**seen.config), steps, seen)
            state, after = run_wave(seen.state, Dossier(**dossier), tools)
        except SourcebookError as error:
            if jobs.database_was_away(error):
                raise
            return partial(explainers.fail_wave, seen=seen, reason=str(error)), False
        save = partial(explainers.end_wave, seen=seen, state=state, dossier=after)
        return save, state not in ENDED


def _is_due(given: ExplainInput, seen: Stored) -> bool:
    if seen.state in ENDED or seen.error:
        return False
    return bool(given.to_end or seen.turn == given.turn)


KINDS = [ExplainJob]
