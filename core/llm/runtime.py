"""Imports litellm, which takes seconds, so that it is quiet and reaches nothing by itself."""

import logging
import os
import socket
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

_BEFORE_IMPORT = {
    # In its default mode litellm loads whichever .env it finds into the environment.
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}
_importing = threading.Lock()
# Hears of each connection that litellm opens in this context.
on_connect: ContextVar[Callable[[socket.socket], object] | None] = ContextVar(
    "on_connect", default=None
)


def load_litellm() -> Any:
    with _importing:
        return _import()


def warm() -> None:
    """Import litellm now, so that the first question does not wait for it."""
    load_litellm()


@cache
def _import() -> Any:
    os.environ.update(_BEFORE_IMPORT)
    import litellm

    library: Any = litellm
    library.telemetry = False
    library.suppress_debug_info = True
    library.disable_hf_tokenizer_download = True
    library.disable_streaming_logging = True
    # Its log lines quote prompts and providers' errors, which may repeat a key.
    logging.getLogger("LiteLLM").disabled = True
    _trace_connections(library)
    return library


def _trace_connections(litellm: Any) -> None:
    """litellm cannot end a request that is waiting for its reply, so we need the socket."""
    create = litellm.HTTPHandler.create_client

    def traced(handler: Any) -> Any:
        client = create(handler)
        client.event_hooks["request"].append(_trace)
        return client

    litellm.HTTPHandler.create_client = traced
    # For the routes that go through OpenAI's library.
    litellm.client_session = traced(litellm.HTTPHandler())


def _trace(request: Any) -> None:
    def heard(event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete") and (tell := on_connect.get()):
            tell(details["return_value"].get_extra_info("socket"))

    request.extensions["trace"] = heard
    # A connection that is used again would not be heard of.
    request.headers["Connection"] = "close"
