"""Steps are the parts of a workflow that cost money or time, and so must not run twice."""

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from pydantic import BaseModel

from core.types import Event

Result = TypeVar("Result", bound=BaseModel)
Working = Generator[Event, None, Result]

AT_ONCE = 5


class Steps(Protocol):
    def run(
        self, name: str, kind: type[Result], work: Callable[[], Working[Result]]
    ) -> Working[Result]:
        """Pass on the events of `work` and return its result, or the one it gave before a crash."""

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        """Run named steps side by side, each its own checkpoint, and give their results in order.

        If some fail, the others still finish, and then the first failure is raised.
        """


class DirectSteps:
    """For a command that the user is watching: if it is killed, it is meant to end."""

    def run(
        self, name: str, kind: type[Result], work: Callable[[], Working[Result]]
    ) -> Working[Result]:
        return (yield from work())

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        with ThreadPoolExecutor(AT_ONCE, "step") as pool:
            started = [pool.submit(work) for work in works.values()]
        return [future.result() for future in started]
