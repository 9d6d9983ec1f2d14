"""An HTTP server that stops in order, so that each open stream still ends in a result."""

import asyncio
import socket
import time
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from core.app import App

_SECONDS_TO_FINISH_REQUESTS = 3
_SECONDS_TO_SAY_WHY = 2


class OrderlyServer(uvicorn.Server):
    def __init__(self, app: App, site: ASGIApp, **options: Any) -> None:
        self._app, self._site, self._open_requests = app, site, 0
        options |= {"interface": "asgi3", "timeout_graceful_shutdown": _SECONDS_TO_SAY_WHY}
        super().__init__(uvicorn.Config(self._counted, **options))

    async def _counted(self, scope: Scope, receive: Receive, send: Send) -> None:
        # An open page's socket never ends by itself, so it is not waited for.
        is_request = scope["type"] == "http"
        self._open_requests += is_request
        try:
            await self._site(scope, receive, send)
        finally:
            self._open_requests -= is_request

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.stopping.set()
        deadline = time.monotonic() + _SECONDS_TO_FINISH_REQUESTS
        while self._open_requests and time.monotonic() < deadline and not self.force_exit:
            await asyncio.sleep(0.05)
        # The jobs are handed over, and whoever still waits for one is told so.
        await asyncio.to_thread(self._app.close)
        await super().shutdown(sockets)
