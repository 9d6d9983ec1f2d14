"""Runs the reading of a batch on several threads, and turns each file's failure into a reason."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from core.documents.pool import WORKERS
from core.errors import DISK_FULL, SourcebookError, disk_was_full
from core.store.jobs import database_was_away

Item = TypeVar("Item")
Result = TypeVar("Result")
# Enough to get past one slow file; every item in hand holds its bytes or its text.
_AHEAD = 4 * WORKERS
_log = logging.getLogger(__name__)


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[Item, Result | Exception]]:
    """Each item with its result or its exception, in the order given."""

    def attempt(item: Item) -> tuple[Item, Result | Exception]:
        try:
            return item, work(item)
        except Exception as error:
            return item, error

    running: deque[Future[tuple[Item, Result | Exception]]] = deque()
    # One more than there are readers, to store a file while they read the next.
    threads = ThreadPoolExecutor(WORKERS + 1, thread_name_prefix="intake")
    try:
        for item in items:
            running.append(threads.submit(attempt, item))
            while running and (len(running) >= _AHEAD or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def reason_for(error: Exception) -> str:
    """Why a file is skipped. A database that is away or full is not the file's fault."""
    if database_was_away(error):
        raise error
    if isinstance(error, SourcebookError):
        return str(error)
    if disk_was_full(error):
        return DISK_FULL
    _log.error("A file could not be added.", exc_info=error)
    return f"An unexpected error stopped this file ({type(error).__name__})."
