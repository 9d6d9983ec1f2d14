"""The parts of OpenAI's chat protocol that Ask can use, and the question in a request."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from core.api.common import Body
from core.app.completions import answer_in
from core.errors import BadInput
from core.types import Answer, Question, Scope, Usage, WebFilters
from core.types.answers import Exchange

MODEL = "sourcebook"
LONGEST_STYLE = 2000
_MOST_EXCHANGES = 20
_PASSED_ON = {"scope", "collection", "documents", "web", "strict", "thread_id"}
_LONGEST_EARLIER_TEXT = 8000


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
