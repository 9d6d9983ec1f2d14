"""Hosted embedding models, named as PROVIDER/MODEL."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from core.config import USUAL_KEY_NAMES, Provider, Settings
from core.errors import BadSettings, BudgetSpent, ModelFailed
from core.llm.attempts import Attempts
from core.llm.failures import explain
from core.llm.limits import count_tokens
from core.llm.providers import NO_KEY, SERVICES, Endpoint
from core.llm.runtime import load_litellm
from core.llm.usage import Meter, ceiling_for
from core.types import ModelCall

_PROVIDERS: dict[str, Provider] = {
    "gemini": "google",
    "openai": "openai",
    "ollama": "ollama",
    "openai-compatible": "openai-compatible",
}


def embedding_provider(name: str) -> Provider | None:
    prefix, slash, _ = name.partition("/")
    return _PROVIDERS.get(prefix) if slash else None


def is_hosted_embedder(name: str) -> bool:
    return embedding_provider(name) is not None


def _endpoint(settings: Settings, name: str) -> Endpoint:
    """The embedder's own address and key, else the language model's if it is the same provider."""
    prefix, _, model = name.partition("/")
    provider = _PROVIDERS[prefix]
    url, secret = settings.embedding_base_url, settings.embedding_api_key
    key = secret.get_secret_value() if secret else None
    if provider == settings.llm_provider and not url:
        url, key = settings.llm_base_url, key or settings.llm_key
    elif not key and provider in USUAL_KEY_NAMES:
        usual = getattr(settings, USUAL_KEY_NAMES[provider].lower())
        key = usual.get_secret_value() if usual else None
    if not key and not url and provider in USUAL_KEY_NAMES:
        raise BadSettings(f"{name} needs EMBEDDING_API_KEY or {USUAL_KEY_NAMES[provider]}.")
    url = url or SERVICES[provider].base_url
    if not url:
        raise BadSettings(f"{name} needs EMBEDDING_BASE_URL.")
    return Endpoint(
        provider, model, url.removesuffix("/v1" * (provider == "ollama")), key or NO_KEY
    )


def embed(
    settings: Settings, name: str, texts: Sequence[str], as_query: bool, meter: Meter | None = None
) -> list[list[float]]:
    endpoint = _endpoint(settings, name)
    try:
        rows = _rows(settings, endpoint, texts, as_query, meter or Meter())
    except BudgetSpent:
        raise
    except ModelFailed as error:
        advice = str(error).replace("LLM_API", "EMBEDDING_API")
        advice = advice.replace("LLM_BASE", "EMBEDDING_BASE").replace("LLM_MODEL", "its name")
        raise ModelFailed(f"Embedding with {name} failed. {advice}") from None
    if len(rows) != len(texts):
        raise ModelFailed(f"{name} gave {len(rows)} vectors for {len(texts)} texts.")
    return [row["embedding"] for row in sorted(rows, key=lambda row: row["index"])]


def _rows(
    settings: Settings, endpoint: Endpoint, texts: Sequence[str], as_query: bool, meter: Meter
) -> Any:
    litellm, at_google = load_litellm(), endpoint.provider == "google"
    task = {"task_type": "RETRIEVAL_QUERY" if as_query else "RETRIEVAL_DOCUMENT"}
    tokens = sum(map(count_tokens, texts))
    attempts = Attempts(endpoint, settings, meter, len(texts) if at_google else 1)
    while True:
        record = attempts.admit(partial(ceiling_for, endpoint, tokens, 0))
        call = ModelCall(purpose="embedding", model=endpoint.model, failed=True)
        started = time.monotonic()
        try:
            with attempts.watched():
                response = litellm.embedding(
                    model=f"{endpoint.service.route.removesuffix('_chat')}/{endpoint.model}",
                    input=list(texts),
                    api_base=endpoint.base_url,
                    api_key=endpoint.key,
                    timeout=settings.llm_timeout,
                    max_retries=0,
                    **(task if at_google else {}),
                )
            call.failed = False
            call.input_tokens = getattr(response.usage, "prompt_tokens", 0) or tokens
            call.cost_usd = ceiling_for(endpoint, call.input_tokens, 0).cost_usd
            return response.data
        except Exception as error:
            failure = explain(error, endpoint, settings, began=False)
        finally:
            call.seconds = time.monotonic() - started
            record(call)
        attempts.failed(failure)
