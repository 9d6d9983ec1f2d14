"""Where each provider is, and which models the settings name."""

from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx

from core.config import USUAL_KEY_NAMES, Provider, Settings
from core.errors import BadSettings
from core.types import Tier


@dataclass(frozen=True)
class Service:
    label: str
    route: str  # litellm's name for it
    base_url: str = ""
    default_model: str | None = None


SERVICES: dict[Provider, Service] = {
    "anthropic": Service(
        "Anthropic", "anthropic", "https://api.anthropic.com", "claude-sonnet-5-5"
    ),
    "openai": Service("OpenAI", "openai", "https://api.openai.com/v1", "gpt-5.4-mini"),
    "google": Service(
        "Google",
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        "gemini-flash-latest",
    ),
    "openrouter": Service(
        "OpenRouter", "openrouter", "https://openrouter.ai/api/v1", "openrouter/auto"
    ),
    "xai": Service("xAI", "xai", "https://api.x.ai/v1", "grok-4.3"),
    "ollama": Service("Ollama", "ollama_chat", "http://127.0.0.1:11434"),
    "openai-compatible": Service("The model server", "openai"),
}
# Given no key or address, litellm would take one from the environment, whoever it was meant for.
NO_KEY = "none"
_LOOK_SECONDS = 3
# LM Studio loads a model with this window unless it was told otherwise.
_LM_STUDIO_WINDOW = 4096


@dataclass(frozen=True)
class Endpoint:
    """One model at one address."""

    provider: Provider
    model: str
    base_url: str
    key: str = field(repr=False)

    @property
    def service(self) -> Service:
        return SERVICES[self.provider]

    @property
    def is_hosted(self) -> bool:
        return self.provider in USUAL_KEY_NAMES

    @property
    def litellm_model(self) -> str:
        return f"{self.service.route}/{self.model}"

    @property
    def host(self) -> str:
        """The address without any password, fit to show."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]


def configured_models(settings: Settings) -> list[str]:
    """The models to choose from, the default first."""
    tiers: tuple[Tier, ...] = ("mid", "small", "strong")
    names = [*(_model_for(settings, tier) for tier in tiers), settings.llm_model]
    return list(dict.fromkeys(filter(None, names))) if settings.llm_provider else []


def find_endpoint(settings: Settings, tier: Tier, name: str | None) -> Endpoint:
    provider = settings.llm_provider
    if provider is None:
        raise BadSettings("No language model is set up. Set LLM_PROVIDER.")
    model = name or _model_for(settings, tier)
    if not model:
        raise BadSettings(f"LLM_MODEL is needed with LLM_PROVIDER={provider}.")
    base_url = settings.llm_base_url or SERVICES[provider].base_url
    if not base_url:
        raise BadSettings(f"LLM_BASE_URL is needed with LLM_PROVIDER={provider}.")
    if provider in ("anthropic", "ollama"):
        # Their paths are added to the bare address, but people often give it with /v1.
        base_url = base_url.removesuffix("/v1")
    return Endpoint(provider, model, base_url, settings.llm_key or NO_KEY)


def _model_for(settings: Settings, tier: Tier) -> str | None:
    default = SERVICES[settings.llm_provider].default_model if settings.llm_provider else None
    return settings.model_for(tier) or settings.model_for("mid") or default


@dataclass(frozen=True)
class LocalModel:
    server: str
    provider: Provider
    base_url: str
    name: str
    window: int | None = None  # where the provider cannot look it up


def local_models(url: str) -> list[LocalModel] | None:
    """The chat models of the Ollama or LM Studio at `url`; None if neither answers there."""
    url = url.removesuffix("/v1")
    with httpx.Client(base_url=url, timeout=_LOOK_SECONDS, trust_env=False) as client:
        for listed in (_ollama_models, _lm_studio_models):
            with suppress(httpx.HTTPError, ValueError, KeyError, TypeError, AttributeError):
                return listed(client, url)
    return None


def _ollama_models(client: httpx.Client, url: str) -> list[LocalModel]:
    def chats(name: str) -> bool:
        can = client.post("/api/show", json={"model": name}).json().get("capabilities")
        return not can or "completion" in can

    # Ollama lists its cloud's models too, and what they are sent leaves the machine.
    here = [
        each for each in client.get("/api/tags").json()["models"] if not each.get("remote_host")
    ]
    return [LocalModel("Ollama", "ollama", url, str(m["name"])) for m in here if chats(m["name"])]


def _lm_studio_models(client: httpx.Client, url: str) -> list[LocalModel]:
    return [
        LocalModel(
            "LM Studio",
            "openai-compatible",
            f"{url}/v1",
            str(each["id"]),
            int(each.get("loaded_context_length") or _LM_STUDIO_WINDOW),
        )
        for each in client.get("/api/v0/models").json()["data"]
        if each["type"] in ("llm", "vlm")
    ]
