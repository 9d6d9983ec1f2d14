"""All settings. The environment wins over `.env`, which wins over what the Settings page saved."""

import base64
import ipaddress
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

import platformdirs
from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
)

from core.errors import BadSettings
from core.types import Tier
from core.types.usage import MOST_TOKENS, MOST_USD

# The folder that holds `core/`, `pages/` and `migrations/`, in a checkout and in a wheel.
ROOT = Path(__file__).resolve().parent.parent

Provider = Literal[
    "anthropic", "openai", "google", "openrouter", "xai", "ollama", "openai-compatible"
]
WebSearch = Literal["tavily", "searxng", "duckduckgo", "off"]
LogLevel = Literal["debug", "info", "warning", "error", "critical"]
Effort = Literal["off", "none", "minimal", "low", "medium", "high", "xhigh"]

USUAL_KEY_NAMES: dict[str, str] = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "google": "GEMINI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "xai": "XAI_API_KEY",
}
# Postgres will not run as root, and its unprivileged user cannot reach root's own folders.
ROOT_HOME = Path("/var/lib/sourcebook")
_ORIGIN = re.compile(r"https?://(?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?")
_KEY_LIKE = re.compile(r"\b(?:sk-|xai-|AIza)[\w*.-]{6,}|(?<=://)[^/\s]+(?=@)")
HIDDEN_LOGIN = "***@"
_URL_LOGIN = re.compile(r"://([^/:]*)(?::([^/]*))?@")
_URL_SECRET = re.compile(r"[?&][\w-]*(?:password|key|token|secret)=([^&#]+)", re.IGNORECASE)


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _default_home() -> Path:
    return ROOT_HOME if is_root() else platformdirs.user_data_path("sourcebook", appauthor=False)


def _default_cache() -> Path:
    if is_root():
        return ROOT_HOME / "cache"
    return platformdirs.user_cache_path("sourcebook", appauthor=False)


def _http_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a URL that starts with http:// or https://")
    return value.rstrip("/")


def _secrets_in(url: str) -> list[str]:
    """As written, decoded, and as the header that a client makes of them."""
    found = _URL_SECRET.findall(url)
    if login := _URL_LOGIN.search(url):
        name, password = login.groups("")
        header = base64.b64encode(unquote(f"{name}:{password}").encode(errors="replace")).decode()
        # A web service may take its key as the name alone.
        found += [header, password or (name if url.startswith("http") else "")]
    return [*found, *map(unquote, found)]


def without_login(url: str) -> str:
    """An address as a page may show it."""
    return _URL_LOGIN.sub(f"://{HIDDEN_LOGIN}", url, count=1)


def _postgres_url(value: SecretStr) -> SecretStr:
    if not value.get_secret_value().startswith(("postgres://", "postgresql://")):
        raise ValueError("must be a URL that starts with postgresql://")
    return value


def _comma_list(value: object) -> object:
    if isinstance(value, str):
        return tuple(item.strip() for item in value.split(",") if item.strip())
    return value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _origins(values: tuple[str, ...]) -> tuple[str, ...]:
    """Written as browsers write them, and safe to put in a header."""
    origins = []
    for value in values:
        origin = value.lower().rstrip("/")
        if origin != "*" and not _ORIGIN.fullmatch(origin):
            raise ValueError("must be * or origins such as https://me.example.org, with no path")
        origins.append(origin.removesuffix(":443" if origin.startswith("https:") else ":80"))
    return tuple(origins)


def _networks(values: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return tuple(str(ipaddress.ip_network(value, strict=False)) for value in values)
    except ValueError:
        raise ValueError("must be addresses or networks, such as 127.0.0.1 or 10.0.0.0/8") from None


def _clamped_output(tokens: int) -> int:
    return min(max(tokens, 128), 2048)


Url = Annotated[str, AfterValidator(_http_url)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Names = Annotated[tuple[str, ...], BeforeValidator(_comma_list)]


class Settings(BaseModel):
    """Each field is set by its name in capitals; `.env.example` explains them."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    sourcebook_home: Folder = Field(default_factory=_default_home)
    sourcebook_cache: Folder = Field(default_factory=_default_cache)
    database_url: Annotated[SecretStr, AfterValidator(_postgres_url)] | None = None
    supabase_url: Url | None = None
    supabase_service_role_key: SecretStr | None = None
    supabase_bucket: str = "sourcebook"
    supabase_max_file_mb: float = Field(50, gt=0)

    access_password: SecretStr | None = None
    cookie_secret: SecretStr | None = None
    public_url: Url | None = None

    llm_provider: Annotated[Provider, BeforeValidator(_lower)] | None = None
    llm_model: str | None = None
    llm_model_small: str | None = None
    llm_model_mid: str | None = None
    llm_model_strong: str | None = None
    llm_api_key: SecretStr | None = None
    llm_base_url: Url | None = None
    llm_temperature: float | None = Field(None, ge=0, le=2)
    llm_timeout: float = Field(120, gt=0)
    llm_context_window: int | None = Field(None, ge=1024)
    anthropic_api_key: SecretStr | None = None
    openai_api_key: SecretStr | None = None
    gemini_api_key: SecretStr | None = None
    openrouter_api_key: SecretStr | None = None
    xai_api_key: SecretStr | None = None

    web_search: Annotated[WebSearch, BeforeValidator(_lower)] | None = None
    tavily_api_key: SecretStr | None = None
    search_api_key: SecretStr | None = None
    tavily_base_url: Url | None = None
    searxng_url: Url | None = None
    search_timeout: float = Field(20, gt=0)
    fetch_allow_hosts: Names = ()

    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    embedding_api_key: SecretStr | None = None
    embedding_base_url: Url | None = None
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    rerank_when_busy: bool = False
    check_model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    check_strict: bool = False
    check_second_opinion: bool = False
    reader_model: str = "deepset/tinyroberta-squad2"
    chunk_size: int = Field(1200, ge=200, le=20_000)
    chunk_overlap: int = Field(100, ge=0)

    research_max_steps: int = Field(30, ge=1, le=500)
    research_max_seconds: float = Field(600, gt=0)
    research_max_usd: float = Field(1, gt=0)
    research_max_tokens: int = Field(400_000, ge=1000)
    worker_jobs: int = Field(4, ge=1, le=100)

    budget_user_usd: float | None = Field(None, ge=0, le=MOST_USD)
    budget_user_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)
    budget_total_usd: float | None = Field(None, ge=0, le=MOST_USD)
    budget_total_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)
    api_requests_per_minute: int = Field(10_000, ge=0, le=10**9)
    public_requests_per_minute: int = Field(600, ge=0, le=10**9)
    log_level: Annotated[LogLevel, BeforeValidator(_lower)] = "info"
    log_format: Annotated[Literal["json", "text"], BeforeValidator(_lower)] | None = None

    profile_enabled: bool = False
    profile_published: bool = False
    profile_allowed_origins: Annotated[Names, AfterValidator(_origins)] = ()
    profile_question_threshold: float = Field(0.87, ge=0, le=1)
    profile_keyword_threshold: float = Field(0.8, ge=0, le=1)
    profile_retrieval_threshold: float = Field(0.62, ge=0, le=1)
    profile_requests_per_minute: int = Field(120, ge=1)
    profile_model_seconds: float = Field(60, gt=0)
    ollama_base_url: Url | None = None
    ollama_model: str = "llama3.2"
    enable_xai_reactor: bool = False
    use_local_profile_data: bool = False
    xai_base_url: Url = "https://api.x.ai/v1"
    xai_profile_collection: str | None = None
    xai_model: str | None = None
    xai_max_output_tokens: Annotated[int, AfterValidator(_clamped_output)] = 400
    xai_reasoning_effort: Annotated[Effort, BeforeValidator(_lower)] = "low"
    xai_temperature: float = Field(0.45, ge=0, le=2)
    abuse_max_requests: int = Field(12, ge=1)
    abuse_window_seconds: int = Field(300, ge=1, le=86_400)
    abuse_max_repeats: int = Field(3, ge=2)
    abuse_repeat_window: int = Field(5, ge=2)
    abuse_daily_per_address: int = Field(100, ge=0)
    abuse_daily_total: int = Field(1000, ge=0)
    abuse_blocklist: Names = ()
    abuse_off_topic: bool = True
    abuse_trusted_proxies: Annotated[Names, AfterValidator(_networks)] = ()

    @property
    def llm_key(self) -> str | None:
        """`LLM_API_KEY`, else the chosen provider's usual variable."""
        key = self.llm_api_key
        if key is None and self.llm_provider in USUAL_KEY_NAMES:
            key = getattr(self, USUAL_KEY_NAMES[self.llm_provider].lower())
        return key.get_secret_value() if key else None

    @property
    def tavily_key(self) -> str | None:
        key = self.tavily_api_key or self.search_api_key
        return key.get_secret_value() if key else None

    @property
    def search_provider(self) -> WebSearch:
        if self.web_search:
            return self.web_search
        return "tavily" if self.tavily_key else "searxng" if self.searxng_url else "off"

    def model_for(self, tier: Tier) -> str | None:
        chosen: str | None = getattr(self, f"llm_model_{tier}")
        return chosen or self.llm_model

    def secrets(self) -> list[str]:
        """Every secret value, so that messages from libraries can be cleaned of them."""
        found = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        urls = [value for name, value in self if name.endswith("_url") and isinstance(value, str)]
        urls += [self.database_url.get_secret_value()] if self.database_url else []
        return found + [secret for url in urls for secret in _secrets_in(url)]

    def scrub(self, text: str) -> str:
        """`text` without these secrets, and without whatever else looks like one."""
        for secret in sorted(filter(None, self.secrets()), key=len, reverse=True):
            text = text.replace(secret, "***")
        return _KEY_LIKE.sub("***", text)


SETTING_NAMES = tuple(name.upper() for name in Settings.model_fields)


def read_environment() -> dict[str, str]:
    """The settings given by `.env` in the working folder and by the environment."""
    try:
        from_file = dotenv_values(Path.cwd() / ".env", encoding="utf-8-sig", interpolate=False)
    except (OSError, UnicodeDecodeError) as error:
        raise BadSettings(f".env cannot be read as UTF-8 text: {error}") from None
    return {
        name: value.strip()
        for layer in (from_file, os.environ)
        for name in SETTING_NAMES
        if (value := layer.get(name)) and value.strip()
    }


def parse_settings(values: Mapping[str, str], *, complete: bool = True) -> Settings:
    """Validate `values`, naming every wrong one in a single error.

    With `complete` off, values that saved settings may yet supply are not asked for.
    """
    fields = {name.lower(): value for name, value in values.items()}
    problems = []
    try:
        settings = Settings.model_validate(fields)
    except ValidationError as invalid:
        for error in invalid.errors():
            name = str(error["loc"][0])
            problems.append(f"{name.upper()}: {error['msg'].removeprefix('Value error, ')}")
            fields.pop(name, None)
        settings = Settings.model_validate(fields)
    problems += _conflicts(settings) + (_missing(settings) if complete else [])
    if problems:
        raise BadSettings("Wrong settings:\n" + "\n".join(f"- {line}" for line in problems))
    return settings


def _conflicts(settings: Settings) -> list[str]:
    problems = []
    if settings.chunk_overlap * 2 > settings.chunk_size:
        problems.append("CHUNK_OVERLAP: must be at most half of CHUNK_SIZE")
    if settings.supabase_url and not settings.supabase_service_role_key:
        problems.append("SUPABASE_SERVICE_ROLE_KEY: is needed with SUPABASE_URL")
    return problems


def _missing(settings: Settings) -> list[str]:
    problems = []
    if settings.llm_provider == "openai-compatible" and not settings.llm_base_url:
        problems.append("LLM_BASE_URL: is needed with LLM_PROVIDER=openai-compatible")
    if settings.llm_provider in ("ollama", "openai-compatible") and not settings.model_for("mid"):
        problems.append(f"LLM_MODEL: is needed with LLM_PROVIDER={settings.llm_provider}")
    if settings.web_search == "tavily" and not settings.tavily_key:
        problems.append("TAVILY_API_KEY: is needed with WEB_SEARCH=tavily")
    if settings.web_search == "searxng" and not settings.searxng_url:
        problems.append("SEARXNG_URL: is needed with WEB_SEARCH=searxng")
    return problems
