"""Steps are the parts of a workflow that cost money or time, and so must not run twice."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import ParamSpec, Protocol, TypeVar

from pydantic import BaseModel

Result = TypeVar("Result", bound=BaseModel)
Given = ParamSpec("Given")
T = TypeVar("T")

AT_ONCE = 5


class Pool(ThreadPoolExecutor):
    """Its work runs in the caller's context, which tells the meter and the log whose job it is."""

    def submit(
        self, work: Callable[Given, T], /, *args: Given.args, **kwargs: Given.kwargs
    ) -> Future[T]:
        return super().submit(copy_context().run, lambda: work(*args, **kwargs))


class Steps(Protocol):
    def run(
        self,
        name: str,
        kind: type[Result],
        work: Callable[Given, Result],
        *args: Given.args,
        **kwargs: Given.kwargs,
    ) -> Result:
        """What `work` returns, or what it returned before a crash. Then it emits nothing again."""
        return self.together(kind, {name: lambda: work(*args, **kwargs)})[0]

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        """Run named steps side by side, each its own checkpoint, and give their results in order.

        If some fail, the others still finish, and then the first failure is raised.
        """


class DirectSteps(Steps):
    """For a command that the user is watching: if it is killed, it is meant to end."""

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        if len(works) == 1:
            # In the caller's own thread, Ctrl-C ends the call at once.
            return [work() for work in works.values()]
        with Pool(AT_ONCE, "step") as pool:
            started = [pool.submit(work) for work in works.values()]
        # The end of the job is no `Exception`, and comes before any step's failure.
        for future in sorted(started, key=lambda each: isinstance(each.exception(), Exception)):
            future.result()
        return [future.result() for future in started]
