"""The settings that the Settings page may save, and the rules for changing them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from core.config import (
    HIDDEN_LOGIN,
    SEARCH_PROVIDERS,
    USUAL_KEY_NAMES,
    Provider,
    Settings,
    parse_settings,
    without_login,
)
from core.errors import BadInput, BadSettings
from core.llm.embeddings import embedding_provider

LONGEST_VALUE = 4000


@dataclass(frozen=True)
class SettingField:
    """`group` is "model", "search", "check" or "profile". A secret's `value` is always empty."""

    name: str
    label: str
    help: str
    group: str
    secret: bool = False
    switch: bool = False
    choices: tuple[str, ...] = ()
    value: str = ""
    is_set: bool = False
    from_environment: bool = False

    @property
    def is_for_one_provider(self) -> bool:
        return "LLM_PROVIDER" in BELONGS_TO.get(self.name, ())


FIELDS = (
    SettingField(
        "LLM_PROVIDER",
        "Provider",
        "With none, answers are quotations from the sources.",
        "model",
        choices=get_args(Provider),
    ),
    SettingField(
        "LLM_MODEL", "Model", "Any id that the provider knows. Hosted ones have a default.", "model"
    ),
    SettingField("LLM_API_KEY", "API key", "Local servers need none.", "model", secret=True),
    SettingField(
        "LLM_BASE_URL",
        "Base URL",
        "Needed for openai-compatible, such as http://localhost:1234/v1.",
        "model",
    ),
    SettingField("LLM_MODEL_SMALL", "Small model", "Optional. Rewrites follow-ups.", "model"),
    SettingField("LLM_MODEL_MID", "Mid model", "Optional. Writes answers.", "model"),
    SettingField("LLM_MODEL_STRONG", "Strong model", "Optional. Offered when you ask.", "model"),
    SettingField(
        "LLM_CONTEXT_WINDOW",
        "Context window",
        "Optional. In tokens, for a server that was started with a size of its own.",
        "model",
    ),
    SettingField(
        "WEB_SEARCH",
        "Search provider",
        "DuckDuckGo needs no key. Unset: the first one configured below, else off.",
        "search",
        choices=(*SEARCH_PROVIDERS, "off"),
    ),
    *(
        SettingField(name, label, words, "search", secret=name.endswith("_KEY"))
        for provider in SEARCH_PROVIDERS.values()
        for name, (label, words) in provider.fields.items()
    ),
    SettingField(
        "CHECK_STRICT",
        "Strict mode",
        "Withholds the claims that do not pass, and says how many. The text waits for the check.",
        "check",
        switch=True,
    ),
    SettingField(
        "CHECK_JUDGE",
        "Judge",
        "Who judges the claims that code cannot settle. Unset or auto: the strong model if it is "
        "hosted, at one more call an answer. model: it always does. local: this machine.",
        "check",
        choices=("auto", "model", "local"),
    ),
    SettingField(
        "CHECK_SECOND_OPINION",
        "Second opinion",
        "Where this machine judges, asks the strong model about its close calls, in one call.",
        "check",
        switch=True,
    ),
    SettingField(
        "PROFILE_ENABLED",
        "Show the Profile page",
        "Where you load your CV and write curated answers.",
        "profile",
        switch=True,
    ),
    SettingField(
        "PROFILE_PUBLISHED",
        "Publish the profile",
        "Anyone who can reach this server may then ask it, at /cv. Nothing else opens.",
        "profile",
        switch=True,
    ),
    SettingField(
        "PROFILE_ALLOWED_ORIGINS",
        "Sites that may embed it",
        "Comma-separated, such as https://me.example.org.",
        "profile",
    ),
    SettingField(
        "ENABLE_XAI_REACTOR",
        "Answer with the agent",
        "Visitors' questions then spend model calls, within daily caps.",
        "profile",
        switch=True,
    ),
    SettingField(
        "OLLAMA_BASE_URL",
        "Ollama URL",
        "Optional. A local model words the answers, such as http://127.0.0.1:11434.",
        "profile",
    ),
    SettingField("OLLAMA_MODEL", "Ollama model", "Unset: llama3.2.", "profile"),
)
GROUP_OF = {field.name: field.group for field in FIELDS}
_LABELS = {field.name: f"“{field.label}”" for field in FIELDS}
_NAMED = re.compile(r"\b([A-Z][A-Z_]+)\b(?:=([\w-]+)|:(?= is | must ))?")

# Each search provider's key, with the addresses that it is sent to.
_SEARCH_KEYS = {
    key: tuple(name for name in provider.fields if name.endswith("_URL"))
    for provider in SEARCH_PROVIDERS.values()
    for key in provider.fields
    if key.endswith("_KEY")
}
# A saved value holds only for the values that these other settings had when it was saved.
BELONGS_TO = {
    **{name: ("LLM_PROVIDER",) for name in GROUP_OF if name.startswith("LLM_MODEL")},
    "LLM_BASE_URL": ("LLM_PROVIDER",),
    "LLM_CONTEXT_WINDOW": ("LLM_PROVIDER",),
    "LLM_API_KEY": ("LLM_PROVIDER", "LLM_BASE_URL"),
    **_SEARCH_KEYS,
}


def name_in_environment(name: str, environment: Mapping[str, str]) -> str | None:
    names = (name, "SEARCH_API_KEY") if name == "TAVILY_API_KEY" else (name,)
    return next((each for each in names if each in environment), None)


def with_labels(message: str, environment: Mapping[str, str]) -> str:
    """Names each setting as the page does, unless it has to be changed in the environment."""

    def labelled(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in _LABELS or name_in_environment(name, environment):
            return found[0]
        return f"{_LABELS[name]} set to {value}" if value else _LABELS[name]

    return _NAMED.sub(labelled, message)


@dataclass(frozen=True)
class Change:
    """What saving would write ("" deletes), and the settings that would then be in force."""

    values: dict[str, str]
    saved_for: dict[str, dict[str, str]]
    settings: Settings


def plan_change(
    saved: Mapping[str, str], environment: Mapping[str, str], entered: Mapping[str, str]
) -> Change:
    try:
        change, before, after = _planned(saved, environment, entered)
    except (BadInput, BadSettings) as error:
        raise type(error)(with_labels(str(error), environment)) from None
    _refuse_to_redirect_keys(environment, before, after, change.settings)
    return change


def _planned(
    saved: Mapping[str, str], environment: Mapping[str, str], entered: Mapping[str, str]
) -> tuple[Change, dict[str, str], dict[str, str]]:
    values = _savable(_with_logins(entered, {**saved, **environment}), environment)
    before = {**saved, **environment}
    proposed = {**saved, **values, **environment}

    def moved(name: str) -> bool:
        return any(_differs(before, proposed, other) for other in BELONGS_TO.get(name, ()))

    stale = [name for name in saved if name not in values and moved(name)]
    # With another provider, the old key is plainly of no use. With another address, it may be.
    for key in {"LLM_API_KEY", *_SEARCH_KEYS}.intersection(stale):
        same_service = key in _SEARCH_KEYS or not _differs(before, proposed, "LLM_PROVIDER")
        if same_service and not name_in_environment(key, environment):
            raise BadSettings(
                f"The saved {key} is for another address, and is not sent to this one. "
                "Enter the key again, or tick “Forget the saved key”."
            )
    values |= dict.fromkeys(stale, "")
    after = {name: value for name, value in {**saved, **values, **environment}.items() if value}
    settings = parse_settings(after)
    needs_key = settings.llm_provider in USUAL_KEY_NAMES and not settings.llm_base_url
    if needs_key and not settings.llm_key and any(GROUP_OF[name] == "model" for name in values):
        hint = " The saved key was for another provider." if moved("LLM_API_KEY") else ""
        hint = hint if "LLM_API_KEY" in saved else ""
        raise BadSettings(f"LLM_API_KEY is needed with {settings.llm_provider}.{hint}")
    saved_for = {
        name: {other: after.get(other, "") for other in BELONGS_TO.get(name, ())} for name in values
    }
    return Change(values, saved_for, settings), before, after


def _with_logins(entered: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """The page is shown an address without its login, and sends it back so if it is unchanged."""
    whole = dict(entered)
    for name, value in entered.items():
        if f"://{HIDDEN_LOGIN}" in value:
            if value.strip() != without_login(now.get(name, "")):
                raise BadInput(f"{name} has changed, so enter its name and password again.")
            whole[name] = now[name]
    return whole


def _differs(before: Mapping[str, str], after: Mapping[str, str], name: str) -> bool:
    return before.get(name, "").rstrip("/").lower() != after.get(name, "").rstrip("/").lower()


def _savable(entered: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    values = {}
    for name, typed in entered.items():
        value = typed.strip()
        if name not in GROUP_OF:
            raise BadInput(f"{name} cannot be saved here. Set it in the environment or in .env.")
        if given := name_in_environment(name, environment):
            if value and value != environment[given]:
                raise BadInput(f"{given} is set in the environment, which wins. Change it there.")
            continue
        if len(value) > LONGEST_VALUE or not value.isprintable():
            raise BadInput(f"{name} must be one line of at most {LONGEST_VALUE} characters.")
        if name.endswith("_KEY") and not value.isascii():
            raise BadInput(f"{name} holds a character that no key has. Paste it again.")
        values[name] = value
    return values


def _refuse_to_redirect_keys(
    environment: Mapping[str, str],
    before: Mapping[str, str],
    after: Mapping[str, str],
    settings: Settings,
) -> None:
    """A key goes only where the environment, or its provider, says."""

    def refuse(key: str, name: str) -> BadSettings:
        return BadSettings(
            f"This would send the environment's {key} somewhere new. "
            f"If that is what you want, set {name} in the environment too."
        )

    provider = after.get("LLM_PROVIDER", "").lower()
    new_provider = _differs(before, after, "LLM_PROVIDER")
    key = "LLM_API_KEY" if "LLM_API_KEY" in after else USUAL_KEY_NAMES.get(provider, "")
    saved_address = "LLM_BASE_URL" in after and "LLM_BASE_URL" not in environment
    new_address = saved_address and (new_provider or _differs(before, after, "LLM_BASE_URL"))
    if provider and key in environment:
        if new_address:
            raise refuse(key, "LLM_BASE_URL")
        if key == "LLM_API_KEY" and new_provider and "LLM_PROVIDER" in before:
            raise refuse(key, "LLM_PROVIDER")
    replaced = new_provider and provider and before.get("LLM_PROVIDER")
    if replaced and settings.llm_key and "LLM_BASE_URL" in environment:
        raise BadSettings(
            f"This would send the key to the environment's LLM_BASE_URL, which served {replaced}. "
            "Unset it, or set LLM_PROVIDER in the environment too."
        )
    # With no address of its own, an embedder of the same provider follows the model's.
    follows = embedding_provider(settings.embedding_model) == provider
    if new_address and follows and settings.embedding_api_key and not settings.embedding_base_url:
        raise refuse("EMBEDDING_API_KEY", "EMBEDDING_BASE_URL")
    for search_key, addresses in _SEARCH_KEYS.items():
        moved = [name for name in addresses if name in after and _differs(before, after, name)]
        if moved and (given := name_in_environment(search_key, environment)):
            raise refuse(given, moved[0])
