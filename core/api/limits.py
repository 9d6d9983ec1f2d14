"""Caps on request bodies, whether or not they declare a length."""

import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.api import visitors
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
