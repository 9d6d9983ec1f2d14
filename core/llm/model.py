"""The one model adapter: budgets, retries and a record of every call."""

import random
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from itertools import count
from typing import Any, TypeVar

from core.config import Settings
from core.errors import ModelFailed, UnusableReply
from core.llm import json_tools
from core.llm.failures import Failure, explain, key_message, too_long_message
from core.llm.features import Refused, part_named, remember_refusal, schema_option, was_refused
from core.llm.limits import Limits, count_tokens, find_limits
from core.llm.providers import NO_KEY, find_endpoint
from core.llm.request import Message, Reply, Request, count_prompt
from core.llm.runtime import warm
from core.llm.schemas import strict_schema
from core.llm.structured import Shape, WrongShape, asking_for, parse, with_rule
from core.llm.tools import (
    NOTHING,
    Choice,
    ToolSpec,
    definitions,
    native_choice,
    native_results,
    storable,
)
from core.llm.usage import Meter, ceiling_for, estimate_for
from core.types import Estimate, Tier

MAX_OUTPUT = 8192
ATTEMPTS = 3
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 30.0
# For the chat template around the messages.
_TEMPLATE_TOKENS = 128
_SHORTEST_REPLY_TOKENS = 64
_QUOTED_REPLY_CHARACTERS = 1000

Result = TypeVar("Result")


def drained(
    stream: Generator[str, None, Result], tell: Callable[[str], object] = lambda _: None
) -> Result:
    """Read a token stream to its end, and return its reply. If `tell` raises, it is closed."""
    with closing(stream):
        try:
            while True:
                tell(next(stream))
        except StopIteration as end:
            result: Result = end.value
            return result


class Model:
    """A configured model. Every request, a retry too, passes its `meter`."""

    def __init__(
        self,
        settings: Settings,
        tier: Tier = "mid",
        name: str | None = None,
        meter: Meter | None = None,
        reasoning_effort: str | None = None,
    ) -> None:
        self._settings = settings
        self._endpoint = find_endpoint(settings, tier, name)
        self._meter = meter or Meter()
        self._effort = {"reasoning_effort": reasoning_effort} if reasoning_effort else {}
        self.name = self._endpoint.model

    @cached_property
    def _limits(self) -> Limits:
        return find_limits(self._endpoint, self._settings)

    @property
    def window(self) -> int:
        return self._limits.window

    def count(self, text: str) -> int:
        return count_tokens(text)

    def prompt_budget(self, max_output: int = MAX_OUTPUT) -> int:
        """Tokens left for the prompt. The reply is promised a quarter of the window at most."""
        return self.window - self._promised_output(max_output) - _TEMPLATE_TOKENS

    def estimate(self, calls: int, input_tokens: int, output_tokens: int) -> Estimate:
        """What `calls` requests would cost, with these tokens among them."""
        return estimate_for(self._endpoint, calls, input_tokens, output_tokens)

    def stream(
        self, messages: list[Message], *, purpose: str, max_output: int = MAX_OUTPUT
    ) -> Generator[str, None, Reply]:
        """Yield the reply as it is written. Closing the generator closes the connection."""
        return _reply_of((yield from self._send(messages, {}, purpose, max_output)))

    def complete(
        self, messages: list[Message], *, purpose: str, max_output: int = MAX_OUTPUT
    ) -> Reply:
        return drained(self.stream(messages, purpose=purpose, max_output=max_output))

    def structured(
        self,
        messages: list[Message],
        schema: type[Shape],
        *,
        purpose: str,
        max_output: int = MAX_OUTPUT,
        second_try: bool = True,
    ) -> Shape:
        """A reply that fits `schema`. One that does not is sent back once, with the reason."""
        messages = asking_for(schema, messages)
        strict = strict_schema(schema) if self._limits.schemas else None
        options = schema_option(schema.__name__, strict) if strict else {}
        reply = drained(self._send(messages, options, purpose, max_output)).reply
        try:
            return parse(reply, schema)
        except WrongShape as problem:
            if not second_try:
                raise _unusable(problem) from None
            correction = f"That reply cannot be used: {problem}. Reply with the JSON object alone."
        messages += [
            {
                "role": "assistant",
                "content": reply.text.strip()[:_QUOTED_REPLY_CHARACTERS] or NOTHING,
            },
            {"role": "user", "content": correction},
        ]
        reply = drained(self._send(messages, options, purpose, max_output)).reply
        try:
            return parse(reply, schema)
        except WrongShape as problem:
            raise _unusable(problem) from None

    def choose(
        self,
        messages: list[Message],
        tools: Sequence[ToolSpec],
        *,
        purpose: str,
        max_output: int = MAX_OUTPUT,
    ) -> Choice:
        """The model's next move: calls of `tools`, or its answer."""
        native = bool(tools) and self._may_have_tools()
        if native:
            with suppress(Refused):
                offer = {"tools": definitions(tools)}
                return _choice_of(self._send(messages, offer, purpose, max_output), tools)
        options = {}
        if tools:
            messages = with_rule(json_tools.instructions(tools), messages)
            # Hosted schema modes do not take a choice of objects.
            if not self._endpoint.is_hosted:
                options = schema_option("move", json_tools.reply_schema(tools), strict=False)
        choice = _choice_of(self._send(messages, options, purpose, max_output), tools)
        if native and self._limits.tools is None:
            remember_refusal(self._endpoint, "tools")
        return choice

    def stream_or_call(
        self, messages: list[Message], tools: Sequence[ToolSpec], *, purpose: str
    ) -> Generator[str, None, Reply | Choice]:
        """As `stream`, unless it calls `tools`. A model with no native ones is offered none."""
        if not (tools and self._may_have_tools()):
            return (yield from self.stream(messages, purpose=purpose))
        try:
            request = yield from self._send(
                messages, {"tools": definitions(tools)}, purpose, MAX_OUTPUT
            )
        except Refused:
            reply = yield from self.stream(messages, purpose=purpose)
            if self._limits.tools is None and not any("tool_calls" in turn for turn in messages):
                remember_refusal(self._endpoint, "tools")
            return reply
        choice, names = _choice_in(request, tools), {tool.name for tool in tools}
        # An answer may quote what looks like a call, such as an example from a manual.
        if "tool_calls" in choice.message or any(call.name in names for call in choice.calls):
            return choice
        if request.reply.text.strip() or request.reply.cut_off:
            return _reply_of(request)
        return (yield from self.stream(messages, purpose=purpose))

    def results(self, choice: Choice, texts: Sequence[str]) -> list[Message]:
        """The messages that answer `choice`: one text for each call, or one about its problem."""
        answer = native_results if "tool_calls" in choice.message else json_tools.written_results
        return answer(choice, texts)

    def tools_cost(self, tools: Sequence[ToolSpec]) -> int:
        """The prompt tokens that offering `tools` takes."""
        written = count_prompt(with_rule(json_tools.instructions(tools), [])) if tools else 0
        return max(written, count_prompt([], definitions(tools)) if self._may_have_tools() else 0)

    def _may_have_tools(self) -> bool:
        return self._limits.tools is not False and not was_refused(self._endpoint, "tools")

    def _send(
        self, messages: list[Message], options: dict[str, Any], purpose: str, max_output: int
    ) -> Generator[str, None, Request]:
        """Leaves out the options that the server refuses. Only refused tools are raised."""
        self._check_key()
        endpoint, wanted = self._endpoint, options | self._effort
        options = {
            key: part for key, part in wanted.items() if not was_refused(endpoint, key, part)
        }
        if "tools" not in options:
            messages = json_tools.as_text(messages)
        while True:
            try:
                request = yield from self._with_retries(messages, options, purpose, max_output)
                break
            except Refused as refused:
                if refused.part == "tools":
                    raise
                del options[refused.part]
        for dropped in wanted.keys() - options.keys():
            remember_refusal(endpoint, dropped, wanted[dropped])
        if request.finish_reason == "content_filter":
            raise ModelFailed("The provider's content filter stopped the reply.")
        return request

    def _with_retries(
        self, messages: list[Message], options: dict[str, Any], purpose: str, max_output: int
    ) -> Generator[str, None, Request]:
        prompt = count_prompt(messages, options.get("tools", ()))
        output = self._output_budget(prompt, max_output)
        warm()
        for attempt in count(1):
            request = Request(
                self._endpoint, self._settings, messages, options, purpose == "answer"
            )
            record = self._meter.admit(partial(ceiling_for, self._endpoint, prompt, output))
            started = time.monotonic()
            try:
                yield from request.send(window=self.window, max_output=output)
                break
            except Exception as error:
                failure = explain(error, self._endpoint, self._settings, began=request.began)
            finally:
                record(request.record(purpose, time.monotonic() - started))
            # Raised out here, it carries no library error that might quote a key.
            if part := part_named(failure.complaint, options):
                raise Refused(part)
            wait = None if request.began else wait_before_retry(failure, attempt)
            if wait is None:
                raise ModelFailed(failure.message)
            time.sleep(wait)
        return request

    def _check_key(self) -> None:
        endpoint = self._endpoint
        missing = endpoint.key == NO_KEY and not self._settings.llm_base_url
        if missing and endpoint.is_hosted:
            raise ModelFailed(key_message(endpoint))
        if not (endpoint.key.isascii() and endpoint.key.isprintable()):
            raise ModelFailed("The API key holds a character that no key has. Paste it again.")

    def _promised_output(self, max_output: int) -> int:
        return min(max_output, self._limits.output, self.window // 4)

    def _output_budget(self, prompt_tokens: int, max_output: int) -> int:
        room = self.window - prompt_tokens
        if room < _SHORTEST_REPLY_TOKENS:
            # Other servers count for themselves and say so; Ollama would drop part of the prompt.
            if self._endpoint.provider == "ollama":
                raise ModelFailed(too_long_message(self._endpoint))
            return self._promised_output(max_output)
        return min(max_output, self._limits.output, room)


def wait_before_retry(failure: Failure, attempt: int) -> float | None:
    if not failure.passing or attempt == ATTEMPTS:
        return None
    if failure.retry_after is None:
        return FIRST_WAIT_SECONDS * attempt * random.uniform(0.5, 1)
    return failure.retry_after if failure.retry_after <= LONGEST_WAIT_SECONDS else None


def _unusable(problem: WrongShape) -> UnusableReply:
    return UnusableReply(f"The model's reply could not be used: {problem}.")


def _choice_of(stream: Generator[str, None, Request], tools: Sequence[ToolSpec]) -> Choice:
    return _choice_in(drained(stream), tools)


def _choice_in(request: Request, tools: Sequence[ToolSpec]) -> Choice:
    text, cut_off = storable(request.reply.text), request.reply.cut_off
    native = native_choice(request.chunks, text, cut_off=cut_off)
    return native or json_tools.written_choice(text, tools, cut_off=cut_off)


def _reply_of(request: Request) -> Reply:
    reply = request.reply
    if not reply.text.strip():
        why = ": it reached its output limit while still reasoning" if reply.cut_off else ""
        raise ModelFailed(f"The model's reply was empty{why}. Try again.")
    return reply
