"""Keeps what was worked out about a source for as long as its caller holds the source."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Held = TypeVar("Held")
Result = TypeVar("Result")


def while_held(work: Callable[[Held], Result]) -> Callable[[Held], Result]:
    """Like `functools.cache`, for any number of sources. A result must not refer to its source."""
    kept: WeakKeyDictionary[Held, Result] = WeakKeyDictionary()

    @wraps(work)
    def cached(held: Held) -> Result:
        try:
            return kept[held]
        except KeyError:
            return kept.setdefault(held, work(held))

    return cached
