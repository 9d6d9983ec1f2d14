"""Starting and stopping."""

from __future__ import annotations

import errno
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from core import logs
from core.cli.base import Number, Options, open_app, pass_options, shared_options
from core.cli.output import note
from core.errors import Unavailable

if TYPE_CHECKING:
    from core.app import App

_LARGEST_PAGE_MESSAGE = 200 * 1024 * 1024


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens it to others.")
@click.option("--port", type=Number(0, 65535), default=8501, show_default=True)
@shared_options
@pass_options
def serve(options: Options, host: str, port: int) -> None:
    """Serve the pages and the API on one port."""
    # uvicorn raises the signal again once it has stopped.
    become_a_service()
    with suppress(KeyboardInterrupt), _reserve(host, port) as listener, open_app() as (app, _):
        password = app.accounts.prepare()
        app.models.prepare_behind()
        app.start_worker()
        settings = app.settings()
        url = _local_url(host, listener.getsockname()[1])
        if password:
            hint = password
        elif settings.access_password:
            hint = "the one in ACCESS_PASSWORD"
        else:
            hint = "unchanged (`sourcebook password` sets a new one)"
        public = f" ({settings.public_url})" if settings.public_url else ""

        def announce() -> None:
            options.report(
                {"url": url, "password": password},
                f"\nSourcebook is at {url}{public}\nPassword: {hint}\n",
            )
            note("Press Ctrl-C to stop.")

        _run(app, listener, announce)
    exit_now()


def become_a_service() -> None:
    """Take over logging, and let either signal close the app as Ctrl-C does."""
    from core.config import parse_settings, read_environment

    logs.configure(parse_settings(read_environment(), complete=False))
    # A shell starts a background job with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)


def exit_now() -> None:
    """A normal exit would wait for every model call under way. Their jobs were handed over."""
    logs.flush()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


def _run(app: App, listener: socket.socket, announce: Callable[[], None]) -> None:
    from starlette.middleware import Middleware

    from core.api import Guard, create_api, routes_to
    from core.app import set_running_app
    from core.ui.server import OrderlyServer, create_site

    set_running_app(app)
    host, port = listener.getsockname()[:2]
    site = create_site(
        routes_to(create_api(app)),
        [Middleware(Guard, sourcebook=app)],
        host=host,
        port=port,
        public_url=app.settings().public_url,
        on_start=announce,
    )
    server = OrderlyServer(
        app,
        site,
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,  # The guard reads them, once it has noted who really connected.
        ws_max_size=_LARGEST_PAGE_MESSAGE,
    )
    try:
        listener.listen(server.config.backlog)
    except OSError as error:
        raise _cannot_listen(host, port, error) from None
    logging.getLogger("uvicorn.error").addFilter(_not_cut_off_by_shutdown)
    server.run([listener])


def _not_cut_off_by_shutdown(record: logging.LogRecord) -> bool:
    """Stopping cancels the requests that will not end, such as slow downloads. It is no error."""
    from asyncio import CancelledError

    cancelled = record.exc_info and isinstance(record.exc_info[1], CancelledError)
    return not cancelled and "graceful shutdown exceeded" not in str(record.msg)


def _reserve(host: str, port: int) -> socket.socket:
    """Bind before the slow start-up, so that a taken port is reported at once."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP
    )
    try:
        # On Windows this option would let two servers share the port.
        if os.name != "nt":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise _cannot_listen(host, port, error) from None
    return listener


def _cannot_listen(host: str, port: int, error: OSError) -> Unavailable:
    if error.errno == errno.EADDRINUSE:
        return Unavailable(
            f"Port {port} is already in use, perhaps by another Sourcebook. "
            "Stop that program, or choose another port with --port."
        )
    return Unavailable(f"Cannot listen on {host}, port {port}: {error.strerror}.")


def _local_url(host: str, port: int) -> str:
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@click.command()
@shared_options
@pass_options
def stop(options: Options) -> None:
    """Stop this home's local Postgres."""
    from core.app import App

    stopped = App.stop_database()
    readable = "Stopped the local database." if stopped else "No local database was running."
    options.report({"stopped": stopped}, readable)


COMMANDS = (serve, stop)
