"""Turns what litellm raises into a plain message, and says whether to try again."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from core.config import USUAL_KEY_NAMES, Settings
from core.llm.providers import NO_KEY, Endpoint

_BAD_KEY = re.compile(r"api.key.{0,12}(not valid|invalid|expired)|(invalid|incorrect).{0,4}api.key")
_NO_CREDIT = re.compile(r"insufficient.(quota|credit)|credit balance|spending limit")
_QUOTA = re.compile(r"quota|billing")
_BAD_MODEL = re.compile(r"model.{0,80}(not.found|not exist)|(invalid|unknown|not a valid) model")
_TOO_LONG = re.compile(r"context.(length|window|size)|prompt is too long|input token count")
_MESSAGE = re.compile(r'"(?:message|error)":\s*("(?:[^"\\]|\\.)*")')
_PREFIXES = re.compile(r"^(?:[\w.]*(?:Error|Exception)\w*(?::| -) *)+")
_QUOTATION = re.compile(r" It said: |(?<=refused the request): |(?<=could not be used): ")
_LONGEST_DETAIL = 300


@dataclass(frozen=True)
class Failure:
    message: str
    passing: bool = False  # worth another try
    retry_after: float | None = None
    complaint: str = ""  # the provider's words, if they may be about one part of the request


class BrokenStream(Exception):
    """The reply ended without the provider saying that it was complete."""


def explain(error: Exception, endpoint: Endpoint, settings: Settings, *, began: bool) -> Failure:
    """`began` tells whether any of the reply had arrived."""
    who = endpoint.service.label
    causes = list(_causes(error))
    if any(isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout) for cause in causes):
        advice = "the network" if endpoint.is_hosted else "that it is running"
        return Failure(
            f"{who} cannot be reached at {endpoint.host}. Check {advice}, and LLM_BASE_URL."
        )
    if any("Timeout" in type(cause).__name__ for cause in causes):
        return Failure(
            f"{who} timed out: it sent nothing for {settings.llm_timeout:g} seconds. "
            "Try again, or raise LLM_TIMEOUT."
        )
    if began or any(isinstance(cause, BrokenStream | httpx.TransportError) for cause in causes):
        return Failure("The model's reply broke off before its end. Try again.", passing=True)
    return _refusal(causes, endpoint, _detail(error, settings))


def _refusal(causes: list[BaseException], endpoint: Endpoint, detail: str) -> Failure:
    who, model = endpoint.service.label, endpoint.model
    # litellm rewrites some statuses; the innermost error has the one that was sent.
    status = next(filter(None, map(_status, reversed(causes))), 0)
    said = " ".join(map(str, causes)).lower()
    if status == 401 or (status < 429 and _BAD_KEY.search(said)):
        return Failure(key_message(endpoint))
    if status == 402 or _NO_CREDIT.search(said):
        return Failure(f"{who} says that the account is out of credit or quota. Check its billing.")
    if status == 429:
        limit = "quota is used up" if _QUOTA.search(said) else "rate limit was reached"
        return Failure(f"{who} says that the {limit}. Try again later.", True, _retry_after(causes))
    if status >= 500:
        message = f"{who} had an error (HTTP {status}). Try again later. It said: {detail}"
        return Failure(message, True, _retry_after(causes), detail if status <= 501 else "")
    if status == 404 or _BAD_MODEL.search(said):
        advice = f"run `ollama pull {model}`" if endpoint.provider == "ollama" else "LLM_BASE_URL"
        message = f"{who} has no model named “{model}”. Check LLM_MODEL, or {advice}."
        # OpenRouter answers 404 when none of a model's hosts takes tools.
        return Failure(message, complaint=detail.replace(model, ""))
    if status == 403:
        return Failure(f"{who} does not let this API key use “{model}”. It said: {detail}")
    if _TOO_LONG.search(said):
        return Failure(too_long_message(endpoint))
    return Failure(f"{who} refused the request: {detail}", complaint=detail)


def without_quotation(message: str) -> str:
    """For the log: the provider's own words may repeat what it was sent."""
    return _QUOTATION.split(message)[0]


def key_message(endpoint: Endpoint) -> str:
    names = " or ".join(filter(None, ["LLM_API_KEY", USUAL_KEY_NAMES.get(endpoint.provider)]))
    if endpoint.key == NO_KEY:
        return f"{endpoint.service.label} needs an API key. Set {names}."
    return f"{endpoint.service.label} did not accept the API key. Check {names}."


def too_long_message(endpoint: Endpoint) -> str:
    return (
        f"The prompt is too long for “{endpoint.model}”. Shorten the question, or set "
        "LLM_CONTEXT_WINDOW to the number of tokens that the model takes."
    )


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        cause = cause.__cause__ or cause.__context__


def _status(error: BaseException) -> int | None:
    holder = error.response if isinstance(error, httpx.HTTPStatusError) else error
    status = getattr(holder, "status_code", None)
    return status if isinstance(status, int) else None


def _retry_after(causes: list[BaseException]) -> float | None:
    for cause in causes:
        headers = getattr(getattr(cause, "response", None), "headers", None) or {}
        if value := headers.get("retry-after"):
            with suppress(ValueError):
                return max(0.0, float(value))
            with suppress(ValueError, TypeError):
                return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    return None


def _detail(error: Exception, settings: Settings) -> str:
    """The provider's own words, without litellm's wrapping and without secrets."""
    text = str(error).partition("Traceback (most recent")[0]
    if quoted := _MESSAGE.search(text):
        with suppress(ValueError):
            text = json.loads(quoted[1])
    text = _PREFIXES.sub("", settings.scrub(text))
    return " ".join(text.split())[:_LONGEST_DETAIL] or "nothing"
