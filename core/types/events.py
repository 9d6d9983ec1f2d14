"""What a running job tells whoever watches it."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from core.types.answers import Answer, Estimate, Plan, Row, Search, Step
from core.types.evidence import Claim, Source


class ThreadStarted(BaseModel):
    type: Literal["thread"] = "thread"
    thread_id: str


class Status(BaseModel):
    """What the job is doing now, for a status line."""

    type: Literal["status"] = "status"
    text: str


class PlanMade(BaseModel):
    type: Literal["plan"] = "plan"
    plan: list[str]
    columns: list[str] = []
    estimate: Estimate = Estimate()


class StepTaken(Step):
    type: Literal["step"] = "step"


class SourcesFound(BaseModel):
    type: Literal["sources"] = "sources"
    sources: list[Source]
    searches: list[Search] = []


class Token(BaseModel):
    type: Literal["token"] = "token"
    text: str


class Reset(BaseModel):
    """The tokens so far are void: they were reasoning, or the job resumed after a crash."""

    type: Literal["reset"] = "reset"


class ClaimChecked(BaseModel):
    """A verdict on the claim that starts at `claim.start` in the tokens so far."""

    type: Literal["claim"] = "claim"
    claim: Claim


class RowsFilled(BaseModel):
    """More rows of a grid. Their claims have been sent."""

    type: Literal["rows"] = "rows"
    rows: list[Row]


class Finished(Answer):
    type: Literal["result"] = "result"


class PlanFinished(Plan):
    """The result of a job that only plans."""

    type: Literal["plan_result"] = "plan_result"


# A job's last event.
Outcome = Finished | PlanFinished
Event = (
    ThreadStarted
    | Status
    | PlanMade
    | StepTaken
    | SourcesFound
    | Token
    | Reset
    | ClaimChecked
    | RowsFilled
    | Outcome
)
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
Emit = Callable[[Event], None]


def no_events(_event: Event) -> None:
    """The `emit` of a caller that shows none."""


class Draft(BaseModel):
    """A job's events so far, folded into what a page shows. `position` is the last one's."""

    position: int = 0
    status: str = ""
    plan: list[str] = []
    estimate: Estimate | None = None
    steps: list[Step] = []
    text: str = ""
    sources: list[Source] = []
    searches: list[Search] = []
    claims: list[Claim] = []
    table: list[Row] | None = None
    result: Answer | None = None
    planned: Plan | None = None

    def apply(self, event: Event) -> None:
        match event:
            case Status():
                self.status = event.text
            case PlanMade():
                self.plan, self.estimate = event.plan, event.estimate
            case StepTaken():
                # A resumed job tells of its steps again.
                self.steps[event.number - 1 : event.number] = [event]
            case SourcesFound():
                self.sources, self.searches = event.sources, event.searches
            case Token():
                self.text += event.text
            case Reset():
                self.text, self.claims, self.table = "", [], None
            case ClaimChecked():
                others = [claim for claim in self.claims if claim.start != event.claim.start]
                self.claims = sorted([*others, event.claim], key=lambda claim: claim.start)
            case RowsFilled():
                self.table = [*(self.table or []), *event.rows]
            case Finished():
                self.result = event
            case PlanFinished():
                self.planned = event
