"""What a model can read, write and do, and how many tokens a text takes."""

import math
import re
import string
from dataclasses import dataclass
from typing import Any

import httpx

from core.config import Settings
from core.llm.providers import Endpoint
from core.llm.runtime import load_litellm

UNKNOWN_HOSTED_WINDOW = 32_768
UNKNOWN_SERVER_WINDOW = 16_384
OLLAMA_DEFAULT_WINDOW = 4096
# Ollama sets memory aside for the whole window, and many models allow more than a laptop has.
OLLAMA_LARGEST_WINDOW = 16_384
_DISCOVERY_SECONDS = 10

_LETTERS = (string.ascii_letters + " ").encode()
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class Limits:
    window: int
    output: int
    tools: bool | None = None  # native tool calls; None if only trying will tell
    schemas: bool = True  # worth asking it to keep to a JSON Schema


def count_tokens(text: str) -> int:
    """An estimate that errs high: some tokenizers spend a token on every digit and sign."""
    data = text.encode(errors="replace")
    not_letters = len(data.translate(None, _LETTERS))
    not_ascii = len(data.translate(None, _ASCII))
    return math.ceil((len(data) - not_letters) / 3 + (not_letters - not_ascii) + not_ascii * 0.7)


def find_limits(endpoint: Endpoint, settings: Settings) -> Limits:
    if endpoint.provider == "ollama":
        shown = _ollama_details(endpoint, settings.llm_timeout)
        window = settings.llm_context_window or _ollama_window(shown)
        listed = shown.get("capabilities")
        return Limits(window, window, tools="tools" in listed if listed else None)
    known = _catalogue_entry(endpoint)
    unknown = UNKNOWN_HOSTED_WINDOW if endpoint.is_hosted else UNKNOWN_SERVER_WINDOW
    window = settings.llm_context_window or known.get("max_input_tokens") or unknown
    output = known.get("max_output_tokens") or window
    # What a model can do elsewhere says little about a server of one's own, or about a router.
    if not known or endpoint.provider in ("openai-compatible", "openrouter"):
        return Limits(window, output)
    # Without the native mode, litellm would imitate it for Anthropic with a forced tool call.
    mode = "native_structured_output" if endpoint.provider == "anthropic" else "response_schema"
    tools, schemas = (bool(known.get(f"supports_{name}")) for name in ("function_calling", mode))
    return Limits(window, output, tools, schemas)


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
