"""The optional parts of a request, and which of them a server has turned down."""

import json
import re
from typing import Any

from core.llm.providers import Endpoint

# How servers name each part when they refuse it. Of several, the first named here is dropped.
_NAMED_BY = {
    "reasoning_effort": re.compile(r"reasoning.?effort|support (reasoning|thinking)"),
    "tools": re.compile(r"tool|function"),
    "response_format": re.compile(r"(?<!in)format|schema|grammar|structured|guided|json.mode|mime"),
}
_refused: set[tuple[Endpoint, str, str]] = set()


class Refused(Exception):
    """A server turned down one optional part of a request, so it may take the rest."""

    def __init__(self, part: str) -> None:
        super().__init__(part)
        self.part = part


def part_named(complaint: str, options: dict[str, Any]) -> str | None:
    named = (part for part, words in _NAMED_BY.items() if words.search(complaint.lower()))
    return next((part for part in named if part in options), None)


def schema_option(name: str, schema: dict[str, Any], *, strict: bool = True) -> dict[str, Any]:
    name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]
    described = {"name": name, "schema": schema, "strict": strict}
    return {"response_format": {"type": "json_schema", "json_schema": described}}


def remember_refusal(endpoint: Endpoint, part: str, value: Any = None) -> None:
    """For the life of the process. With a `value`, other values are still tried."""
    _refused.add((endpoint, part, json.dumps(value)))


def was_refused(endpoint: Endpoint, part: str, value: Any = None) -> bool:
    return (endpoint, part, json.dumps(value)) in _refused
