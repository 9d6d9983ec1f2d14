"""Turns what litellm raises into a plain message, and says whether to try again."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from core.config import USUAL_KEY_NAMES, Settings
from core.llm.providers import NO_KEY, Endpoint

_BAD_KEY = re.compile(r"api.key.{0,12}(not valid|invalid|expired)|(invalid|incorrect).{0,4}api.key")
_NO_CREDIT = re.compile(r"insufficient.(quota|credit)|credit balance|spending limit")
_DAILY = re.compile(r"per.?day")
_WAIT = re.compile(r"(?:retry|try again) in ((?:[\d.]+(?:ms|[hms]))+)|retrydelay\W{1,9}([\d.]+s)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_REQUESTS_A_MINUTE = re.compile(
    r"requestsperminute[^{}]{0,300}(?:\{[^{}]*\}[^{}]{0,300})?quotavalue\W+(\d+)"
)
_BAD_MODEL = re.compile(
    r"^model: |model.{0,80}(not.found|not exist)|(invalid|unknown|not a valid) model"
)
_TOO_LONG = re.compile(r"context.(length|window|size)|prompt is too long|input token count")
_MESSAGE = re.compile(r'"(?:message|error)":\s*("(?:[^"\\]|\\.)*")')
_PREFIXES = re.compile(r"^(?:[\w.]{0,200}(?:Error|Exception)\w{0,50}(?::| -) *)+")
_QUOTATION = re.compile(r" It said: |(?<=refused the request): |(?<=could not be used): ")
_LONGEST_DETAIL = 300
# How servers name each optional part of a request when they refuse it. The first match counts.
_NAMED_BY = {
    "reasoning_effort": re.compile(
        r"effort|support (reasoning|thinking)|think(ing)?.?(level|budget|config|value)"
    ),
    "tools": re.compile(r"tool|function|signature"),
    "response_format": re.compile(r"(?<!in)format|schema|grammar|structured|guided|json.mode|mime"),
}


@dataclass(frozen=True)
class Failure:
    message: str
    passing: bool = False  # worth another try
    retry_after: float | None = None
    complaint: str = ""  # the provider's words, if they may be about one part of the request
    invalid: bool = False  # a 400 that we cannot explain
    rate_limit: bool = False
    requests_a_minute: int | None = None

    def part_at_fault(self, options: dict[str, Any]) -> str | None:
        """The optional part of the request that the server may have turned down."""
        named = [part for part, words in _NAMED_BY.items() if words.search(self.complaint.lower())]
        # Gemini says no more than "invalid argument" of a schema that it finds too hard.
        suspects = ["response_format", "reasoning_effort"] if self.invalid else []
        return next((part for part in named + suspects if part in options), None)


class Overdue(Exception):
    """A call passed its deadline, of so many seconds."""


class BrokenStream(Exception):
    """The reply ended without the provider saying that it was complete."""


def explain(error: Exception, endpoint: Endpoint, settings: Settings, *, began: bool) -> Failure:
    """`began` tells whether any of the reply had arrived."""
    who = endpoint.service.label
    if isinstance(error, Overdue):
        return Failure(
            f"{who} timed out: it had not finished after {error.args[0]:g} seconds. "
            "Try again, or raise LLM_DEADLINE."
        )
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
        # What has begun is billed, and a retry would be billed again.
        return Failure("The model's reply broke off before its end. Try again.", passing=not began)
    return _refusal(causes, endpoint, settings)


def _refusal(causes: list[BaseException], endpoint: Endpoint, settings: Settings) -> Failure:
    who, model, detail = endpoint.service.label, endpoint.model, _detail(causes[0], settings)
    # litellm rewrites some statuses; the innermost error has the one that was sent.
    status = next(filter(None, map(_status, reversed(causes))), 0)
    said = " ".join(map(str, causes)).lower()
    if status == 401 or (status < 429 and _BAD_KEY.search(said)):
        return Failure(key_message(endpoint))
    if status == 402 or _NO_CREDIT.search(said):
        return Failure(f"{who} says that the account is out of credit or quota. Check its billing.")
    if status == 429:
        return _rate_limit(causes, said, endpoint, detail)
    if settings.llm_temperature is not None and "temperature" in detail.lower():
        return Failure(
            f"“{model}” does not take a temperature of {settings.llm_temperature:g}. "
            "Unset LLM_TEMPERATURE."
        )
    if status >= 500:
        message = f"{who} had an error (HTTP {status}). Try again later. It said: {detail}"
        return Failure(message, True, _retry_after(causes), detail if status <= 501 else "")
    if _BAD_MODEL.search(detail.lower()):
        advice = f"run `ollama pull {model}`" if endpoint.provider == "ollama" else "LLM_BASE_URL"
        return Failure(
            f"{who} has no model named “{model}”. Check LLM_MODEL, or {advice}. It said: {detail}"
        )
    if status == 404:
        # Also a retired model, an account's privacy rules, or no host that takes tools.
        advice = "If the reason is unclear, check LLM_MODEL and LLM_BASE_URL."
        message = f"{who} cannot serve “{model}” (HTTP 404). {advice} It said: {detail}"
        return Failure(message, complaint=detail.replace(model, ""))
    if status == 403:
        return Failure(f"{who} does not let this API key use “{model}”. It said: {detail}")
    if _TOO_LONG.search(said):
        return Failure(too_long_message(endpoint))
    invalid = status in (400, 422)
    return Failure(f"{who} refused the request: {detail}", complaint=detail, invalid=invalid)


def _rate_limit(causes: list[BaseException], said: str, endpoint: Endpoint, detail: str) -> Failure:
    who = endpoint.service.label
    wait = _retry_after(causes)
    if wait is None and (named := _WAIT.search(said)):
        spans = re.findall(r"(?<!\d)(\d++(?:\.\d++)?)(ms|[hms])", named[1] or named[2])
        wait = sum(float(amount) * _SECONDS_IN[unit] for amount, unit in spans)
    # Gemini names a wait of seconds even when the quota is the day's.
    if _DAILY.search(said) or (wait or 0) >= _SECONDS_IN["h"]:
        return Failure(
            f"{who} says that the quota is used up for “{endpoint.model}”. Try again tomorrow, "
            f"or choose another model. It said: {detail}"
        )
    quota = _REQUESTS_A_MINUTE.search(said)
    return Failure(
        f"{who} says that the rate limit was reached. Try again later. It said: {detail}",
        retry_after=wait,
        rate_limit=True,
        requests_a_minute=int(quota[1]) if quota else None,
    )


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


def _detail(error: BaseException, settings: Settings) -> str:
    """The provider's own words, without litellm's wrapping and without secrets."""
    text = str(error).partition("Traceback (most recent")[0]
    if quoted := _MESSAGE.search(text):
        with suppress(ValueError):
            text = json.loads(quoted[1])
    text = _PREFIXES.sub("", settings.scrub(text))
    return " ".join(text.split())[:_LONGEST_DETAIL] or "nothing"
