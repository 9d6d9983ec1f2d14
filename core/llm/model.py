"""The one model adapter: budgets, retries and a record of every call."""

import random
import time
from collections.abc import Callable, Generator
from functools import cached_property
from itertools import count

from core.config import Settings
from core.errors import ModelFailed
from core.llm.failures import Failure, explain, key_message, too_long_message
from core.llm.limits import Limits, count_tokens, find_limits
from core.llm.providers import NO_KEY, find_endpoint
from core.llm.request import Message, Reply, Request, count_prompt
from core.llm.runtime import warm
from core.llm.structured import Shape, WrongShape, asking_for, parse
from core.types import ModelCall, Tier

MAX_OUTPUT = 8192
ATTEMPTS = 3
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 30.0
# For the chat template around the messages.
_TEMPLATE_TOKENS = 128
_SHORTEST_REPLY_TOKENS = 64
_QUOTED_REPLY_CHARACTERS = 1000


class Model:
    """A configured model. `on_call` hears of every request, failed and abandoned ones too."""

    def __init__(
        self,
        settings: Settings,
        tier: Tier = "mid",
        name: str | None = None,
        on_call: Callable[[ModelCall], None] | None = None,
    ) -> None:
        self._settings = settings
        self._endpoint = find_endpoint(settings, tier, name)
        self._on_call = on_call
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

    def stream(
        self, messages: list[Message], *, purpose: str, max_output: int = MAX_OUTPUT
    ) -> Generator[str, None, Reply]:
        """Yield the reply as it is written. Closing the generator closes the connection."""
        self._check_key()
        output = self._output_budget(messages, max_output)
        warm()
        for attempt in count(1):
            request = Request(self._endpoint, self._settings, messages)
            started = time.monotonic()
            try:
                yield from request.send(window=self.window, max_output=output)
                break
            except Exception as error:
                failure = explain(error, self._endpoint, self._settings, began=bool(request.pieces))
            finally:
                if self._on_call:
                    self._on_call(request.record(purpose, time.monotonic() - started))
            # Raised out here, it carries no library error that might quote a key.
            wait = None if request.pieces else wait_before_retry(failure, attempt)
            if wait is None:
                raise ModelFailed(failure.message)
            time.sleep(wait)
        return _reply_of(request)

    def complete(
        self, messages: list[Message], *, purpose: str, max_output: int = MAX_OUTPUT
    ) -> Reply:
        stream = self.stream(messages, purpose=purpose, max_output=max_output)
        while True:
            try:
                next(stream)
            except StopIteration as end:
                reply: Reply = end.value
                return reply

    def structured(
        self,
        messages: list[Message],
        schema: type[Shape],
        *,
        purpose: str,
        max_output: int = MAX_OUTPUT,
    ) -> Shape:
        """A reply that fits `schema`. One that does not is sent back once, with the reason."""
        messages = asking_for(schema, messages)
        reply = self.complete(messages, purpose=purpose, max_output=max_output)
        try:
            return parse(reply, schema)
        except WrongShape as problem:
            correction = f"That reply cannot be used: {problem}. Reply with the JSON object alone."
        messages += [
            {"role": "assistant", "content": reply.text[:_QUOTED_REPLY_CHARACTERS]},
            {"role": "user", "content": correction},
        ]
        try:
            return parse(self.complete(messages, purpose=purpose, max_output=max_output), schema)
        except WrongShape as problem:
            raise ModelFailed(f"The model's reply could not be used: {problem}.") from None

    def _check_key(self) -> None:
        endpoint = self._endpoint
        missing = endpoint.key == NO_KEY and not self._settings.llm_base_url
        if missing and endpoint.is_hosted:
            raise ModelFailed(key_message(endpoint))
        if not (endpoint.key.isascii() and endpoint.key.isprintable()):
            raise ModelFailed("The API key holds a character that no key has. Paste it again.")

    def _promised_output(self, max_output: int) -> int:
        return min(max_output, self._limits.output, self.window // 4)

    def _output_budget(self, messages: list[Message], max_output: int) -> int:
        room = self.window - count_prompt(messages)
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


def _reply_of(request: Request) -> Reply:
    reply = Reply("".join(request.pieces), cut_off=request.finish_reason == "length")
    if request.finish_reason == "content_filter":
        raise ModelFailed("The provider's content filter stopped the reply.")
    if not reply.text.strip():
        why = ": it reached its output limit while still reasoning" if reply.cut_off else ""
        raise ModelFailed(f"The model's reply was empty{why}. Try again.")
    return reply
