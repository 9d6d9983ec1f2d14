"""What calls cost, and who hears of them. An unknown price is None, never zero."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from core.llm.limits import openrouter_listing
from core.llm.providers import Endpoint
from core.llm.runtime import load_litellm
from core.types import Estimate, ModelCall, Usage

_HIGH_PRICE_A_TOKEN = 75e-6

Record = Callable[[ModelCall], None]


class Meter:
    """This one refuses nothing. `record` hears of every request, failed and abandoned ones too."""

    def __init__(self, record: Record = lambda _call: None) -> None:
        self._record = record

    def admit(self, _at_most: Callable[[], Estimate], /) -> Record:
        """Raises if the request may not be sent. Otherwise the result must be called, once."""
        return self._record


@dataclass(frozen=True)
class Onlooker:
    """Whoever waits for the models that are called or loaded in a context, such as a job.

    `check` raises once they are no longer wanted. `tell` hears of each wait, and may raise too.
    """

    check: Callable[[], object] = lambda: None
    tell: Callable[[str], object] = lambda _status: None

    @staticmethod
    def current() -> "Onlooker":
        return _onlooker.get()

    @contextmanager
    def present(self) -> Iterator[None]:
        token = _onlooker.set(self)
        try:
            yield
        finally:
            _onlooker.reset(token)


NOBODY = Onlooker()
_onlooker: ContextVar[Onlooker] = ContextVar("onlooker", default=NOBODY)


def total_usage(calls: Iterable[ModelCall]) -> Usage:
    """The sum of `calls`. Its cost is unknown if that of any call which used tokens is."""
    made = list(calls)
    return Usage(calls=len(made), **_sums(made))


def total_estimate(estimates: Iterable[Estimate]) -> Estimate:
    parts = list(estimates)
    return Estimate(calls=sum(part.calls for part in parts), **_sums(parts))


def _sums(parts: Sequence[ModelCall | Estimate]) -> dict[str, Any]:
    costs = [part.cost_usd for part in parts if part.input_tokens or part.output_tokens]
    known = [cost for cost in costs if cost is not None]
    return {
        "input_tokens": sum(part.input_tokens for part in parts),
        "output_tokens": sum(part.output_tokens for part in parts),
        "cost_usd": sum(known) if known and known == costs else None,
    }


def estimate_for(endpoint: Endpoint, calls: int, input_tokens: int, output_tokens: int) -> Estimate:
    estimate = Estimate(calls=calls, input_tokens=input_tokens, output_tokens=output_tokens)
    if endpoint.is_hosted and calls:
        # Long prompts cost more a token, so it is the average call that is priced.
        average = load_litellm().Usage(
            prompt_tokens=math.ceil(input_tokens / calls),
            completion_tokens=math.ceil(output_tokens / calls),
        )
        price = cost_of(endpoint, average)
        estimate.cost_usd = price and price * calls
    return estimate


def ceiling_for(endpoint: Endpoint, input_tokens: int, output_tokens: int) -> Estimate:
    """The most that one call may come to."""
    estimate = estimate_for(endpoint, 1, input_tokens, output_tokens)
    if estimate.cost_usd is None and endpoint.provider == "openrouter":
        # Its routers name their price only with the reply.
        estimate.cost_usd = (input_tokens + output_tokens) * _HIGH_PRICE_A_TOKEN
    return estimate


def cost_of(endpoint: Endpoint, usage: Any) -> float | None:
    """The price of litellm's `usage`: as OpenRouter billed or lists it, else from the catalogue."""
    if endpoint.provider == "openrouter":
        if getattr(usage, "cost", None) is not None:
            return float(usage.cost)
        listing = openrouter_listing(endpoint)
        if listing is None or listing.is_router:
            return None
        read, written = listing.pricing.prompt, listing.pricing.completion
        return float(read * usage.prompt_tokens + written * usage.completion_tokens)
    litellm = load_litellm()
    listed = {endpoint.litellm_model, endpoint.model} & litellm.model_cost.keys()
    # A server of one's own may borrow a hosted model's name, but not its price.
    if not (endpoint.is_hosted and listed):
        return None
    try:
        costs = litellm.cost_per_token(
            model=endpoint.litellm_model,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            usage_object=usage,
        )
    except Exception:  # litellm raises a bare Exception for a model that it cannot price
        return None
    return float(sum(costs)) or None
