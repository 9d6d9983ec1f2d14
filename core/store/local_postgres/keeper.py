"""Restarts a home's server when it dies under a running Sourcebook."""

import logging
import threading

from core.config import Settings
from core.errors import SourcebookError
from core.store.local_postgres.server import revive

logger = logging.getLogger(__name__)

_EVERY_SECONDS = 2.0


class Keeper:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._closing = threading.Event()
        threading.Thread(target=self._watch, name="postgres-keeper", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _watch(self) -> None:
        last_reason = ""
        while not self._closing.wait(_EVERY_SECONDS):
            try:
                if revive(self._settings):
                    logger.warning("The local database had died, and was started again.")
                last_reason = ""
            except SourcebookError as error:
                # Its first line: the rest quotes Postgres's log, which may quote documents.
                reason = str(error).partition("\n")[0]
                if reason != last_reason:
                    logger.error("The local database has died, and cannot start yet. %s", reason)
                last_reason = reason
