"""A limit on a whole call. Socket time-outs miss name look-ups and replies that trickle in."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


def in_background(call: Callable[[], T]) -> Future[T]:
    """Start `call` on a daemon thread, so that giving up on it never holds the process open.

    It runs in the caller's context, by which the budget meter sees that its job has been stopped.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(
        target=copy_context().run, args=[run], name="sourcebook-web", daemon=True
    ).start()
    return future
