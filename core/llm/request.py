"""One streamed request through litellm."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from core.config import Settings
from core.llm.failures import BrokenStream
from core.llm.limits import count_tokens
from core.llm.providers import Endpoint
from core.llm.runtime import load_litellm
from core.llm.usage import cost_of
from core.types import ModelCall

Message = dict[str, Any]

_TOKENS_PER_MESSAGE = 8


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False


def count_prompt(messages: list[Message]) -> int:
    return sum(
        count_tokens(str(turn.get("content", ""))) + _TOKENS_PER_MESSAGE for turn in messages
    )


class Request:
    """Holds what has arrived so far, so that a failed or abandoned call can be recorded too."""

    def __init__(self, endpoint: Endpoint, settings: Settings, messages: list[Message]) -> None:
        self._endpoint = endpoint
        self._settings = settings
        self._messages = messages
        self._usage: Any = None
        self.pieces: list[str] = []
        self.finish_reason: str | None = None

    def send(self, *, window: int, max_output: int) -> Generator[str, None, None]:
        stream = load_litellm().completion(**self._arguments(window, max_output))
        if self._endpoint.provider == "ollama":
            _keep_text_as_written(stream.completion_stream)
        reason = None
        with closing(stream):
            for chunk in stream:
                self._usage = getattr(chunk, "usage", None) or self._usage
                for choice in chunk.choices:
                    reason = reason or choice.finish_reason
                    if choice.delta.content:
                        self.pieces.append(choice.delta.content)
                        yield choice.delta.content
        # When a stream just ends, litellm makes up a last chunk that says "stop".
        if not (stream.received_finish_reason or stream.intermittent_finish_reason):
            raise BrokenStream
        self.finish_reason = reason or "stop"

    def record(self, purpose: str, seconds: float) -> ModelCall:
        failed = self.finish_reason is None
        call = ModelCall(
            purpose=purpose, model=self._endpoint.model, seconds=seconds, failed=failed
        )
        usage = self._usage
        if usage is None and self.pieces:
            # Counts come with the last chunk, but what was written before a break is billed.
            usage = load_litellm().Usage(
                prompt_tokens=count_prompt(self._messages),
                completion_tokens=count_tokens("".join(self.pieces)),
            )
        if usage is not None:
            call.input_tokens, call.output_tokens = usage.prompt_tokens, usage.completion_tokens
            call.cost_usd = cost_of(self._endpoint, usage)
        return call

    def _arguments(self, window: int, max_output: int) -> dict[str, Any]:
        endpoint = self._endpoint
        # OpenAI's newer models refuse the older name, which is all that other servers know.
        limit = "max_completion_tokens" if endpoint.provider == "openai" else "max_tokens"
        arguments: dict[str, Any] = {
            "model": endpoint.litellm_model,
            "custom_llm_provider": endpoint.service.route,
            "api_base": endpoint.base_url,
            "api_key": endpoint.key,
            "messages": [dict(message) for message in self._messages],
            limit: max_output,
            "stream": True,
            "stream_options": {"include_usage": True},
            "timeout": self._settings.llm_timeout,
            "max_retries": 0,
        }
        if self._settings.llm_temperature is not None:
            arguments["temperature"] = self._settings.llm_temperature
        if endpoint.provider == "openai-compatible":
            # Or litellm sends models with certain OpenAI names to /responses.
            arguments["_skip_responses_api_bridge"] = True
        if endpoint.provider == "ollama":
            arguments["num_ctx"] = window
            _list_in_catalogue(endpoint)
        return arguments


def _list_in_catalogue(endpoint: Endpoint) -> None:
    """litellm asks Ollama's default port about unlisted models, whatever address it was given."""
    entry = {"litellm_provider": endpoint.service.route, "mode": "chat"}
    load_litellm().model_cost.setdefault(endpoint.litellm_model, entry)


def _keep_text_as_written(parser: Any) -> None:
    """litellm's Ollama parser deletes <think> tags and leaves what was between them in the text."""
    parse = parser.chunk_parser

    def parse_verbatim(chunk: dict[str, Any]) -> Any:
        parsed = parse(chunk)
        parsed.choices[0].delta.content = chunk["message"].get("content") or None
        return parsed

    parser.chunk_parser = parse_verbatim
