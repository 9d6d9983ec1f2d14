"""All settings. The environment wins over `.env`, which wins over what the Settings page saved."""

from core.config.places import ROOT, is_root
from core.config.reading import parse_settings, read_environment
from core.config.scrubbing import HIDDEN_LOGIN, without_login
from core.config.settings import (
    SEARCH_NAMES,
    SEARCH_PROVIDERS,
    SETTING_NAMES,
    USUAL_KEY_NAMES,
    Settings,
)
from core.config.values import Provider

__all__ = [
    "HIDDEN_LOGIN",
    "ROOT",
    "SEARCH_NAMES",
    "SEARCH_PROVIDERS",
    "SETTING_NAMES",
    "USUAL_KEY_NAMES",
    "Provider",
    "Settings",
    "is_root",
    "parse_settings",
    "read_environment",
    "without_login",
]
