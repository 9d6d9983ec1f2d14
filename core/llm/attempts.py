"""The tries of one call: waits between them, a provider's rate limit, a deadline, and Stop."""

import logging
import math
import random
import socket
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context

from core.config import Settings
from core.errors import ModelFailed, Unavailable
from core.llm.failures import Failure, Overdue
from core.llm.providers import Endpoint
from core.llm.runtime import on_connect
from core.llm.usage import Meter, Onlooker, Record
from core.types import Estimate
from core.wording import counted

logger = logging.getLogger(__name__)

ATTEMPTS = 3
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 30.0
MINUTE = 60.0
# Doubled waits then span a minute. A provider that names its wait is believed for longer.
_LIMITED_ATTEMPTS, _LIMITED_ATTEMPTS_AS_ASKED = 6, 12
_CHECK_SECONDS, _TELL_SECONDS, _UNNOTICED_SECONDS = 0.5, 10, 0.15
# Without LLM_DEADLINE, so many times LLM_TIMEOUT. A model on a CPU writes a few tokens a second.
_HOSTED_DEADLINE, _LOCAL_DEADLINE = 5, 30
# A quota may be raised, so it is learnt again.
_QUOTA_MINUTES = 15


class _Pace:
    """What this process knows of one model's rate limit. All its calls wait here."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sent: deque[float] = deque()
        self._opens = self._gap = self._gaps_until = self._quota_until = 0.0
        self._quota = 0

    def take(self, requests: int) -> float:
        """Zero if `requests` may be sent now, which counts them; else the seconds to wait."""
        with self._lock:
            now, opens = time.monotonic(), self._opens
            while self._sent and self._sent[0] <= now - MINUTE:
                self._sent.popleft()
            over = len(self._sent) + min(requests - self._quota, 0)
            if now < self._quota_until and over > 0:
                opens = max(opens, self._sent[over - 1] + MINUTE)
            if opens > now:
                return opens - now
            if now < self._gaps_until:
                self._opens = now + self._gap
            self._sent.extend([now] * requests)
            return 0

    def refused(self, requests: int, wait: float, quota: int | None) -> None:
        with self._lock:
            now = time.monotonic()
            for _ in range(min(requests, len(self._sent))):
                self._sent.pop()
            self._opens = max(self._opens, now + wait)
            # Those who waited go one by one, or they would all be refused again.
            self._gap = min(wait / 10, 1)
            self._gaps_until = self._opens + 10 * self._gap
            if quota:
                self._quota, self._quota_until = quota, now + _QUOTA_MINUTES * MINUTE


_paces: defaultdict[Endpoint, _Pace] = defaultdict(_Pace)


class Attempts:
    """`requests` is what one try counts for: Google counts each text that it embeds."""

    def __init__(
        self, endpoint: Endpoint, settings: Settings, meter: Meter, requests: int = 1
    ) -> None:
        self._endpoint, self._meter, self._requests = endpoint, meter, requests
        times = _HOSTED_DEADLINE if endpoint.is_hosted else _LOCAL_DEADLINE
        self._seconds = settings.llm_deadline or times * settings.llm_timeout
        self._deadline = time.monotonic() + self._seconds
        self._pace = _paces[endpoint]
        self._errors = self._refusals = 0
        self._limit = f"{endpoint.service.label} says that the rate limit was reached."
        self._advice = f"{self._limit} Try again later."
        self._onlooker, self._waited = Onlooker.current(), False

    def admit(self, at_most: Callable[[], Estimate]) -> Record:
        """Wait until a try may be made. No budget is set aside during the wait."""
        self._check()
        while wait := self._pace.take(self._requests):
            self._pause(wait, self._limit, self._advice)
        if self._waited:
            self._onlooker.tell("Going on after the wait")
            self._waited = False
        return self._meter.admit(at_most)

    def failed(self, failure: Failure) -> None:
        """Raises unless another try is to be made."""
        if failure.rate_limit:
            self._refusals, self._advice = self._refusals + 1, failure.message
            most = _LIMITED_ATTEMPTS_AS_ASKED
            if (wait := failure.retry_after) is None:
                most, wait = _LIMITED_ATTEMPTS, FIRST_WAIT_SECONDS * 2**self._refusals
            if self._refusals >= most or wait > 2 * MINUTE:
                raise ModelFailed(failure.message)
            self._pace.refused(self._requests, wait, failure.requests_a_minute)
            return
        self._errors += 1
        if (wait := wait_before_retry(failure, self._errors)) is None:
            raise ModelFailed(failure.message)
        self._pause(wait, f"{self._endpoint.service.label} had an error.", failure.message)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Hangs up on the request made inside when its job is stopped, or at the deadline.

        It takes a second thread: while a model thinks, the one that reads is given nothing.
        """
        lines: list[socket.socket] = []
        endings: list[BaseException] = []
        done, lock = threading.Event(), threading.Lock()

        def hang_up() -> None:
            with lock:
                for line in lines:
                    with suppress(OSError):
                        line.shutdown(socket.SHUT_RDWR)

        def watch() -> None:
            while not done.wait(_CHECK_SECONDS):
                try:
                    self._check()
                    if time.monotonic() > self._deadline:
                        raise Overdue(self._seconds)
                except BaseException as ending:
                    endings.append(ending)
                    hang_up()

        # A copy, since TLS takes the original over.
        token = on_connect.set(lambda opened: lines.append(opened.dup()))
        threading.Thread(target=copy_context().run, args=[watch], daemon=True).start()
        try:
            yield
        except Exception:
            if not endings:
                raise
        else:
            return
        finally:
            done.set()
            on_connect.reset(token)
            hang_up()
            with lock:
                while lines:
                    lines.pop().close()
        raise endings[0]

    def _check(self) -> None:
        # A paid call is not broken off because the database is away for a moment.
        with suppress(Unavailable):
            self._onlooker.check()

    def _pause(self, seconds: float, why: str, giving_up: str) -> None:
        until = time.monotonic() + seconds
        if until > self._deadline:
            raise ModelFailed(giving_up)
        if seconds < _UNNOTICED_SECONDS:
            time.sleep(seconds)
            return
        # A command has no status line, and shows this instead.
        logger.warning("%s Waiting %.0f s", why, seconds)
        self._waited, told = True, math.inf
        while (left := until - time.monotonic()) > 0:
            # Again and again, as a call beside this one may have gone on.
            if told - left >= _TELL_SECONDS:
                self._onlooker.tell(f"{why} Waiting {counted(math.ceil(left), 'second')}")
                told = left
            time.sleep(min(left, _CHECK_SECONDS))
            self._check()


def wait_before_retry(failure: Failure, attempt: int) -> float | None:
    if not failure.passing or attempt == ATTEMPTS:
        return None
    if failure.retry_after is None:
        return FIRST_WAIT_SECONDS * attempt * random.uniform(0.5, 1)
    return failure.retry_after if failure.retry_after <= LONGEST_WAIT_SECONDS else None
