"""Which model each path uses. A key and a setting go only to the service that they are for."""

from typing import NamedTuple

from pydantic import SecretStr

from core.config import Settings
from core.errors import BadSettings
from core.llm import Meter, Model

# Room for a model that reasons before it answers.
_OTHER_MODELS_OUTPUT = 2048


class Driver(NamedTuple):
    model: Model
    max_output: int


class XaiAccount(NamedTuple):
    base_url: str
    key: SecretStr


def xai_account(settings: Settings) -> XaiAccount | None:
    """With LLM_PROVIDER=xai, the LLM_ settings serve for what the XAI_ ones leave out."""
    is_provider = settings.llm_provider == "xai"
    key = settings.xai_api_key
    if is_provider and settings.llm_base_url and "xai_base_url" not in settings.model_fields_set:
        return XaiAccount(settings.llm_base_url, settings.llm_api_key or key or SecretStr(""))
    key = key or (settings.llm_api_key if is_provider and not settings.llm_base_url else None)
    return XaiAccount(settings.xai_base_url, key) if key else None


def agent_driver(settings: Settings, meter: Meter | None = None) -> Driver:
    """xAI, unless another provider is set up and no XAI_MODEL asks for xAI all the same."""
    account, provider = xai_account(settings), settings.llm_provider
    if account and (provider in (None, "xai") or settings.xai_model):
        name = settings.xai_model or (settings.model_for("mid") if provider == "xai" else None)
        own = _elsewhere(
            settings,
            llm_provider="xai",
            llm_model=name,
            llm_api_key=account.key,
            llm_base_url=account.base_url,
            llm_temperature=settings.xai_temperature,
        )
        effort = None if settings.xai_reasoning_effort == "off" else settings.xai_reasoning_effort
        model = Model(own, meter=meter, reasoning_effort=effort)
        return Driver(model, settings.xai_max_output_tokens)
    if provider is None:
        raise BadSettings("The agent has no model. Set XAI_API_KEY or LLM_PROVIDER.")
    seconds = settings.profile_model_seconds
    in_time = {"llm_timeout": min(settings.llm_timeout, seconds), "llm_deadline": seconds}
    model = Model(settings.model_copy(update=in_time), meter=meter)
    return Driver(model, _OTHER_MODELS_OUTPUT)


def ollama_model(settings: Settings, meter: Meter | None = None) -> Model:
    own = _elsewhere(
        settings,
        llm_provider="ollama",
        llm_model=settings.ollama_model,
        llm_base_url=settings.ollama_base_url,
        llm_temperature=0,
    )
    return Model(own, meter=meter)


def _elsewhere(settings: Settings, **endpoint: object) -> Settings:
    cleared = {name: None for name in Settings.model_fields if name.startswith("llm_")}
    in_time = dict.fromkeys(("llm_timeout", "llm_deadline"), settings.profile_model_seconds)
    return settings.model_copy(update=cleared | in_time | endpoint)
