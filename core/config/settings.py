"""Every setting, with its default and its bounds."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from core.config.places import default_cache, default_home
from core.config.scrubbing import secrets_in, without_secrets
from core.config.values import (
    ANY_CASE,
    Contact,
    Effort,
    Folder,
    LogLevel,
    Names,
    Networks,
    Origins,
    OutputTokens,
    PostgresUrl,
    Provider,
    Url,
    Urls,
)
from core.errors import BadInput
from core.text.numbers import typed_number
from core.types import Tier
from core.types.usage import MOST_TOKENS, MOST_USD

USUAL_KEY_NAMES: dict[str, str] = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "google": "GEMINI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "xai": "XAI_API_KEY",
}


@dataclass(frozen=True)
class SearchProvider:
    """`fields` gives the label and help of each of its settings. The first one turns it on."""

    label: str
    fields: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Whether it takes domains as parameters. If not, they go into the query as `site:`.
    filters_domains: bool = False
    finds_images: bool = False

    @property
    def needs(self) -> str | None:
        return next(iter(self.fields), None)


# Each is the module of its name in `core/web`. Unless one is chosen, the first set up is used.
SEARCH_PROVIDERS = {
    "tavily": SearchProvider(
        "Tavily",
        {
            "TAVILY_API_KEY": ("Tavily key", "From tavily.com."),
            "TAVILY_BASE_URL": ("Tavily base URL", "Only for a proxy."),
        },
        filters_domains=True,
        finds_images=True,
    ),
    "searxng": SearchProvider(
        "SearXNG", {"SEARXNG_URL": ("SearXNG URL", "The server must allow the JSON format.")}
    ),
    "duckduckgo": SearchProvider("DuckDuckGo"),
}
SEARCH_NAMES = {name: provider.label for name, provider in SEARCH_PROVIDERS.items()}


def _search_choice(name: str) -> str:
    if name != "off" and name not in SEARCH_PROVIDERS:
        raise ValueError(f"must be {', '.join(SEARCH_PROVIDERS)} or off")
    return name


class Settings(BaseModel):
    """Each field is set by its name in capitals; `.env.example` explains them."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    sourcebook_home: Folder = Field(default_factory=default_home)
    sourcebook_cache: Folder = Field(default_factory=default_cache)
    database_url: PostgresUrl | None = None
    database_max_connections: int | None = Field(None, ge=2, le=1000)
    supabase_url: Url | None = None
    supabase_service_role_key: SecretStr | None = None
    supabase_bucket: str = "sourcebook"
    supabase_max_file_mb: float = Field(50, gt=0)

    access_password: SecretStr | None = None
    cookie_secret: SecretStr | None = None
    public_url: Url | None = None

    llm_provider: Annotated[Provider, ANY_CASE] | None = None
    llm_model: str | None = None
    llm_model_small: str | None = None
    llm_model_mid: str | None = None
    llm_model_strong: str | None = None
    llm_api_key: SecretStr | None = None
    llm_base_url: Url | None = None
    llm_temperature: float | None = Field(None, ge=0, le=2)
    llm_reasoning_effort: Annotated[Effort, ANY_CASE] | None = None
    llm_timeout: float = Field(120, gt=0)
    llm_deadline: float | None = Field(None, gt=0)
    llm_context_window: int | None = Field(None, ge=1024)
    local_model_urls: Urls = ("http://127.0.0.1:11434", "http://127.0.0.1:1234")
    anthropic_api_key: SecretStr | None = None
    openai_api_key: SecretStr | None = None
    gemini_api_key: SecretStr | None = None
    openrouter_api_key: SecretStr | None = None
    xai_api_key: SecretStr | None = None

    web_search: Annotated[str, ANY_CASE, AfterValidator(_search_choice)] | None = None
    tavily_api_key: SecretStr | None = None
    search_api_key: SecretStr | None = None
    tavily_base_url: Url | None = None
    searxng_url: Url | None = None
    search_timeout: float = Field(20, gt=0)
    fetch_allow_hosts: Names = ()
    fetch_contact: Contact | None = None

    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    embedding_api_key: SecretStr | None = None
    embedding_base_url: Url | None = None
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    rerank_when_busy: bool = False
    check_model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    check_multilingual_model: str = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
    check_strict: bool = False
    check_judge: Annotated[Literal["auto", "model", "local"], ANY_CASE] = "auto"
    check_second_opinion: bool = False
    reader_model: str = "deepset/tinyroberta-squad2"
    chunk_size: int = Field(1200, ge=200, le=20_000)
    chunk_overlap: int = Field(100, ge=0)

    answer_context_tokens: int = Field(20_000, ge=500, le=2_000_000)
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
    log_level: Annotated[LogLevel, ANY_CASE] = "info"
    log_format: Annotated[Literal["json", "text"], ANY_CASE] | None = None

    profile_enabled: bool = False
    profile_published: bool = False
    profile_allowed_origins: Origins = ()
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
    xai_max_output_tokens: OutputTokens = 400
    xai_reasoning_effort: Annotated[Effort, ANY_CASE] = "low"
    xai_temperature: float = Field(0.45, ge=0, le=2)
    abuse_max_requests: int = Field(12, ge=1)
    abuse_window_seconds: int = Field(300, ge=1, le=86_400)
    abuse_max_repeats: int = Field(3, ge=2)
    abuse_repeat_window: int = Field(5, ge=2)
    abuse_daily_per_address: int = Field(100, ge=0)
    abuse_daily_total: int = Field(1000, ge=0)
    abuse_blocklist: Names = ()
    abuse_off_topic: bool = True
    abuse_trusted_proxies: Networks = ()

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: object, info: ValidationInfo) -> object:
        """Numbers are read as on a page. Each field then checks its own bounds."""
        name = info.field_name or ""
        kinds = (kind := cls.model_fields[name].annotation, *get_args(kind))
        if not isinstance(value, str) or not (int in kinds or float in kinds):
            return value
        try:
            return typed_number(
                value, -(10**18), whole=int in kinds, dollars=name.endswith("_usd"), mark="."
            )
        except BadInput as error:
            raise ValueError(str(error)) from None

    @property
    def max_connections(self) -> int:
        """Two processes fit in the 15 that the pooler of Supabase's free plan allows."""
        return self.database_max_connections or (7 if self.database_url else 14)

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
    def search_provider(self) -> str:
        ready = (name for name, p in SEARCH_PROVIDERS.items() if p.needs and self.has(p.needs))
        return self.web_search or next(ready, "off")

    def has(self, name: str) -> bool:
        return bool(self.tavily_key if name == "TAVILY_API_KEY" else getattr(self, name.lower()))

    def model_for(self, tier: Tier) -> str | None:
        chosen: str | None = getattr(self, f"llm_model_{tier}")
        return chosen or self.llm_model

    def secrets(self) -> list[str]:
        """Every secret value, so that messages from libraries can be cleaned of them."""
        found = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        urls = [value for name, value in self if name.endswith("_url") and isinstance(value, str)]
        urls += [self.database_url.get_secret_value()] if self.database_url else []
        return found + [secret for url in urls for secret in secrets_in(url)]

    def scrub(self, text: str) -> str:
        """`text` without these secrets, and without whatever else looks like one."""
        return without_secrets(text, self.secrets())


SETTING_NAMES = tuple(name.upper() for name in Settings.model_fields)
