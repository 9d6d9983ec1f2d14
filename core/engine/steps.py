"""Steps are the parts of a workflow that cost money or time, and so must not run twice."""

from collections.abc import Callable, Generator
from typing import Protocol, TypeVar

from pydantic import BaseModel

from core.types import Event

Result = TypeVar("Result", bound=BaseModel)
Working = Generator[Event, None, Result]


class Steps(Protocol):
    def run(
        self, name: str, kind: type[Result], work: Callable[[], Working[Result]]
    ) -> Working[Result]:
        """Pass on the events of `work` and return its result, or the one it gave before a crash."""


class DirectSteps:
    """For a command that the user is watching: if it is killed, it is meant to end."""

    def run(
        self, name: str, kind: type[Result], work: Callable[[], Working[Result]]
    ) -> Working[Result]:
        return (yield from work())
