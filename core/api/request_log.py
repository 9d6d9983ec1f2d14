"""One log line for each request. It names the route: a path or query may hold a token or a name."""

import logging
import os
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core import logs
from core.api.rates import area_of

logger = logging.getLogger(__name__)

_LOGGED = {"api", "v1", "auth", "shared", "feeds"}


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._inner = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or area_of(scope) not in _LOGGED or _is_poll(scope):
            await self._inner(scope, receive, send)
            return
        run_id, began, failure = os.urandom(8).hex(), time.perf_counter(), None
        reply: dict[str, object] = {}

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message.get("headers", ()), (b"x-request-id", run_id.encode())]
                message["headers"], reply["status"] = headers, message["status"]
                if job_id := dict(headers).get(b"x-job-id"):
                    reply["job_id"] = job_id.decode()
            await send(message)

        with logs.run(run_id):
            try:
                await self._inner(scope, receive, send_with_id)
            except Exception as error:
                failure = error
                # Once answered, it is this line's to tell: the server's own would have no run id.
                if not reply:
                    raise
            finally:
                ms = round(1000 * (time.perf_counter() - began), 1)
                more = logs.fields(**_described(scope), **reply, ms=ms)
                level = logging.ERROR if failure else logging.INFO
                logger.log(level, "Request", exc_info=failure, extra=more)


def _is_poll(scope: Scope) -> bool:
    """Every open page asks this every few seconds."""
    return (scope["method"], scope["path"]) == ("GET", "/auth/session")


def _described(scope: Scope) -> dict[str, object]:
    area, user = f"/{area_of(scope)}", scope.get("state", {}).get("user")
    # An included router's route does not know the prefix that it was included under.
    route = getattr(scope.get("route"), "path", "/{rest:path}")
    return {
        "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else "other",
        "route": route if route == area or route.startswith(area + "/") else area + route,
        "user_id": user.id if user else None,
    }
