"""The services that a profile may use. A key and a setting go only to the one they are for."""

import math
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import httpx
from pydantic import BaseModel, SecretStr, ValidationError

from core.config import Settings
from core.documents.document import clean
from core.errors import BadSettings, SearchFailed
from core.llm import Meter, Model
from core.llm.attempts import wait_before_retry
from core.llm.failures import Failure
from core.types import Hit

# Room for a model that reasons before it answers.
_OTHER_MODELS_OUTPUT = 2048

_SECONDS = 10
_LONGEST_PASSAGE = 4000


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


class _Match(BaseModel):
    file_id: str = ""
    chunk_content: str = ""
    score: float | None = None
    fields: dict[str, Any] | None = None


class _Found(BaseModel):
    matches: list[_Match] | None = None


@dataclass(frozen=True)
class XaiCollection:
    account: XaiAccount
    id: str

    def search(self, query: str, k: int) -> list[Hit]:
        body = {
            "query": query,
            "source": {"collection_ids": [self.id]},
            "retrieval_mode": {"type": "hybrid"},
            "limit": k,
        }
        attempt = 0
        while isinstance(outcome := _request(self.account, body), Failure):
            attempt += 1
            if (wait := wait_before_retry(outcome, attempt)) is None:
                raise SearchFailed(outcome.message)
            time.sleep(wait)
        matches = [match for match in outcome.matches or [] if clean(match.chunk_content).strip()]
        shares = as_shares([match.score or 0.0 for match in matches])
        hits = [
            Hit(
                text=clean(match.chunk_content).strip()[:_LONGEST_PASSAGE],
                name=clean(str((match.fields or {}).get("title") or match.file_id or "collection")),
                score=share,
                similarity=share,
            )
            for match, share in zip(matches, shares, strict=True)
        ]
        return sorted(hits, key=lambda hit: -hit.score)[:k]


def chosen_collection(settings: Settings) -> XaiCollection | None:
    """None when the local profile is to be searched."""
    account, wanted = xai_account(settings), settings.xai_profile_collection
    if account is None or wanted is None or settings.use_local_profile_data:
        return None
    return XaiCollection(account, wanted)


def as_shares(scores: list[float]) -> list[float]:
    """The scale is not documented. Scores outside 0 to 1 are brought into it, in their order."""
    scores = [score if math.isfinite(score) else 0.0 for score in scores]
    highest = max([1.0, *scores])
    return [max(score, 0.0) / highest for score in scores]


def _request(account: XaiAccount, body: dict[str, Any]) -> _Found | Failure:
    try:
        response = httpx.post(
            f"{account.base_url}/documents/search",
            json=body,
            headers={"Authorization": f"Bearer {account.key.get_secret_value()}"},
            timeout=_SECONDS,
        )
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        passing = isinstance(error, httpx.TransportError)
        return Failure(f"xAI Collections cannot be reached ({type(error).__name__}).", passing)
    status = response.status_code
    if status != 200:
        passing = status in (408, 429) or status >= 500
        advice = "" if passing else " Check XAI_API_KEY and XAI_PROFILE_COLLECTION."
        asked = response.headers.get("retry-after", "")
        wait = float(asked) if asked.isdecimal() else None
        return Failure(f"xAI Collections answered HTTP {status}.{advice}", passing, wait)
    try:
        return _Found.model_validate_json(response.content)
    except ValidationError:
        return Failure("xAI Collections sent a reply that is not a list of matches.")
