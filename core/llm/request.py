"""One streamed request through litellm."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from core.config import Settings
from core.llm.failures import BrokenStream
from core.llm.limits import count_tokens
from core.llm.providers import Endpoint
from core.llm.runtime import load_litellm
from core.llm.tools import Message as Message
from core.llm.usage import cost_of
from core.types import ModelCall

_TOKENS_PER_MESSAGE = 8
# Providers add instructions of their own to the definitions; Anthropic's are the longest.
_TOKENS_FOR_TOOLS = 350
# Writing to the cache costs a quarter more, and a short prompt is not cached at all.
_WORTH_CACHING = 4096
_in_flight: list[str] = []
OnText = Callable[[str], object]
_Parse = Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Call:
    """What is asked of a model. `max_output` is for the reply alone, without any thinking."""

    messages: list[Message]
    purpose: str
    max_output: int
    options: dict[str, Any] = field(default_factory=dict)
    on_text: OnText | None = None  # what it has heard cannot be taken back
    cache: bool = False  # a later call may begin with these messages
    may_grow: bool = True  # if thinking leaves the reply no room


def count_prompt(messages: list[Message], definitions: Sequence[dict[str, Any]] = ()) -> int:
    """The tokens of `messages`, with their tool calls, and of the tools' `definitions`."""
    texts = [json.dumps(definition, ensure_ascii=False) for definition in definitions]
    for turn in messages:
        texts.append(f"{turn.get('content') or ''}{turn.get('reasoning_content') or ''}")
        texts += [str(call["function"]) for call in turn.get("tool_calls") or ()]
    tokens = sum(count_tokens(text) + _TOKENS_PER_MESSAGE for text in texts)
    return tokens + (_TOKENS_FOR_TOOLS if definitions else 0)


class Request:
    """Holds what has arrived so far, so that a failed or abandoned call can be recorded too."""

    def __init__(self, endpoint: Endpoint, settings: Settings, call: Call) -> None:
        self._endpoint, self._settings, self._call = endpoint, settings, call
        self._usage: Any = None
        self._call_pieces: list[str] = []
        self._thoughts: list[str] = []
        self.chunks: list[Any] = []
        self.pieces: list[str] = []
        self.finish_reason: str | None = None
        self.listeners_error: Exception | None = None  # no failure of the model
        self.malformed = False  # the provider could not read the model's tool call

    @property
    def began(self) -> bool:
        return bool(self.pieces or self._call_pieces)

    @property
    def reply(self) -> Reply:
        return Reply("".join(self.pieces), cut_off=self.finish_reason == "length")

    @property
    def thought(self) -> bool:
        details = getattr(self._usage, "completion_tokens_details", None)
        return bool(self._thoughts or getattr(details, "reasoning_tokens", 0))

    @property
    def written(self) -> str:
        return "".join(self.pieces + self._call_pieces)

    def send(self, *, window: int, max_output: int) -> None:
        with _place_in_queue(self._endpoint) as place:
            timeout = self._settings.llm_timeout * place
            self._read(self._arguments(window, max_output) | {"timeout": timeout})

    def _read(self, arguments: dict[str, Any]) -> None:
        stream = load_litellm().completion(**arguments)
        if self._endpoint.provider == "ollama":
            _intercept(stream, self._verbatim)
        elif self._endpoint.provider in ("google", "openrouter"):
            _intercept(stream, self._with_own_reason)
        reason = None
        with closing(stream):
            for chunk in stream:
                self._usage = getattr(chunk, "usage", None) or self._usage
                self.chunks.append(chunk)
                for choice in chunk.choices:
                    reason = reason or choice.finish_reason
                    for call in choice.delta.tool_calls or ():
                        self._call_pieces += [
                            call.function.name or "",
                            call.function.arguments or "",
                        ]
                    if thought := getattr(choice.delta, "reasoning_content", None):
                        self._thoughts.append(thought)
                    if choice.delta.content:
                        self._pass_on(choice.delta.content)
        # When a stream just ends, litellm makes up a last chunk that says "stop".
        if not (stream.received_finish_reason or stream.intermittent_finish_reason):
            raise BrokenStream
        if self.malformed and "tools" not in self._call.options:
            raise BrokenStream
        self.finish_reason = reason or "stop"

    def _pass_on(self, text: str) -> None:
        self.pieces.append(text)
        try:
            if self._call.on_text:
                self._call.on_text(text)
        except Exception as error:
            self.listeners_error = error
            raise

    def _verbatim(self, chunk: dict[str, Any], parse: _Parse) -> Any:
        """litellm's Ollama parser deletes <think> tags, and leaves what was between them."""
        # Under any other name, litellm would ask the server about the model again.
        parsed = parse(chunk | {"model": self._endpoint.model})
        parsed.choices[0].delta.content = chunk["message"].get("content") or None
        return parsed

    def _with_own_reason(self, chunk: dict[str, Any], parse: _Parse) -> Any:
        """litellm reports these endings as "stop"."""
        for part in chunk.get("candidates") or chunk.get("choices") or ():
            reason = part.get("finishReason") or part.get("native_finish_reason") or ""
            if reason.startswith("MALFORMED") or reason == "UNEXPECTED_TOOL_CALL":
                self.malformed = True
            elif part.get("finish_reason") == "error" and "error" not in chunk:
                raise BrokenStream
        return parse(chunk)

    def record(self, seconds: float, *, abandoned: bool) -> ModelCall:
        failed, purpose = self.finish_reason is None, self._call.purpose
        call = ModelCall(
            purpose=purpose, model=self._endpoint.model, seconds=seconds, failed=failed
        )
        usage = self._usage
        if usage is None and (self.began or self._thoughts or abandoned):
            # Counts come with the last chunk, but what was written before a break is billed.
            usage = load_litellm().Usage(
                prompt_tokens=count_prompt(
                    self._call.messages, self._call.options.get("tools", ())
                ),
                completion_tokens=count_tokens("".join(self._thoughts) + self.written),
            )
        if usage is not None:
            call.input_tokens, call.output_tokens = usage.prompt_tokens, usage.completion_tokens
            call.cost_usd = cost_of(self._endpoint, usage)
        return call

    def _arguments(self, window: int, max_output: int) -> dict[str, Any]:
        endpoint = self._endpoint
        # OpenAI's newer models refuse the older name, which is all that other servers know.
        limit = "max_completion_tokens" if endpoint.provider == "openai" else "max_tokens"
        messages = deepcopy(self._call.messages)  # litellm changes what it is given
        if (
            self._call.cache
            and _caches_on_request(endpoint)
            and count_prompt(messages) >= _WORTH_CACHING
        ):
            # litellm moves the mark to the block that the provider wants it on.
            messages[-1]["cache_control"] = {"type": "ephemeral"}
        arguments: dict[str, Any] = {
            "model": endpoint.litellm_model,
            "custom_llm_provider": endpoint.service.route,
            "api_base": endpoint.base_url,
            "api_key": endpoint.key,
            "messages": messages,
            limit: max_output,
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_retries": 0,
            **deepcopy(self._call.options),
        }
        if "reasoning_effort" in arguments and endpoint.service.route in ("openai", "xai"):
            # Or litellm refuses it for any model that its catalogue lacks.
            arguments["allowed_openai_params"] = ["reasoning_effort"]
        if self._settings.llm_temperature is not None:
            arguments["temperature"] = self._settings.llm_temperature
        if endpoint.provider == "openai-compatible":
            # Or litellm sends models with certain OpenAI names to /responses.
            arguments["_skip_responses_api_bridge"] = True
        if endpoint.provider == "ollama":
            arguments["num_ctx"] = window
            _list_in_catalogue(endpoint)
        return arguments


def _caches_on_request(endpoint: Endpoint) -> bool:
    """The other providers cache a repeated opening unasked."""
    is_routed = endpoint.provider == "openrouter" and endpoint.model.startswith("anthropic/")
    return endpoint.provider == "anthropic" or is_routed


@contextmanager
def _place_in_queue(endpoint: Endpoint) -> Iterator[int]:
    """A server of one's own may answer one request at a time, and be silent to the others."""
    _in_flight.append(endpoint.base_url)
    try:
        yield 1 if endpoint.is_hosted else _in_flight.count(endpoint.base_url)
    finally:
        _in_flight.remove(endpoint.base_url)


def _list_in_catalogue(endpoint: Endpoint) -> None:
    """litellm asks Ollama's default port about unlisted models, whatever address it was given."""
    entry = {"litellm_provider": endpoint.service.route, "mode": "chat"}
    load_litellm().model_cost.setdefault(endpoint.litellm_model, entry)


def _intercept(stream: Any, read: Callable[[dict[str, Any], _Parse], Any]) -> None:
    """Let `read` see each chunk as the provider sent it."""
    parser = stream.fetch_sync_stream()
    parse = parser.chunk_parser
    parser.chunk_parser = lambda chunk: read(chunk, parse)
