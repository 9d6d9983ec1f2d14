"""The facade that commands, routes and pages call. Each call takes the acting user."""

import gc
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from core.app.accounts import Accounts
from core.app.chat import Chat
from core.app.checking import Checking
from core.app.deletion import Erasing
from core.app.digests import Digests
from core.app.exports import Exports
from core.app.library import Library
from core.app.library.indexing import Indexing
from core.app.models import LocalModels
from core.app.people import People
from core.app.profile import Profile
from core.app.research import Research
from core.app.setup import Setup
from core.app.setup.checks import Connection
from core.app.setup.fields import SettingField
from core.app.sharing import Sharing
from core.app.usage import Spending
from core.config import Settings, parse_settings, read_environment
from core.engine.citations.claims import tally
from core.engine.citations.references import (
    checked_claims,
    citation_change,
    summing_up,
    verdict_reason,
    verdict_words,
    with_references,
)
from core.errors import Unavailable
from core.jobs.context import Context
from core.jobs.kinds import kinds_of
from core.store import local_postgres
from core.store.database import Database
from core.store.migrate import migrate
from core.types import Progress, no_progress

if TYPE_CHECKING:
    from core.app.explaining import Explaining

__all__ = [
    "App",
    "Connection",
    "SettingField",
    "checked_claims",
    "citation_change",
    "running_app",
    "set_running_app",
    "summing_up",
    "tally",
    "verdict_reason",
    "verdict_words",
    "with_references",
]


class App:
    def __init__(self, core: Context, migrated: list[str]) -> None:
        self.context, self.migrated = core, migrated
        self.stopping = threading.Event()
        self._closing = ExitStack()
        self._closing.callback(core.db.close)
        self.accounts = Accounts(core)
        self.setup = Setup(core)
        self.models = LocalModels(core)
        self.library = Library(core)
        self.indexing = Indexing(core, self.library)
        self.chat = Chat(core)
        self.checking = Checking(core)
        self.research = Research(core, self.chat)
        self.profile = Profile(core)
        self.exports = Exports(core)
        self.erasing = Erasing(core)
        self.usage = Spending(core)
        self.digests = Digests(core)
        self.sharing = Sharing(core)
        self.people = People(core)

    @cached_property
    def explaining(self) -> "Explaining":
        # It imports the readers and the checker, which most commands do without.
        from core.app.explaining import Explaining

        return Explaining(self.context)

    @classmethod
    def open(
        cls, environment: Mapping[str, str] | None = None, progress: Progress = no_progress
    ) -> "App":
        """Connect to the database, starting the local one if need be, and migrate it."""
        environment = read_environment() if environment is None else environment
        given = parse_settings(environment, complete=False)
        url = given.database_url and given.database_url.get_secret_value()
        db = Database(url or local_postgres.start(given, progress), given.max_connections)
        try:
            app = cls(Context(db, environment), migrate(db))
            app.settings()
        except BaseException:
            db.close()
            raise
        return app

    @staticmethod
    def stop_database(environment: Mapping[str, str] | None = None) -> bool:
        """Stop this home's local Postgres; False if it was not running."""
        environment = read_environment() if environment is None else environment
        return local_postgres.stop(parse_settings(environment, complete=False))

    def settings(self) -> Settings:
        return self.context.settings()

    def load_search_models(self) -> None:
        from core.encoders import embedder

        embedder(self.settings())

    def load_local_models(self) -> None:
        self.models.load()

    def start_worker(self, only: str | None = None) -> None:
        """Run jobs in this process, those that a crash interrupted included.

        With `only` a kind, it leaves the queue and upkeep to a server, whose settings may differ.
        """
        from core.app.upkeep import Upkeep
        from core.jobs.worker import Worker

        if self.context.worker:
            return
        if self.chat.models():
            threading.Thread(target=_warm_up, name="warm", daemon=True).start()
        if not self.settings().database_url:
            self._closing.callback(local_postgres.Keeper(self.settings()).close)
        kinds = kinds_of(self.context)
        kinds, at_once = (
            ({only: kinds[only]}, None) if only else (kinds, self.settings().worker_jobs)
        )
        worker = self.context.worker = Worker(self.context.db, kinds, at_once)
        self._closing.callback(worker.close)
        if not only:
            self._closing.callback(Upkeep(self.context, worker).close)

    def healthy(self) -> bool:
        ready = self.context.worker is not None and not self.stopping.is_set()
        return ready and self.context.db.answers()

    def close(self) -> None:
        self.stopping.set()
        self._closing.close()


def _warm_up() -> None:
    from core.llm import warm

    warm()
    # Each full collection would walk all that litellm has loaded, and stop every stream meanwhile.
    gc.freeze()


_running: App | None = None


def set_running_app(app: App | None) -> None:
    global _running
    _running = app


def running_app() -> App:
    """The app that `serve` opened, for the pages that Streamlit runs in its process."""
    if _running is None:
        raise Unavailable("Start Sourcebook with `python run.py` or `sourcebook serve`.")
    return _running
