"""Research reports and their plans."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import Field

from core.api.chat import QuestionRequest, stream
from core.api.common import Caller, Sourcebook, wait_for
from core.api.documenting import EVENT_STREAM
from core.types import Plan, ResearchQuestion

router = APIRouter(tags=["research"])


class ResearchRequest(QuestionRequest):
    plan: list[str] | None = Field(None, description="Sub-questions to use; unset, it plans.")
    table: bool | None = Field(None, description="A grid; unset, the question decides.")
    columns: list[str] | None = Field(None, description="A grid's; unset, they are proposed.")
    reuse: bool = Field(True, description="Keep the cells that the thread's grids have filled.")

    def asked(self) -> ResearchQuestion:
        return ResearchQuestion(**self.given())


@router.post("/plan")
async def plan(body: ResearchRequest, app: Sourcebook, user: Caller) -> Plan:
    """A report's sub-questions or a grid's columns, and the estimated cost."""
    await wait_for(lambda: app.usage.require_budget(user))
    return await wait_for(lambda: app.research.plan(user, body.asked()))


@router.post("/research", response_class=StreamingResponse, responses=EVENT_STREAM)
def research(body: ResearchRequest, app: Sourcebook, user: Caller) -> StreamingResponse:
    """Write a report. It is finished and saved even if the client goes away."""
    app.usage.require_budget(user)
    job_id = app.research.start(user, body.asked())
    return stream(job_id, app.chat.follow(user, job_id))
