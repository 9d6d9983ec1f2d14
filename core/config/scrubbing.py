"""Finds secrets in addresses, and takes them out of text."""

import base64
import re
from collections.abc import Iterable
from urllib.parse import unquote

_KEY_LIKE = re.compile(r"\b(?:sk-|xai-|AIza)[\w*.-]{6,}|(?<=://)[^/\s]+(?=@)")
HIDDEN_LOGIN = "***@"
_URL_LOGIN = re.compile(r"://([^/:]*)(?::([^/]*))?@")
_URL_SECRET = re.compile(r"[?&][\w-]*(?:password|key|token|secret)=([^&#]+)", re.IGNORECASE)


def secrets_in(url: str) -> list[str]:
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


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***")
    return _KEY_LIKE.sub("***", text)
