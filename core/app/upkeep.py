"""What a server does by itself: finish interrupted indexing, and clear what is no longer needed."""

import logging
import threading
from collections.abc import Callable

from core.app.context import Context
from core.retrieval.embedding import embed_pending
from core.store import collections

logger = logging.getLogger(__name__)

_EVERY_SECONDS = 20
# Long enough for any file to get from storage into its document's row.
_ORIGINALS_GRACE_SECONDS = 600


class Upkeep:
    def __init__(self, core: Context) -> None:
        self._core = core
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name="upkeep", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _repeat(self) -> None:
        chores: list[Callable[[], object]] = [
            self._core.running_worker().forget_ended_jobs,
            lambda: self._core.originals.sweep(_ORIGINALS_GRACE_SECONDS),
            self._embed_what_is_left,
        ]
        while not self._closing.wait(_EVERY_SECONDS):
            for chore in chores:
                try:
                    chore()
                except Exception as error:
                    logger.warning("Upkeep will be tried again: %s", type(error).__name__)

    def _embed_what_is_left(self) -> None:
        for collection in collections.with_unembedded_passages(self._core.db):
            embed_pending(self._core.db, collection.id, stopping=self._closing.is_set)
