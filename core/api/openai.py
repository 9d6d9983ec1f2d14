"""Ask, as the model `sourcebook` of OpenAI's chat protocol."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from core.api.chat import followed, unbuffered
from core.api.common import Body, Caller, Sourcebook, wait_for
from core.api.errors import DO_NOT_RETRY, ErrorReply, Problem, error_response
from core.app.completions import GrowingMessage, answer_in, as_message
from core.errors import BadInput, BudgetHeld, BudgetSpent, NotFound
from core.types import Answer, Event, Finished, Question, Scope, Usage, WebFilters, coded
from core.types.answers import Exchange

MODEL = "sourcebook"
LONGEST_STYLE = 2000
_MOST_EXCHANGES = 20
_PASSED_ON = {"scope", "collection", "documents", "web", "strict", "thread_id"}
_LONGEST_EARLIER_TEXT = 8000

v1_router = APIRouter(tags=["openai"])

SERVER_SENT = "text/event-stream"
KEEP_ALIVE_SECONDS = 10.0


class Part(BaseModel):
    type: str = Field(description="Only `text` is read.")
    text: str | None = None


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.text).strip()
        return (self.content or "").strip()


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    type: Literal["text"]


class CompletionRequest(Body):
    """Sampling parameters, token limits and tools are accepted and ignored."""

    model: str = Field(examples=[MODEL])
    messages: list[Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = Field(None, alias="stream_options")
    n: Annotated[int, Field(ge=1, le=1)] | None = None
    response_format: ResponseFormat | None = Field(None, alias="response_format")
    scope: Scope | None = None
    collection: str | None = None
    documents: list[str] | None = Field(None, description="Unset: the thread's. Empty: all.")
    web: WebFilters | None = Field(None, description="Unset: the thread's. Empty: no filter.")
    strict: bool | None = Field(None, description="Withhold claims that do not pass the check.")
    thread_id: str | None = Field(
        None, description="Save to this thread. Once it has turns, they are the conversation."
    )

    def question(self) -> Question:
        spoken = [message for message in self.messages if message.role in ("user", "assistant")]
        if not spoken or spoken[-1].role != "user":
            raise BadInput("messages: the conversation must end with a question from the user.")
        if not spoken[-1].text:
            raise BadInput("messages: the question holds no text. Images and files are not read.")
        return Question(
            text=spoken[-1].text,
            earlier=_exchanges(spoken[:-1])[-_MOST_EXCHANGES:],
            style=self._system_text()[:LONGEST_STYLE],
            **self.model_dump(include=_PASSED_ON, exclude_none=True),
        )

    def unread(self) -> list[str]:
        """Notices of what the user may think was taken into account."""
        notices = []
        asked = [message.content for message in self.messages if message.role == "user"][-1]
        if isinstance(asked, list) and any(part.text is None for part in asked):
            notices.append("Only the message's text was read. Add a file to ask about it.")
        if len(self._system_text()) > LONGEST_STYLE:
            notices.append(f"The system message was cut to {LONGEST_STYLE:,} characters.")
        return notices

    def _system_text(self) -> str:
        texts = (each.text for each in self.messages if each.role in ("system", "developer"))
        return "\n\n".join(filter(None, texts))


def _exchanges(messages: list[Message]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for message in messages:
        if message.role == "user" and message.text:
            exchanges.append(Exchange(question=message.text[:_LONGEST_EARLIER_TEXT]))
        elif exchanges and message.text:
            exchanges[-1].answer = answer_in(message.text)[:_LONGEST_EARLIER_TEXT]
    return exchanges


class TokenCount(BaseModel):
    """Over all calls to the language model."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int

    @classmethod
    def of(cls, usage: Usage) -> "TokenCount":
        read, written = usage.input_tokens, usage.output_tokens
        return cls(prompt_tokens=read, completion_tokens=written, total_tokens=read + written)


class AssistantMessage(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(BaseModel):
    index: int = 0
    message: AssistantMessage
    finish_reason: Literal["stop"] = "stop"
    logprobs: None = None


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str = MODEL
    choices: list[Choice]
    usage: TokenCount
    sourcebook: Answer = Field(description="The answer with its sources and verdicts.")


class ChunkChoice(BaseModel):
    index: int = 0
    delta: dict[Literal["role", "content"], str]
    finish_reason: Literal["stop"] | None = None


class Chunk(BaseModel):
    id: str
    object: Literal["chat.completion.chunk"] = "chat.completion.chunk"
    created: int
    model: str = MODEL
    choices: list[ChunkChoice] = []
    usage: TokenCount | None = None
    sourcebook: Answer | None = Field(None, description="With the `finish_reason`.")


class OfferedModel(BaseModel):
    id: str = MODEL
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = MODEL


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[OfferedModel]


@v1_router.get("/models")
async def list_models() -> ModelList:
    return ModelList(data=[OfferedModel()])


@v1_router.get("/models/{model_id}")
async def read_model(model_id: str) -> OfferedModel:
    if model_id != MODEL:
        raise NotFound(f"There is no model named '{model_id[:100]}'. Use '{MODEL}'.")
    return OfferedModel()


@v1_router.post(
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
