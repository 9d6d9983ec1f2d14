"""A job's events as an NDJSON response that always ends in a result."""

import logging
from collections.abc import AsyncIterator, Iterator
from typing import Any

from fastapi.responses import StreamingResponse

from core.api.common import wait_for
from core.api.errors import UNEXPECTED
from core.errors import SourcebookError
from core.types import Event, Finished, ThreadStarted

log = logging.getLogger(__name__)

NDJSON = "application/x-ndjson"
STREAM: dict[int | str, dict[str, Any]] = {
    200: {"description": "One event a line; the last is the result.", "content": {NDJSON: {}}}
}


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
