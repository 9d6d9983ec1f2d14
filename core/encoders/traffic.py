"""Who gets this process's cores: searches and first tokens, then claim checks."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from core.encoders.runtime import cores

# More than this would wait over a second for their passages.
_QUESTIONS_A_CORE = 4
# The last of a crowd are still on their way to their first token.
_CROWD_LINGERS_SECONDS = 2.5
# Searches that never let up must not stop the checks.
_LONGEST_YIELD_SECONDS = 10.0
_LOOK_AGAIN_SECONDS = 0.1
_CROWDED_TOKEN_SECONDS = 0.25


class Traffic:
    def __init__(self, cores: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._crowd, self._clock = _QUESTIONS_A_CORE * cores, clock
        self._slots = threading.Semaphore(cores)
        self._changed = threading.Condition()
        self._questions = self._searches = 0
        self._crowded_until = self._busy_since = 0.0

    @property
    def crowded(self) -> bool:
        return self._questions > self._crowd or self._clock() < self._crowded_until

    @contextmanager
    def question(self) -> Iterator[None]:
        """Counts a question from its arrival until its passages are found."""
        with self._changed:
            self._note_calm()
            self._questions += 1
        try:
            yield
        finally:
            with self._changed:
                if self._questions > self._crowd:
                    self._crowded_until = self._clock() + _CROWD_LINGERS_SECONDS
                self._questions -= 1

    @contextmanager
    def search(self) -> Iterator[None]:
        with self._changed:
            self._note_calm()
            self._searches += 1
        try:
            yield
        finally:
            with self._changed:
                self._searches -= 1
                self._changed.notify_all()

    @contextmanager
    def check(self) -> Iterator[None]:
        """Waits until nobody is searching. One for each core, which bounds their memory too."""
        with self._slots:
            with self._changed:
                while self._busy and self._patient:
                    self._changed.wait(_LOOK_AGAIN_SECONDS)
            yield

    def pace_token(self) -> None:
        """Reading a stream takes the interpreter from those who have had no first token yet."""
        if self.crowded and self._patient:
            time.sleep(_CROWDED_TOKEN_SECONDS)

    @property
    def _patient(self) -> bool:
        return self._clock() < self._busy_since + _LONGEST_YIELD_SECONDS

    @property
    def _busy(self) -> bool:
        return self._searches > 0 or self.crowded

    def _note_calm(self) -> None:
        if not self._busy:
            self._busy_since = self._clock()


traffic = Traffic(cores())
