"""Questions, the jobs that answer them, and threads."""

import logging
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from core.api.common import Body, Caller, Sourcebook, wait_for
from core.api.errors import UNEXPECTED
from core.errors import SourcebookError
from core.types import (
    DocumentFilter,
    Event,
    Finished,
    Question,
    Scope,
    Thread,
    ThreadStarted,
    ThreadSummary,
    WebFilters,
)

router = APIRouter(tags=["chat"])
log = logging.getLogger(__name__)

NDJSON = "application/x-ndjson"
_STREAM: dict[int | str, dict[str, Any]] = {
    200: {"description": "One event a line; the last is the result.", "content": {NDJSON: {}}}
}


class ChatRequest(Body):
    question: str
    thread_id: str | None = None
    scope: Scope | None = None
    collection: str | None = None
    model: str | None = None
    documents: list[str] = Field([], description="Names of the only documents to search.")
    filter: DocumentFilter = DocumentFilter()
    web: WebFilters = WebFilters()
    strict: bool | None = Field(None, description="Withhold claims that do not pass the check.")
    second_opinion: bool | None = Field(None, description="Ask the strong tier about doubts.")
    replaces: str | None = Field(None, description="The turn to redo; later turns go with it.")


class Rename(Body):
    title: str


async def _lines(events: Iterator[Event]) -> AsyncIterator[str]:
    thread_id, reason = "", "The answer ended without a result."
    try:
        while event := await wait_for(lambda: next(events, None)):
            if isinstance(event, ThreadStarted):
                thread_id = event.thread_id
            yield event.model_dump_json(ensure_ascii=True) + "\n"
            if isinstance(event, Finished):
                return
    except SourcebookError as error:
        reason = str(error)
    except Exception:
        log.exception("Following a job failed")
        reason = UNEXPECTED
    failure = Finished(status="failed", mode="extractive", thread_id=thread_id, error=reason)
    yield failure.model_dump_json(ensure_ascii=True) + "\n"


def _stream(job_id: str, events: Iterator[Event]) -> StreamingResponse:
    # Compression, ours or a proxy's, and proxy buffering would hold tokens back.
    headers = {"X-Job-Id": job_id, "Content-Encoding": "identity", "X-Accel-Buffering": "no"}
    return StreamingResponse(_lines(events), media_type=NDJSON, headers=headers)


@router.post("/chat", response_class=StreamingResponse, responses=_STREAM)
def chat(body: ChatRequest, app: Sourcebook, user: Caller) -> StreamingResponse:
    """Ask a question. The answer is finished and saved even if the client goes away."""
    question = Question(text=body.question, **body.model_dump(exclude={"question"}))
    job_id = app.chat.start(user, question)
    return _stream(job_id, app.chat.follow(user, job_id))


@router.get("/jobs/{job_id}/events", response_class=StreamingResponse, responses=_STREAM)
def job_events(job_id: UUID, app: Sourcebook, user: Caller) -> StreamingResponse:
    """Replay an answer's events from the start, then follow it to the end."""
    app.chat.draft(user, str(job_id))  # An unknown job must be refused before the stream starts.
    return _stream(str(job_id), app.chat.follow(user, str(job_id)))


@router.post("/jobs/{job_id}/stop", status_code=204)
def stop_job(job_id: UUID, app: Sourcebook, user: Caller) -> None:
    app.chat.stop(user, str(job_id))


@router.get("/threads")
def list_threads(
    app: Sourcebook,
    user: Caller,
    search: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> list[ThreadSummary]:
    return app.chat.threads(user, search, limit)


@router.get("/threads/{thread_id}")
def read_thread(thread_id: str, app: Sourcebook, user: Caller) -> Thread:
    return app.chat.thread(user, thread_id)


@router.patch("/threads/{thread_id}")
def rename_thread(thread_id: str, body: Rename, app: Sourcebook, user: Caller) -> ThreadSummary:
    app.chat.rename(user, thread_id, body.title)
    return app.chat.thread(user, thread_id)


@router.delete("/threads/{thread_id}")
def delete_thread(thread_id: str, app: Sourcebook, user: Caller) -> dict[str, str]:
    app.chat.delete(user, thread_id)
    return {"deleted": thread_id}
