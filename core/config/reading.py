"""Reads the settings that were given, and says what is wrong with them."""

import os
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values
from pydantic import (
    ValidationError,
)

from core.config.settings import SEARCH_PROVIDERS, SETTING_NAMES, Settings
from core.errors import BadSettings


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
    search = SEARCH_PROVIDERS.get(settings.search_provider)
    if search and search.needs and not settings.has(search.needs):
        problems.append(f"{search.needs}: is needed with WEB_SEARCH={settings.web_search}")
    return problems
