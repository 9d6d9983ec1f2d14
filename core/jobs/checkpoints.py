"""A job's steps as DBOS checkpoints."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from pydantic import ValidationError

from core import errors
from core.errors import SourcebookError
from core.jobs.events import EventLog, JobEnded
from core.jobs.steps import DirectSteps, Result, Steps
from core.store import jobs

if TYPE_CHECKING:
    from dbos import StepReservation


class StepsChanged(JobEnded):
    """An upgrade, or other settings, made the checkpoints from `place` on useless."""

    def __init__(self, place: int) -> None:
        self.place = place


class DurableSteps(Steps):
    """Checkpoints each step's result as JSON. The job's events go to its `log`.

    DBOS knows a step by its place, so a job must ask for the same steps in the same order each
    time it runs, and from its own thread.
    """

    def __init__(self, log: EventLog) -> None:
        self.log = log

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        from dbos import DBOS

        # Places are drawn here, in order, so it does not matter which step finishes first.
        steps: dict[str, Callable[[], Result]] = {
            name: partial(self._step, DBOS.reserve_step(), name, kind, work)
            for name, work in works.items()
        }
        return DirectSteps().together(kind, steps)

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
