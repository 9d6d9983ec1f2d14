"""Questions, the jobs that answer them, and threads."""

from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook
from core.api.documenting import EVENT_STREAM
from core.api.streams import stream
from core.types import (
    Depth,
    DocumentFilter,
    Question,
    Scope,
    Thread,
    ThreadSummary,
    WebFilters,
)
from core.types.deletion import DeletedThread

router = APIRouter(tags=["chat"])


class QuestionRequest(Body):
    question: str
    thread_id: str | None = None
    scope: Scope | None = None
    collection: str | None = None
    model: str | None = None
    documents: list[str] = Field(
        [], description="The only documents to search. Unset: the thread's. Empty: all."
    )
    filter: DocumentFilter = DocumentFilter()
    web: WebFilters = Field(WebFilters(), description="Unset: the thread's. Empty: no filter.")
    strict: bool | None = Field(None, description="Withhold claims that do not pass the check.")
    second_opinion: bool | None = Field(None, description="Ask the strong tier about doubts.")
    replaces: str | None = Field(None, description="The turn to redo; later turns go with it.")

    def given(self) -> dict[str, Any]:
        """Only what the client set: a limit that is left out is not one that is lifted."""
        return {"text": self.question} | self.model_dump(exclude={"question"}, exclude_unset=True)


class ChatRequest(QuestionRequest):
    depth: Depth = Field("thorough", description="`quick` is one search and few passages.")


class Rename(Body):
    title: str


@router.post("/chat", response_class=StreamingResponse, responses=EVENT_STREAM)
def chat(body: ChatRequest, app: Sourcebook, user: Caller) -> StreamingResponse:
    """Ask a question. The answer is finished and saved even if the client goes away."""
    question = Question(**body.given())
    app.usage.require_budget(user)
    job_id = app.chat.start(user, question)
    return stream(job_id, app.chat.follow(user, job_id))


@router.get("/jobs/{job_id}/events", response_class=StreamingResponse, responses=EVENT_STREAM)
def job_events(job_id: UUID, app: Sourcebook, user: Caller) -> StreamingResponse:
    """Replay an answer's events from the start, then follow it to the end."""
    app.chat.draft(user, str(job_id))  # An unknown job must be refused before the stream starts.
    return stream(str(job_id), app.chat.follow(user, str(job_id)))


@router.post("/jobs/{job_id}/stop", status_code=204)
def stop_job(job_id: UUID, app: Sourcebook, user: Caller) -> None:
    app.chat.stop(user, str(job_id))


@router.get("/threads")
def list_threads(
    app: Sourcebook,
    user: Caller,
    search: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    kind: Literal["chat", "research"] | None = None,
) -> list[ThreadSummary]:
    return app.chat.threads(user, search, limit, kind)


@router.get("/threads/{thread_id}")
def read_thread(thread_id: str, app: Sourcebook, user: Caller) -> Thread:
    return app.chat.thread(user, thread_id)


@router.patch("/threads/{thread_id}")
def rename_thread(thread_id: str, body: Rename, app: Sourcebook, user: Caller) -> ThreadSummary:
    app.chat.rename(user, thread_id, body.title)
    return app.chat.thread(user, thread_id)


@router.delete("/threads/{thread_id}")
def delete_thread(
    thread_id: str, app: Sourcebook, user: Caller, purge: bool = False
) -> DeletedThread:
    return DeletedThread(deleted=thread_id, **dict(app.erasing.thread(user, thread_id, purge)))
