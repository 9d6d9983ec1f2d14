"""The gate in front of the API and of Streamlit's own routes. It runs before a body is read."""

import logging
import os
import re
import time
from http import HTTPMethod
from typing import Any, cast
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from core import logs
from core.api import visitors
from core.api.errors import error_response
from core.api.limits import RateLimit, area_of
from core.app import App
from core.errors import SourcebookError
from core.types import User

_GUARDED = {"api", "v1", "media", "_stcore", "cv"}
# What Streamlit needs to draw the sign-in page. Pages check the cookie on every rerun.
_OPEN = {"/_stcore/health", "/_stcore/host-config", "/_stcore/stream"}
_OPEN_FOLDER = "/_stcore/bidi-components/"
_MALFORMED_PATH = re.compile(r"^//|[\x00\\]|/\.\.(/|$)")
_READS = {"GET", "HEAD", "OPTIONS"}

logger = logging.getLogger(__name__)

_LOGGED = {"api", "v1", "auth", "shared", "feeds"}


def is_guarded(path: str) -> bool:
    if path.rstrip("/") in _OPEN or path.startswith(_OPEN_FOLDER):
        return False
    return path.lstrip("/").partition("/")[0] in _GUARDED


def _host_of(url: str) -> str | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    default_port = ":443" if parts.scheme == "https" else ":80"
    return parts.netloc.lower().removesuffix(default_port) or None


def _bearer_token(request: HTTPConnection) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


class Guard:
    def __init__(self, app: ASGIApp, sourcebook: App) -> None:
        # The server leaves this to us, since a profile's visitors are told by their true address.
        proxies = os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1")
        limited = RateLimit(app, sourcebook.settings())
        self._inner = cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, limited), proxies))
        self._logged = RequestLog(self._guarded)
        self._accounts, self._settings = sourcebook.accounts, sourcebook.settings
        self._public_host = _host_of(sourcebook.settings().public_url or "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._logged(scope, receive, send)

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._inner
        if scope["type"] == "websocket":
            # Streamlit would accept any localhost origin, and for others look up our public IP.
            if not self._is_own_origin(HTTPConnection(scope)):
                handler = WebSocketClose(code=1008)
        elif scope["type"] == "http":
            cors: dict[str, str] = {}
            send = _with_safe_headers(send, cors, private=is_guarded(scope["path"]))
            try:
                handler = await self._gate(HTTPConnection(scope), cors) or handler
            except SourcebookError:
                # The cause names the database's address, and the caller is still a stranger.
                handler = error_response("unavailable", "The database is not available.")
        await handler(scope, receive, send)

    async def _gate(self, request: HTTPConnection, cors: dict[str, str]) -> Response | None:
        """The reply to give in the application's place, if any. Fills in `cors`."""
        path, method = request.scope["path"], request.scope["method"]
        if path not in (visitors.ROUTE, visitors.PAGE):
            return await self._refusal(request)
        settings = await run_in_threadpool(self._settings)
        request.state.address = visitors.address_of(request, settings.abuse_trusted_proxies)
        refusal = await self._refusal(request)
        if not settings.profile_published:
            if refusal and path == visitors.PAGE:
                return visitors.closed_page(settings.profile_allowed_origins)
            return refusal
        if path == visitors.ROUTE:
            cors |= visitors.cors_headers(request, settings.profile_allowed_origins)
        if cors and method == "OPTIONS":
            return Response(status_code=204)
        if refusal is None:
            return None
        # A cookie that another site's page sent along gives no more than a stranger has.
        request.state.user = None
        if cors or (path == visitors.PAGE and method in _READS) or self._is_own_origin(request):
            return None
        return error_response(
            "forbidden",
            "This site may not ask. The owner can add it to PROFILE_ALLOWED_ORIGINS, "
            "or behind a proxy set PUBLIC_URL.",
        )

    async def _refusal(self, request: HTTPConnection) -> Response | None:
        path, by_token = request.scope["path"], False
        if is_guarded(path):
            token = _bearer_token(request)
            by_token = token is not None
            request.state.user = await run_in_threadpool(self._identify, request, token)
            if request.state.user is None:
                return error_response(
                    "unauthorized",
                    "Sign in, or send Authorization: Bearer with a token from "
                    "`sourcebook token create`.",
                    {"WWW-Authenticate": "Bearer"},
                )
            # Streamlit would refuse these too, but not in the API's shape.
            if _MALFORMED_PATH.search(path):
                return error_response("bad_input", "The path is malformed.")
        if by_token or request.scope["method"] in _READS or self._is_own_origin(request):
            return None
        return error_response(
            "forbidden", "This request came from another site. Behind a proxy, set PUBLIC_URL."
        )

    def _identify(self, request: HTTPConnection, token: str | None) -> User | None:
        if token is not None:
            return self._accounts.user_for_token(token)
        return self._accounts.user_for_cookie(request.cookies.get(self._accounts.cookie_name))

    def _is_own_origin(self, request: HTTPConnection) -> bool:
        """SameSite is not enough: to a browser, another port of this host is the same site."""
        headers = request.headers
        source = headers.get("origin") or headers.get("referer")
        if source is None:
            return headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        host = _host_of(source)
        return host is not None and host in (headers.get("host", "").lower(), self._public_host)


def _with_safe_headers(send: Send, cors: dict[str, str], *, private: bool) -> Send:
    async def send_safely(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(cors)
            if "frame-ancestors" not in headers.get("Content-Security-Policy", ""):
                headers.setdefault("X-Frame-Options", "SAMEORIGIN")
            headers.setdefault("Referrer-Policy", "same-origin")
            if private:
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cache-Control"] = "no-store"
        await send(message)

    return send_safely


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
