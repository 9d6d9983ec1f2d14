"""The kinds of value that a setting can have, and how each is read."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    SecretStr,
)

Provider = Literal[
    "anthropic", "openai", "google", "openrouter", "xai", "ollama", "openai-compatible"
]
LogLevel = Literal["debug", "info", "warning", "error", "critical"]
Effort = Literal["off", "none", "minimal", "low", "medium", "high", "xhigh"]

_CONTACT = re.compile(r"(?=https?://.|[^@]+@.)[!-'*-~]{1,200}")
_ORIGIN = re.compile(r"https?://(?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?")


def _http_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a URL that starts with http:// or https://")
    return value.rstrip("/")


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


def _contact(value: str) -> str:
    if not _CONTACT.fullmatch(value):
        raise ValueError("must be an e-mail address or an http(s) URL, in ASCII, with no spaces")
    return value


def _clamped_output(tokens: int) -> int:
    return min(max(tokens, 128), 2048)


Url = Annotated[str, AfterValidator(_http_url)]
Contact = Annotated[str, AfterValidator(_contact)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Names = Annotated[tuple[str, ...], BeforeValidator(_comma_list)]
Urls = Annotated[tuple[Url, ...], BeforeValidator(_comma_list)]
PostgresUrl = Annotated[SecretStr, AfterValidator(_postgres_url)]
Origins = Annotated[Names, AfterValidator(_origins)]
Networks = Annotated[Names, AfterValidator(_networks)]
OutputTokens = Annotated[int, AfterValidator(_clamped_output)]
ANY_CASE = BeforeValidator(_lower)
