"""A model that loads when it is first needed."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from core.errors import SourcebookError, Unavailable

Model = TypeVar("Model")


class OnDemand(Generic[Model]):
    """One that would not load is not tried again for every sentence."""

    def __init__(self, load: Callable[[], Model], retry_seconds: float) -> None:
        self._load, self._retry_seconds = load, retry_seconds
        self._model: Model | None = None
        self._failure, self._retry_at = "", 0.0
        self._loading = threading.Lock()

    @property
    def would_load(self) -> bool:
        return self._model is None and time.monotonic() >= self._retry_at

    def get(self) -> Model:
        with self._loading:
            if self._model is None:
                if not self.would_load:
                    raise Unavailable(self._failure)
                try:
                    self._model = self._load()
                except SourcebookError as error:
                    self._failure = str(error)
                    self._retry_at = time.monotonic() + self._retry_seconds
                    raise
            return self._model

    def or_none(self) -> Model | None:
        try:
            return self.get()
        except SourcebookError:
            return None
