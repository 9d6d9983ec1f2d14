"""Names for choices, the acting user and progress."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Scope = Literal["documents", "web", "both"]
Depth = Literal["quick", "thorough"]
Recency = Literal["day", "week", "month", "year"]
Tier = Literal["small", "mid", "strong"]
Verdict = Literal["supported", "unsupported", "contradicted", "unchecked"]
CheckedBy = Literal["repeat", "figures", "local", "model"]

# Called with what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]

DEFAULT_COLLECTION = "default"


def no_progress(_task: str, _done: int, _total: int) -> None:
    """The progress callback for callers that show none."""


@dataclass(frozen=True)
class User:
    id: str
    name: str
    is_owner: bool
