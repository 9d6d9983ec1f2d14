"""The one model adapter: room for thinking, what a server refuses, and a record of every call."""

import json
import time
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from core.config import Settings
from core.errors import ModelFailed, UnusableReply
from core.llm import json_tools
from core.llm.attempts import Attempts
from core.llm.failures import Failure, Overdue, explain, key_message, too_long_message
from core.llm.limits import Limits, count_tokens, find_limits
from core.llm.providers import NO_KEY, Endpoint, find_endpoint
from core.llm.request import Call, Message, OnText, Reply, Request, count_prompt
from core.llm.runtime import warm
from core.llm.schemas import schema_option, strict_schema
from core.llm.structured import Shape, WrongShape, asking_for, parse, with_rule, without_reasoning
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
# Providers count thinking against the output limit. This much is added, by the effort asked for.
_THINKING_TOKENS = {"none": 0, "minimal": 2048, "low": 2048, "high": 16_384, "xhigh": 32_768}
_USUAL_THINKING_TOKENS = 8192
# For the chat template around the messages.
_TEMPLATE_TOKENS = 128
_SHORTEST_REPLY_TOKENS = 64
_QUOTED_REPLY_CHARACTERS = 1000
_MALFORMED = "That tool call could not be read. Make it again with valid arguments, or answer."
_NO_ROOM = "it reached its output limit while still reasoning"
_EMPTY = "That reply was empty. Call a tool, or answer."
# For the life of the process: each part of a request that a server turned down, with its value.
_refused: set[tuple[Endpoint, str, str]] = set()


class _ToolsRefused(Exception):
    pass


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
        self._given_effort, self._side_jobs = reasoning_effort, tier == "small"
        self.name = self._endpoint.model

    def for_side_jobs(self) -> "Model":
        """The same model, asked to think little, as the small tier always is."""
        brief = copy(self)
        brief._side_jobs = True
        return brief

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

    def most_output(self, max_output: int, *, second_try: bool = False) -> int:
        """The output limit of a request for such a reply: with thinking, and wider on a retry."""
        limit = max_output + self._thinking_tokens()
        more = max(limit, _USUAL_THINKING_TOKENS) if second_try else 0
        return min(limit + more, self._limits.output)

    def estimate(self, calls: int, input_tokens: int, output_tokens: int) -> Estimate:
        """What `calls` requests would cost, with these tokens among them."""
        return estimate_for(self._endpoint, calls, input_tokens, output_tokens)

    def complete(
        self,
        messages: list[Message],
        *,
        purpose: str,
        max_output: int = MAX_OUTPUT,
        on_text: OnText | None = None,
    ) -> Reply:
        """`on_text` hears the reply as it is written. If it raises, the connection is closed."""
        return _reply_of(self._send(Call(messages, purpose, max_output, on_text=on_text)))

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
        # Hosted models count for themselves, and Gemini refuses nested lists that are bounded.
        strict = strict_schema(schema, counts=not self._endpoint.is_hosted)
        options = schema_option(schema.__name__, strict) if strict and self._limits.schemas else {}
        call = Call(messages, purpose, max_output, options)
        reply = self._send(call).reply
        try:
            return parse(reply, schema)
        except WrongShape as problem:
            if reply.cut_off and not reply.text.strip():
                raise _unusable(WrongShape(_NO_ROOM)) from None
            if not second_try:
                raise _unusable(problem) from None
            correction = f"That reply cannot be used: {problem}. Reply with the JSON object alone."
        turns = [
            {
                "role": "assistant",
                "content": reply.text.strip()[:_QUOTED_REPLY_CHARACTERS] or NOTHING,
            },
            {"role": "user", "content": correction},
        ]
        reply = self._send(replace(call, messages=messages + turns)).reply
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
        second_try: bool = True,
        on_text: OnText | None = None,
        cache: bool = False,
    ) -> Choice:
        """The model's next move: calls of `tools`, a problem to send back, or its answer.

        With `on_text` the answer is heard as it is written, so only native tools are offered.
        `cache` says that a later call may begin with these messages.
        """
        call = Call(messages, purpose, max_output, {}, on_text, cache, second_try)
        request, refused = None, False
        if tools and self._may_have_tools():
            try:
                request = self._send(replace(call, options={"tools": definitions(tools)}))
            except _ToolsRefused:
                refused = True
        if on_text:
            choice = self._aloud(request, call, tools)
        else:
            choice = _choice_in(request or self._send(self._in_json(call, tools)), tools)
        # After earlier calls, it may have been they that the server minded.
        if refused and self._limits.tools is None and not any("tool_calls" in m for m in messages):
            _refused.add(self._part("tools"))
        return choice

    def _in_json(self, call: Call, tools: Sequence[ToolSpec]) -> Call:
        if not tools:
            return call
        call = replace(call, messages=with_rule(json_tools.instructions(tools), call.messages))
        # Hosted schema modes do not take a choice of objects.
        if self._endpoint.is_hosted:
            return call
        moves = schema_option("move", json_tools.reply_schema(tools), strict=False)
        return replace(call, options=moves)

    def _aloud(self, request: Request | None, call: Call, tools: Sequence[ToolSpec]) -> Choice:
        if request:
            choice, names = _choice_in(request, tools), {tool.name for tool in tools}
            # An answer may quote what looks like a call, such as an example from a manual.
            called = "tool_calls" in choice.message or any(c.name in names for c in choice.calls)
            if called or request.malformed:
                return choice
        reply = _reply_of(request if request and request.reply.text.strip() else self._send(call))
        message = {"role": "assistant", "content": reply.text}
        return Choice(text=reply.text, message=message, cut_off=reply.cut_off)

    def results(self, choice: Choice, texts: Sequence[str]) -> list[Message]:
        """The messages that answer `choice`: one text for each call, or else its problem."""
        if "tool_calls" in choice.message:
            return native_results(choice, texts)
        return json_tools.written_results(choice, texts or [choice.problem or NOTHING])

    def tools_cost(self, tools: Sequence[ToolSpec]) -> int:
        """The prompt tokens that offering `tools` takes."""
        written = count_prompt(with_rule(json_tools.instructions(tools), [])) if tools else 0
        return max(written, count_prompt([], definitions(tools)) if self._may_have_tools() else 0)

    def _may_have_tools(self) -> bool:
        return self._limits.tools is not False and self._part("tools") not in _refused

    def _part(self, name: str, value: Any = None) -> tuple[Endpoint, str, str]:
        return self._endpoint, name, json.dumps(value)

    def _effort(self) -> str | None:
        chosen, limits = self._settings.llm_reasoning_effort, self._limits
        if self._given_effort or chosen == "off" or not limits.can_think:
            return self._given_effort
        if not self._side_jobs or chosen in ("none", "minimal"):
            return chosen
        # Asking for a little would start a model that otherwise does not think at all.
        return limits.little_effort if limits.thinks or (chosen and limits.thinks is None) else None

    def _thinking_tokens(self) -> int:
        effort, thinks = self._effort(), self._limits.thinks
        if self._endpoint.provider == "xai":  # its limit is on the reply alone
            return 0
        if effort and self._part("reasoning_effort", effort) not in _refused:
            # Some models cannot stop thinking.
            least = _THINKING_TOKENS["low"] if thinks else 0
            return max(_THINKING_TOKENS.get(effort, _USUAL_THINKING_TOKENS), least)
        return (
            _USUAL_THINKING_TOKENS if thinks or (thinks is None and self._endpoint.is_hosted) else 0
        )

    def _send(self, call: Call) -> Request:
        """Leaves out the options that the server refuses. Only refused tools are raised."""
        self._check_key()
        warm()
        effort = self._effort()
        wanted: dict[str, Any] = call.options | ({"reasoning_effort": effort} if effort else {})
        options = {
            key: part for key, part in wanted.items() if self._part(key, part) not in _refused
        }
        messages = call.messages if "tools" in options else json_tools.as_text(call.messages)
        call = replace(call, messages=messages, options=options)
        prompt = count_prompt(messages, options.get("tools", ()))
        output = self._output_budget(prompt, call.max_output)
        wider = self._output_budget(prompt, call.max_output, second_try=call.may_grow)
        attempts = Attempts(self._endpoint, self._settings, self._meter)
        while True:
            request = Request(self._endpoint, self._settings, call)
            failure = self._try(request, attempts, prompt, output)
            if failure is None:
                if output >= wider or not self._thought_too_long(request, call):
                    break
                output = wider
            elif (part := failure.part_at_fault(options)) == "tools":
                raise _ToolsRefused
            elif part:
                del options[part]
            else:
                attempts.failed(failure)
        _refused.update(self._part(key, wanted[key]) for key in wanted.keys() - options.keys())
        if request.finish_reason == "content_filter":
            raise ModelFailed("The provider's content filter stopped the reply.")
        return request

    def _try(
        self, request: Request, attempts: Attempts, prompt: int, output: int
    ) -> Failure | None:
        """Returned and not raised, a failure carries no library error that might quote a key."""
        record = attempts.admit(partial(ceiling_for, self._endpoint, prompt, output))
        started, abandoned = time.monotonic(), True
        try:
            with attempts.watched():
                request.send(window=self.window, max_output=output)
        except Exception as error:
            if error is request.listeners_error:
                raise
            abandoned = isinstance(error, Overdue)
            return explain(error, self._endpoint, self._settings, began=request.began)
        finally:
            record(request.record(time.monotonic() - started, abandoned=abandoned))
        return None

    def _thought_too_long(self, request: Request, call: Call) -> bool:
        """Whether thinking took the reply's room. A reply that is just long is not asked again."""
        if not request.reply.cut_off or (call.on_text and request.pieces):
            return False
        reply = without_reasoning(request.written)
        thought = request.thought or reply != request.written or self._thinking_tokens() > 0
        return not reply.strip() or (thought and count_tokens(reply) < call.max_output)

    def _check_key(self) -> None:
        endpoint = self._endpoint
        missing = endpoint.key == NO_KEY and not self._settings.llm_base_url
        if missing and endpoint.is_hosted:
            raise ModelFailed(key_message(endpoint))
        if not (endpoint.key.isascii() and endpoint.key.isprintable()):
            raise ModelFailed("The API key holds a character that no key has. Paste it again.")

    def _promised_output(self, max_output: int) -> int:
        return min(self.most_output(max_output), self.window // 4)

    def _output_budget(
        self, prompt_tokens: int, max_output: int, *, second_try: bool = False
    ) -> int:
        room = self.window - prompt_tokens
        if room < _SHORTEST_REPLY_TOKENS:
            # Other servers count for themselves and say so; Ollama would drop part of the prompt.
            if self._endpoint.provider == "ollama":
                raise ModelFailed(too_long_message(self._endpoint))
            return self._promised_output(max_output)
        return min(self.most_output(max_output, second_try=second_try), room)


def _unusable(problem: WrongShape) -> UnusableReply:
    return UnusableReply(f"The model's reply could not be used: {problem}.")


def _choice_in(request: Request, tools: Sequence[ToolSpec]) -> Choice:
    text, cut_off = storable(request.reply.text), request.reply.cut_off
    if native := native_choice(request.chunks, text, cut_off=cut_off):
        return native
    choice = json_tools.written_choice(text, tools, cut_off=cut_off)
    if choice.calls or choice.problem:
        return choice
    if request.malformed:
        choice.text, choice.problem = "", _MALFORMED
    elif not choice.text:
        if cut_off:
            raise _empty(cut_off=True)
        choice.problem = _EMPTY
    return choice


def _reply_of(request: Request) -> Reply:
    if not request.reply.text.strip():
        raise _empty(cut_off=request.reply.cut_off)
    return request.reply


def _empty(*, cut_off: bool) -> ModelFailed:
    if cut_off:
        return ModelFailed(
            f"The model's reply was empty: {_NO_ROOM}. Try again, or lower LLM_REASONING_EFFORT."
        )
    return ModelFailed("The model's reply was empty. Try again.")
