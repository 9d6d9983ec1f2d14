"""What a model can read, write and do, and how many tokens a text takes."""

import math
import re
import string
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from core.config import Settings
from core.llm.providers import Endpoint
from core.llm.runtime import load_litellm

UNKNOWN_HOSTED_WINDOW = 32_768
UNKNOWN_SERVER_WINDOW = 16_384
OLLAMA_DEFAULT_WINDOW = 4096
# Ollama sets memory aside for the whole window, and many models allow more than a laptop has.
OLLAMA_LARGEST_WINDOW = 16_384
# A router lists the largest window among its models, and may choose any of them.
ROUTER_WINDOW = 128_000
_DISCOVERY_SECONDS = 10
_LISTING_SECONDS, _FAILED_LISTING_SECONDS = 3600, 60

_LETTERS = (string.ascii_letters + " ").encode()
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class Limits:
    window: int
    output: int
    tools: bool | None = None  # native tool calls; None if only trying will tell
    schemas: bool = True  # worth asking it to keep to a JSON Schema
    can_think: bool = True
    thinks: bool | None = None  # without being asked to; None if unknown
    little_effort: str = "low"


class _Prices(BaseModel):
    prompt: float = -1
    completion: float = -1


class _Host(BaseModel):
    context_length: int | None = None
    max_completion_tokens: int | None = None


class Listing(BaseModel):
    """A model in OpenRouter's list. Prices are dollars a token."""

    id: str
    context_length: int
    pricing: _Prices = _Prices()
    top_provider: _Host = _Host()
    supported_parameters: list[str] = []
    reasoning: dict[str, Any] | None = None

    @property
    def is_router(self) -> bool:
        return self.pricing.prompt < 0


_listings: dict[str, tuple[float, dict[str, Listing]]] = {}
_listing = threading.Lock()


def count_tokens(text: str) -> int:
    """An estimate that errs high: some tokenizers spend a token on every digit and sign."""
    data = text.encode(errors="replace")
    not_letters = len(data.translate(None, _LETTERS))
    not_ascii = len(data.translate(None, _ASCII))
    return math.ceil((len(data) - not_letters) / 3 + (not_letters - not_ascii) + not_ascii * 0.7)


def find_limits(endpoint: Endpoint, settings: Settings) -> Limits:
    if endpoint.provider == "ollama":
        return _ollama_limits(endpoint, settings)
    if endpoint.provider == "openrouter" and (listing := openrouter_listing(endpoint)):
        return _listed_limits(listing, settings)
    known = _catalogue_entry(endpoint)
    unknown = UNKNOWN_HOSTED_WINDOW if endpoint.is_hosted else UNKNOWN_SERVER_WINDOW
    window = settings.llm_context_window or known.get("max_input_tokens") or unknown
    output = known.get("max_output_tokens") or window
    # What a model can do elsewhere says little about a server of one's own, or about a router.
    if not known or endpoint.provider in ("openai-compatible", "openrouter"):
        return Limits(window, output)
    # Without the native mode, litellm would imitate it for Anthropic with a forced tool call.
    mode = "native_structured_output" if endpoint.provider == "anthropic" else "response_schema"
    tools, schemas, can_think = (
        bool(known.get(f"supports_{name}")) for name in ("function_calling", mode, "reasoning")
    )
    return Limits(window, output, tools, schemas, can_think, can_think and _thinks(endpoint, known))


def _thinks(endpoint: Endpoint, known: dict[str, Any]) -> bool:
    if endpoint.provider == "anthropic":
        return bool(known.get("thinking_always_on") or known.get("thinking_on_by_default"))
    return known.get("default_reasoning_effort") != "none" and "flash-lite" not in endpoint.model


def _listed_limits(listing: Listing, settings: Settings) -> Limits:
    host, takes, reasoning = listing.top_provider, listing.supported_parameters, listing.reasoning
    listed = ROUTER_WINDOW if listing.is_router else host.context_length or listing.context_length
    window = settings.llm_context_window or min(listed, listing.context_length)
    unasked = reasoning and bool(reasoning.get("mandatory") or reasoning.get("default_enabled"))
    return Limits(
        window,
        host.max_completion_tokens or window,
        tools="tools" in takes,
        schemas="structured_outputs" in takes,
        can_think="reasoning" in takes,
        thinks=bool(unasked) if reasoning or "reasoning" not in takes else None,
    )


def openrouter_listing(endpoint: Endpoint) -> Listing | None:
    with _listing:
        until, listed = _listings.get(endpoint.base_url, (0.0, {}))
        if time.monotonic() > until:
            found = _openrouter_models(endpoint)
            until = time.monotonic() + (_LISTING_SECONDS if found else _FAILED_LISTING_SECONDS)
            _listings[endpoint.base_url] = (until, listed := found or listed)
    # An ending such as :nitro only chooses among a model's hosts.
    return listed.get(endpoint.model) or listed.get(endpoint.model.partition(":")[0])


def _openrouter_models(endpoint: Endpoint) -> dict[str, Listing]:
    listings = []
    # The list is public, so no key goes with it.
    with suppress(httpx.HTTPError, ValueError, KeyError, TypeError):
        reply = httpx.get(f"{endpoint.base_url}/models", timeout=_DISCOVERY_SECONDS)
        for entry in reply.json()["data"]:
            with suppress(ValidationError):
                listings.append(Listing.model_validate(entry))
    return {listing.id: listing for listing in listings}


def _ollama_limits(endpoint: Endpoint, settings: Settings) -> Limits:
    shown = _ollama_details(endpoint, settings.llm_timeout)
    window = settings.llm_context_window or _ollama_window(shown)
    if not (can := shown.get("capabilities")):
        return Limits(window, window)
    # Only gpt-oss thinks by degrees; the others do or do not.
    little = "low" if endpoint.model.startswith("gpt-oss") else "none"
    thinks = "thinking" in can
    return Limits(window, window, "tools" in can, True, thinks, thinks, little)


def _catalogue_entry(endpoint: Endpoint) -> dict[str, Any]:
    catalogue = load_litellm().model_cost
    names = [endpoint.litellm_model, endpoint.model]
    if endpoint.provider == "openrouter":
        names.append(endpoint.model.rpartition("/")[2])
    return next((catalogue[name] for name in names if name in catalogue), {})


def _ollama_details(endpoint: Endpoint, timeout: float) -> dict[str, Any]:
    try:
        shown = httpx.post(
            f"{endpoint.base_url}/api/show",
            json={"model": endpoint.model},
            headers={"Authorization": f"Bearer {endpoint.key}"},
            timeout=min(timeout, _DISCOVERY_SECONDS),
        ).json()
    except (httpx.HTTPError, ValueError):
        # If the server or the model is missing, the call that follows says so.
        return {}
    return shown if isinstance(shown, dict) else {}


def _ollama_window(shown: dict[str, Any]) -> int:
    try:
        info = shown["model_info"]
        trained = int(info[f"{info['general.architecture']}.context_length"])
        chosen = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters", ""), re.MULTILINE)
    except (ValueError, KeyError, TypeError):
        return OLLAMA_DEFAULT_WINDOW
    return min(trained, int(chosen[1]) if chosen else OLLAMA_LARGEST_WINDOW)
