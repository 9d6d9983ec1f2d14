"""Streamlit's pages as an ASGI application, beside other routes."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import BaseRoute
from streamlit.web.bootstrap import load_config_options

from core.app import running_app
from core.config import ROOT
from core.ui.profile.visitor import VISITOR_PAGE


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
