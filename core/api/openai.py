"""Ask, as the model `sourcebook` of OpenAI's chat protocol."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from core.api.common import Caller, Sourcebook, wait_for
from core.api.errors import DO_NOT_RETRY, ErrorReply, Problem, error_response
from core.api.openai_protocol import (
    MODEL,
    AssistantMessage,
    Choice,
    Chunk,
    ChunkChoice,
    Completion,
    CompletionRequest,
    ModelList,
    OfferedModel,
    TokenCount,
)
from core.api.streams import followed, unbuffered
from core.app.completions import GrowingMessage, as_message
from core.errors import BudgetHeld, BudgetSpent, NotFound
from core.types import Answer, Event, Finished, coded

router = APIRouter(tags=["openai"])

SERVER_SENT = "text/event-stream"
KEEP_ALIVE_SECONDS = 10.0


@router.get("/models")
async def list_models() -> ModelList:
    return ModelList(data=[OfferedModel()])


@router.get("/models/{model_id}")
async def read_model(model_id: str) -> OfferedModel:
    if model_id != MODEL:
        raise NotFound(f"There is no model named '{model_id[:100]}'. Use '{MODEL}'.")
    return OfferedModel()


@router.post(
    "/chat/completions",
    response_model=Completion,
    responses={
        200: {
            "description": "With `stream`, each event's data is a `Chunk`, an error or `[DONE]`.",
            "content": {SERVER_SENT: {}},
        }
    },
)
async def complete(body: CompletionRequest, app: Sourcebook, user: Caller) -> Completion | Response:
    """Answer the last message. It is finished and saved even if the client goes away."""
    await read_model(body.model)
    question = body.question()
    await wait_for(lambda: app.usage.require_budget(user))
    job_id = await wait_for(lambda: app.chat.start(user, question))
    events = _with_notices(followed(app.chat.follow(user, job_id)), body.unread())
    reply_id, created = f"chatcmpl-{job_id}", int(time.time())
    if body.stream:
        counted = bool(body.stream_options and body.stream_options.include_usage)
        lines = kept_alive(_server_sent(events, Chunk(id=reply_id, created=created), counted))
        return StreamingResponse(lines, media_type=SERVER_SENT, headers=unbuffered(job_id))
    (answer,) = [_answer(event) async for event in events if isinstance(event, Finished)]
    if answer.error_code == BudgetSpent.code:
        # This raises the refusal that lasts until midnight. Any other is soon over.
        await wait_for(lambda: app.usage.require_budget(user))
        raise BudgetHeld(answer.error)
    if answer.status == "failed":
        # The provider was already tried again.
        return error_response(_failure_code(answer), answer.error or "", DO_NOT_RETRY)
    return Completion(
        id=reply_id,
        created=created,
        choices=[Choice(message=AssistantMessage(content=as_message(answer)))],
        usage=TokenCount.of(answer.usage),
        sourcebook=answer,
    )


def _failure_code(answer: Answer) -> str:
    if answer.error_code == BudgetSpent.code:
        return BudgetSpent.code
    search = next((each for each in answer.searches if each.error == answer.error), None)
    if search is None:
        return "model_failed"
    # A search that bears no provider's name was never sent, as when web search is off.
    return "bad_input" if search.where == "web" else "search_failed"


def _answer(result: Finished) -> Answer:
    return Answer.model_validate(result.model_dump())


async def _with_notices(events: AsyncIterator[Event], notices: list[str]) -> AsyncIterator[Event]:
    async for event in events:
        if isinstance(event, Finished):
            event = event.model_copy(update={"notices": event.notices + coded("scope", notices)})
        yield event


async def _server_sent(
    events: AsyncIterator[Event], blank: Chunk, counted: bool
) -> AsyncIterator[str]:
    def line(**fields: object) -> str:
        chunk = blank.model_copy(update=fields)
        absent = set() if chunk.sourcebook else {"sourcebook"}
        return f"data: {chunk.model_dump_json(exclude=absent, ensure_ascii=True)}\n\n"

    yield line(choices=[ChunkChoice(delta={"role": "assistant", "content": ""})])
    message = GrowingMessage()
    async for event in events:
        if piece := message.piece_for(event):
            yield line(choices=[ChunkChoice(delta={"content": piece})])
        if not isinstance(event, Finished):
            continue
        if event.status == "failed":
            failure = ErrorReply(
                error=Problem(code=_failure_code(event), message=event.error or "")
            )
            yield f"data: {failure.model_dump_json(ensure_ascii=True)}\n\n"
            continue
        yield line(choices=[ChunkChoice(delta={}, finish_reason="stop")], sourcebook=_answer(event))
        if counted:
            yield line(usage=TokenCount.of(event.usage))
    yield "data: [DONE]\n\n"


async def kept_alive(
    lines: AsyncIterator[str], seconds: float = KEEP_ALIVE_SECONDS
) -> AsyncIterator[str]:
    """Comments fill the silences, at which proxies and clients would hang up."""
    while True:
        coming = asyncio.ensure_future(anext(lines, None))
        try:
            while not (await asyncio.wait([coming], timeout=seconds))[0]:
                yield ": keep-alive\n\n"
        finally:
            coming.cancel()
        if (line := coming.result()) is None:
            return
        yield line
