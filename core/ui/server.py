"""Streamlit's pages as an ASGI application, beside other routes, and its HTTP server."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web.bootstrap import load_config_options

from core.app import App, running_app
from core.config import ROOT
from core.ui.profile.visitor import VISITOR_PAGE

_SECONDS_TO_FINISH_REQUESTS = 3
_SECONDS_TO_SAY_WHY = 2


def create_site(
    routes: Sequence[BaseRoute],
    middleware: Sequence[Middleware],
    *,
    host: str,
    port: int,
    public_url: str | None,
    on_start: Callable[[], None],
) -> st.App:
    @asynccontextmanager
    async def lifespan(_site: st.App) -> AsyncIterator[None]:
        running_app().profile.warm_up()
        on_start()
        yield

    routes = [*routes, VISITOR_PAGE]
    # This comes first: it makes Streamlit read the .streamlit folder beside Home.py.
    site = st.App(ROOT / "Home.py", routes=routes, middleware=middleware, lifespan=lifespan)
    # No config file or variable may change these: privacy and the guard's paths rest on them.
    load_config_options(
        {
            "browser.gatherUsageStats": False,
            "global.developmentMode": False,
            # It would print a page's uncaught error, message and all, past the log.
            "logger.enableRich": False,
            "server.address": host,
            "server.port": port,
            "server.baseUrlPath": "",
            "server.corsAllowedOrigins": [public_url] if public_url else [],
            "server.enableAgentApi": False,
            "server.enableStaticServing": False,
            "server.fileWatcherType": "none",
            "server.headless": True,
        }
    )
    return site


class OrderlyServer(uvicorn.Server):
    """Stops in order, so that each open stream still ends in a result."""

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
