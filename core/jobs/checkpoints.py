"""A job's steps as DBOS checkpoints."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING

from pydantic import ValidationError

from core import errors
from core.errors import SourcebookError
from core.generators import drained
from core.jobs.events import EventLog, JobEnded
from core.jobs.steps import AT_ONCE, Result, Working
from core.store import jobs

if TYPE_CHECKING:
    from dbos import StepReservation


class StepsChanged(JobEnded):
    """An upgrade, or other settings, made the checkpoints from `place` on useless."""

    def __init__(self, place: int) -> None:
        self.place = place


class DurableSteps:
    """Checkpoints each step's result as JSON. Its events go straight to the job's log.

    DBOS knows a step by its place, so a job must ask for the same steps in the same order each
    time it runs, and from its own thread.
    """

    def __init__(self, log: EventLog) -> None:
        self.log = log

    def run(
        self, name: str, kind: type[Result], work: Callable[[], Working[Result]]
    ) -> Working[Result]:
        from dbos import DBOS

        yield from ()
        return self._step(DBOS.reserve_step(), name, kind, lambda: drained(work(), self.log.add))

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        from dbos import DBOS

        # Places are drawn here, in order, so it does not matter which step finishes first.
        steps = [
            partial(self._step, DBOS.reserve_step(), name, kind, work)
            for name, work in works.items()
        ]
        with ThreadPoolExecutor(AT_ONCE, "step") as pool:
            started = [pool.submit(copy_context().run, step) for step in steps]
        for future in started:
            if isinstance(ending := future.exception(), JobEnded):
                raise ending
        return [future.result() for future in started]

    def _step(
        self, place: "StepReservation", name: str, kind: type[Result], work: Callable[[], Result]
    ) -> Result:
        from dbos import error as dbos_errors

        ran = False

        def outcome() -> dict[str, str]:
            nonlocal ran
            ran = True
            try:
                return {"result": work().model_dump_json()}
            except SourcebookError as error:
                # That is no result of the step: it runs again when the database is back.
                if jobs.database_was_away(error):
                    raise JobEnded from error
                return {"error": type(error).__name__, "message": str(error)}

        self.log.check()
        try:
            saved = place.run({"name": name}, outcome)
        except dbos_errors.DBOSWorkflowConflictIDError:
            raise JobEnded from None
        except dbos_errors.DBOSUnexpectedStepError:
            raise StepsChanged(place.step_id) from None
        if ran:
            self.log.progressed()
        if "error" in saved:
            raise getattr(errors, saved["error"], SourcebookError)(saved["message"])
        try:
            return kind.model_validate_json(saved["result"])
        except ValidationError:
            if ran:
                raise
            raise StepsChanged(place.step_id) from None
