"""A `for` loop drops a generator's return value, which is where our workflows put their result."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def drained(
    working: Generator[Item, None, Result], tell: Callable[[Item], object] = lambda _: None
) -> Result:
    """Run it to its end, passing each item to `tell`. If that raises, the generator is closed."""
    with closing(working):
        try:
            while True:
                tell(next(working))
        except StopIteration as end:
            result: Result = end.value
            return result
