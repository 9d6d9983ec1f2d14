"""What calls cost. An unknown price is None, never zero."""

from collections.abc import Iterable
from typing import Any

from core.llm.providers import Endpoint
from core.llm.runtime import load_litellm
from core.types import ModelCall, Usage


def total_usage(calls: Iterable[ModelCall]) -> Usage:
    """The sum of `calls`. Its cost is unknown if that of any call which used tokens is."""
    made = list(calls)
    costs = [call.cost_usd for call in made if call.input_tokens or call.output_tokens]
    known = [cost for cost in costs if cost is not None]
    return Usage(
        calls=len(made),
        input_tokens=sum(call.input_tokens for call in made),
        output_tokens=sum(call.output_tokens for call in made),
        cost_usd=sum(known) if known and known == costs else None,
    )


def cost_of(endpoint: Endpoint, usage: Any) -> float | None:
    """The price of litellm's `usage`: as OpenRouter billed it, else from the catalogue."""
    if endpoint.provider == "openrouter" and getattr(usage, "cost", None) is not None:
        return float(usage.cost)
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
