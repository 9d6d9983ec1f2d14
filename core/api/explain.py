"""Explainer jobs: create one, run it a wave at a time, read it, revise it and export it."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook, wait_for
from core.api.documenting import download_reply
from core.api.exports import attachment
from core.errors import BadInput
from core.types.explain import (
    ExplainConfig,
    Explainer,
    ExplainerSummary,
    Material,
    State,
    artifact_schema,
)
from core.types.exports import PAPER_FORMATS

router = APIRouter(prefix="/explainer", tags=["explain"])


class JobRequest(Body):
    source_material: str | None = Field(None, description="The text to explain.")
    thread_id: str | None = Field(None, description="Explain this thread's sources instead.")
    config: ExplainConfig | None = None
    job_id: str | None = Field(None, description="If it exists, that job is returned untouched.")


class Advance(Body):
    expected_state: State | None = Field(
        None, description="Run a wave only from this state, which makes a retry safe."
    )


class Revision(Body):
    job_id: str | None = Field(None, description="The new job's id.")
    auto_run: bool = False


@router.post("/jobs")
async def create_job(body: JobRequest, app: Sourcebook, user: Caller) -> Explainer:
    """The job waits for `advance`. With `config.autoRun` it runs to its end in the background."""
    explaining, config = app.explaining, body.config or ExplainConfig()

    def materials() -> list[Material]:
        if (body.source_material is None) == (body.thread_id is None):
            raise BadInput("Give either sourceMaterial or threadId.")
        if body.thread_id is not None:
            return [explaining.from_thread(user, body.thread_id)]
        return [explaining.paste(body.source_material or "")]

    def create() -> Explainer:
        if config.auto_run:
            app.usage.require_budget(user)
        job, _ = explaining.create(user, materials, config, body.job_id)
        # A crash may have come between creating and starting, so a retry starts it too.
        due = job.config.auto_run and job.state == "received" and not job.error
        return explaining.start(user, job.job_id) if due else job

    return await wait_for(create)


@router.get("/jobs")
def list_jobs(
    app: Sourcebook, user: Caller, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> list[ExplainerSummary]:
    """Newest first."""
    return app.explaining.jobs(user, limit)


@router.get("/jobs/{job_id}")
def read_job(job_id: str, app: Sourcebook, user: Caller) -> Explainer:
    return app.explaining.job(user, job_id)


@router.post("/jobs/{job_id}/advance")
async def advance(
    job_id: str, app: Sourcebook, user: Caller, body: Advance | None = None
) -> Explainer:
    """Runs one wave, and answers with the job after it. A wave under way is only waited for."""
    expected = body.expected_state if body else None
    await wait_for(lambda: app.usage.require_budget(user))
    return await wait_for(lambda: app.explaining.advance(user, job_id, expected))


@router.post("/jobs/{job_id}/revise")
async def revise(
    job_id: str, app: Sourcebook, user: Caller, body: Revision | None = None
) -> Explainer:
    """A new job from a rejected one's failed claims. What had passed is not paid for again."""
    asked = body or Revision()

    def create() -> Explainer:
        job, is_new = app.explaining.revise(user, job_id, asked.job_id)
        return app.explaining.start(user, job.job_id) if is_new and asked.auto_run else job

    return await wait_for(create)


@router.get(
    "/jobs/{job_id}/export",
    response_class=Response,
    responses=download_reply(PAPER_FORMATS, "application/json"),
)
def export_job(
    job_id: str,
    app: Sourcebook,
    user: Caller,
    format: Annotated[str, Query(description="One of: md, html, pdf, docx, json.")] = "md",
) -> Response:
    """An approved job's levels and QA report, or a rejected job's reasons."""
    return attachment(app.explaining.export(user, job_id, format))


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job_id: str, app: Sourcebook, user: Caller) -> None:
    app.explaining.delete(user, job_id)


@router.get("/schema")
def schema() -> dict[str, Any]:
    """The JSON Schema of a job, which is also the artifact."""
    return artifact_schema()
