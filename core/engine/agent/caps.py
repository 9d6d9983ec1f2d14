"""Hard caps on an agent's steps, time and spend."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from pydantic import BaseModel

from core.jobs.steps import Steps
from core.types import Estimate, Usage
from core.web.deadline import in_background

Cap = Literal["steps", "time", "cost", "tokens"]


@dataclass(frozen=True)
class Caps:
    steps: int
    seconds: float = 600
    usd: float = math.inf
    tokens: float = math.inf


class Metered(BaseModel):
    """A step's result, with the readings at its end: a resumed job must decide as it did before."""

    seconds: float = 0.0
    spent: Usage = Usage()


Work = TypeVar("Work", bound=Metered)


class Meter:
    """Runs steps against the caps. Time counts only while they run, not while a job lies dead."""

    def __init__(self, caps: Caps, steps: Steps, spent: Callable[[], Usage] = Usage) -> None:
        self.caps = caps
        self.reached: Cap | None = None
        self._steps, self._read_spent = steps, spent
        self._seconds, self._spent = 0.0, Usage()

    def together(
        self, kind: type[Work], works: Mapping[str, Callable[[], Work]], *, finish: bool = False
    ) -> list[Work]:
        """As `Steps.together`. Unless it is to `finish`, work gives a bare `kind()` at the cap."""
        began = time.monotonic() - self._seconds

        def timed(work: Callable[[], Work]) -> Work:
            left = began + self.caps.seconds - time.monotonic()
            try:
                if finish:
                    result = work()
                else:
                    result = in_background(work).result(left) if left > 0 else kind()
            except TimeoutError:
                result = kind()
            result.seconds, result.spent = time.monotonic() - began, self._read_spent()
            return result

        results = self._steps.together(kind, {n: partial(timed, w) for n, w in works.items()})
        for result in results:
            self._seconds = max(self._seconds, result.seconds)
            self._spent = max(self._spent, result.spent, key=lambda usage: usage.calls)
        if self._seconds >= self.caps.seconds:
            self.reached = self.reached or "time"
        return results

    def widen(self, caps: Caps) -> None:
        """Go on under these caps, which were held back for the last part of a run."""
        self.caps, self.reached = caps, "time" if self._seconds >= caps.seconds else None

    def allows(self, at_most: Estimate) -> bool:
        """Whether calls that may use this much fit under the caps. If not, a cap is reached."""
        self.reached = self.reached or self.cap_on(at_most)
        return self.reached is None

    def cap_on(self, at_most: Estimate) -> Cap | None:
        """The cap that using this much more would pass."""
        spent = self._spent
        if (spent.cost_usd or 0) + (at_most.cost_usd or 0) > self.caps.usd:
            return "cost"
        tokens = spent.input_tokens + spent.output_tokens
        return (
            "tokens"
            if tokens + at_most.input_tokens + at_most.output_tokens > self.caps.tokens
            else None
        )
