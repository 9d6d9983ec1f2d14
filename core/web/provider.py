"""What the search providers have in common."""

from dataclasses import dataclass, field

from core.errors import SearchFailed
from core.types import Image

RESULTS = 8


@dataclass
class Result:
    """`markdown` is the page's whole text, if the provider gives it."""

    url: str
    title: str
    snippet: str
    markdown: str = ""


@dataclass
class Found:
    results: list[Result]
    images: list[Image] = field(default_factory=list)


def objects_in(reply: object, provider: str) -> list[dict[str, object]]:
    """The `results` of a JSON reply."""
    results = reply.get("results") if isinstance(reply, dict) else None
    if not isinstance(results, list):
        raise not_understood(provider)
    return [item for item in results if isinstance(item, dict)]


def text_in(item: dict[str, object], name: str) -> str:
    value = item.get(name)
    return value if isinstance(value, str) else ""


def not_understood(provider: str) -> SearchFailed:
    return SearchFailed(f"{provider} sent a reply that is not a list of search results.")
