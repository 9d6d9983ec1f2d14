"""Questions, reports and their plans, the jobs that stream them, and threads."""

import logging
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook, wait_for
from core.api.documenting import EVENT_STREAM, NDJSON
from core.api.errors import UNEXPECTED
from core.errors import SourcebookError
from core.types import (
    Depth,
    DocumentFilter,
    Event,
    Finished,
    Question,
    Scope,
    Thread,
    ThreadStarted,
    ThreadSummary,
    Turn,
    WebFilters,
)
from core.types.deletion import DeletedThread

log = logging.getLogger(__name__)

router = APIRouter(tags=["chat"])


async def followed(events: Iterator[Event]) -> AsyncIterator[Event]:
    """The job's events, of which the last is always a result."""
    thread_id, reason, code = "", "The answer ended without a result.", "failed"
    try:
        while event := await wait_for(lambda: next(events, None)):
            if isinstance(event, ThreadStarted):
                thread_id = event.thread_id
            yield event
            if isinstance(event, Finished):
                return
    except SourcebookError as error:
        reason, code = str(error), error.code
    except Exception:
        log.exception("Following a job failed")
        reason = UNEXPECTED
    yield Finished(
        status="failed", mode="extractive", thread_id=thread_id, error=reason, error_code=code
    )


async def _lines(events: Iterator[Event]) -> AsyncIterator[str]:
    async for event in followed(events):
        yield event.model_dump_json(ensure_ascii=True) + "\n"


def unbuffered(job_id: str) -> dict[str, str]:
    """Compression, ours or a proxy's, and proxy buffering would hold tokens back."""
    return {"X-Job-Id": job_id, "Content-Encoding": "identity", "X-Accel-Buffering": "no"}


def stream(job_id: str, events: Iterator[Event]) -> StreamingResponse:
    return StreamingResponse(_lines(events), media_type=NDJSON, headers=unbuffered(job_id))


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
    replaces: str | None = Field(None, description="The turn to redo. It is kept as a version.")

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
    kind: Literal["chat", "research", "check"] | None = None,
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


@router.get("/threads/{thread_id}/versions/{turn_id}")
def read_version(thread_id: str, turn_id: UUID, app: Sourcebook, user: Caller) -> list[Turn]:
    """A turn in any of its versions, then the later turns that go with it."""
    return app.chat.version(user, thread_id, str(turn_id))


@router.post("/threads/{thread_id}/versions/{turn_id}/restore")
def restore_version(thread_id: str, turn_id: UUID, app: Sourcebook, user: Caller) -> Thread:
    """Put a version and its later turns back. What it replaces is kept as a version."""
    app.chat.restore_version(user, thread_id, str(turn_id))
    return app.chat.thread(user, thread_id)


@router.delete("/threads/{thread_id}/versions/{turn_id}", status_code=204)
def delete_version(thread_id: str, turn_id: UUID, app: Sourcebook, user: Caller) -> None:
    """Delete a version that the thread does not show, and the later turns that go with it."""
    app.chat.delete_version(user, thread_id, str(turn_id))
