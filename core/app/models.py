"""Gets the local models ready, in the order in which a first question needs them."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from core.errors import SourcebookError
from core.jobs.context import Context

if TYPE_CHECKING:
    from core.encoders.files import Preparation

logger = logging.getLogger(__name__)


class LocalModels:
    def __init__(self, core: Context) -> None:
        self._core = core
        self._behind = threading.Lock()

    def load(self) -> None:
        """Before a command's first question. The hub draws its own download bars."""
        for load in self._needed():
            load()

    def prepare_behind(self) -> None:
        """For a server, which answers meanwhile. A job that needs a model waits for it."""
        if self._behind.acquire(blocking=False):
            threading.Thread(target=self._prepare, name="models", daemon=True).start()

    @property
    def are_preparing(self) -> bool:
        return self._behind.locked()

    def unready(self) -> "list[Preparation]":
        """The models that are on their way, and those whose last try failed."""
        from core.encoders.files import progress_of

        settings = self._core.settings()
        names = settings.embedding_model, settings.rerank_model, settings.reader_model
        return list(filter(None, map(progress_of, (*names, settings.check_model))))

    def _prepare(self) -> None:
        from core.encoders.converting import converted
        from core.encoders.files import needs_torch

        try:
            settings = self._core.settings()
            loads = self._needed()
            if not needs_torch(settings.check_model):
                # With no language model it takes no memory yet, but is there for the first one.
                loads.append(partial(converted, settings.check_model, settings.sourcebook_cache))
            for load in loads:
                try:
                    load()
                except SourcebookError as error:
                    logger.error("A local model could not be prepared; Home says why: %s", error)
        finally:
            self._behind.release()

    def _needed(self) -> list[Callable[[], object]]:
        from core.encoders import embedder, pair_scorer, span_reader
        from core.engine.check import checker
        from core.retrieval.terms import language_of

        settings = self._core.settings()

        def load_checker() -> None:
            # Without its checker the app still answers, and each claim says why it is unchecked.
            with suppress(SourcebookError):
                checker(settings).load()

        reader = partial(span_reader, settings.reader_model, settings.sourcebook_cache)
        return [
            partial(language_of, "ready"),
            partial(embedder, settings),
            partial(pair_scorer, settings.rerank_model, settings.sourcebook_cache),
            load_checker if settings.llm_provider else reader,
        ]
