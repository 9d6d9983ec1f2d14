"""What the parts of the facade share: the database, the settings in force, and the worker."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from core import logs
from core.config import Settings, parse_settings
from core.errors import BadSettings, Unavailable
from core.store import saved_settings
from core.store.database import Database
from core.store.library.originals import Originals
from core.store.usage.meter import BudgetMeter, DailyBudgets

if TYPE_CHECKING:
    from core.retrieval.cache import IndexCache
    from core.retrieval.search import Retriever
    from core.web import Fetcher

_SETTINGS_SECONDS = 1.0
# Long enough for a stored file to reach its document's row, even behind a long scan.
_ORIGINALS_GRACE_SECONDS = 6 * 3600


class Starter(Protocol):
    """This process's worker, as one who hands it a job sees it."""

    id: str

    def start(self, job_id: str) -> None: ...

    def enqueue(self, job_id: str) -> None: ...


class Context:
    def __init__(self, db: Database, environment: Mapping[str, str]) -> None:
        self.db = db
        self.environment = dict(environment)
        self.worker: Starter | None = None
        self.upkeep_due = threading.Event()
        self._settings: tuple[float, Settings] | None = None
        self.budgets = DailyBudgets(db, self.settings)

    def meter(self, owner_id: str, run_id: str | None, kind: str) -> BudgetMeter:
        """For every `Model`: it checks the budgets before a call, and records it after."""
        return BudgetMeter(self.budgets, owner_id, run_id, kind)

    def settings(self) -> Settings:
        """Saved settings under the environment's. Another process's save shows within a second."""
        known = self._settings
        if known is None or time.monotonic() - known[0] > _SETTINGS_SECONDS:
            known = self._settings = (time.monotonic(), self._read_settings())
            logs.follow(known[1])
        return known[1]

    def forget_settings(self) -> None:
        self._settings = None

    def _read_settings(self) -> Settings:
        saved = saved_settings.load(self.db, self.environment)
        try:
            return parse_settings(saved | self.environment)
        except BadSettings:
            # Saved values that no longer fit the environment must not lock the owner out of the
            # page that mends them. If the environment is itself wrong, this raises.
            return parse_settings(self.environment)

    def sweep_originals(self) -> None:
        """Erase files that no document needs. If Storage is away, a later sweep gets them."""
        with suppress(Unavailable):
            self.originals.sweep(_ORIGINALS_GRACE_SECONDS)

    def running_worker(self) -> Starter:
        if self.worker is None:
            raise Unavailable("The server is still starting. Try again in a moment.")
        return self.worker

    @cached_property
    def originals(self) -> Originals:
        return Originals(self.db, self.settings())

    @cached_property
    def cache(self) -> "IndexCache":
        from core.retrieval.cache import IndexCache

        return IndexCache(self.db, self.settings().sourcebook_home / "indexes")

    @cached_property
    def retriever(self) -> "Retriever":
        from core.retrieval.search import Retriever

        return Retriever(self.db, self.cache, self.settings)

    @cached_property
    def fetcher(self) -> "Fetcher":
        from core.web import Fetcher

        return Fetcher.of(self.settings())
