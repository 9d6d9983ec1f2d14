"""Limits on how often a user may call, and on the size of a request's body."""

import math
import re
import time
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.api import visitors
from core.api.errors import error_response
from core.app.accounts import network_of
from core.config import Settings
from core.types.profile import TOO_LONG

MAX_JSON_MB = 1
MAX_UPLOAD_MB = 200
# Holds the longest sources that can be checked, even with each character escaped as \uXXXX.
MAX_CHECK_MB = 32
_LARGER = {
    "/api/ingest": MAX_UPLOAD_MB,
    "/api/check": MAX_CHECK_MB,
    "/api/explainer/jobs": MAX_CHECK_MB,
}
_VISITOR_BYTES = 32 * 1024
_LENGTH = re.compile(r"\s*[0-9]{1,30}\s*")

_MINUTE = 60.0


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._inner = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._inner(scope, receive, send)
            return
        megabytes = _LARGER.get(scope["path"], MAX_JSON_MB)
        declared = Headers(scope=scope).get("content-length", "0")
        received = 0

        def check(size: int) -> None:
            if scope["path"] == visitors.ROUTE and size > _VISITOR_BYTES:
                raise HTTPException(400, TOO_LONG)
            if size > megabytes * 1024 * 1024:
                raise HTTPException(413, f"The request is larger than {megabytes} MB.")

        async def receive_within_limit() -> Message:
            nonlocal received
            if not _LENGTH.fullmatch(declared):
                raise HTTPException(400, "Content-Length must be a number of bytes.")
            check(int(declared))
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        await self._inner(scope, receive_within_limit, send)


class Allowances:
    """A minute's requests may come at once; each is given back at the steady rate."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute, self._clock = per_minute, clock
        # What each key had left, and when.
        self._left: dict[str, tuple[float, float]] = {}
        self._swept = clock()

    def take(self, key: str) -> int:
        """0 if the request may go on; otherwise the seconds until one may."""
        if not self.per_minute:
            return 0
        now, per_second = self._clock(), self.per_minute / _MINUTE
        if now - self._swept > _MINUTE:
            self._swept = now
            self._left = {k: each for k, each in self._left.items() if now - each[1] < _MINUTE}
        left, then = self._left.get(key, (self.per_minute, now))
        left = min(self.per_minute, left + (now - then) * per_second)
        if left < 1:
            return math.floor((1 - left) / per_second) + 1
        self._left[key] = (left - 1, now)
        return 0


class RateLimit:
    """It stands behind the guard, which has named the user and the client's true address."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._inner = app
        self._users = Allowances(settings.api_requests_per_minute)
        self._addresses = Allowances(settings.public_requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._refusal(scope) if scope["type"] == "http" else None
        await (handler or self._inner)(scope, receive, send)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        area, user = area_of(scope), scope.get("state", {}).get("user")
        if area in ("api", "v1") and user:
            allowances, key, who = self._users, user.id, "user"
        elif area in ("shared", "feeds"):
            address = scope["client"][0] if scope.get("client") else None
            allowances, key, who = self._addresses, network_of(address), "address"
        else:
            return None
        if not (wait := allowances.take(key)):
            return None
        return error_response(
            "too_many_requests",
            f"Too many requests: one {who} may make {allowances.per_minute:,} a minute. "
            f"Try again in {wait} s.",
            {"Retry-After": str(wait)},
        )


def area_of(scope: Scope) -> str:
    """The first part of the path."""
    path: str = scope["path"]
    return path.lstrip("/").partition("/")[0]
