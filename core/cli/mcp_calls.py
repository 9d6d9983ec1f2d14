"""Runs an MCP tool's work on a thread, and tells the client how it is going."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, TypeVar

import anyio.to_thread
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from core import logs
from core.errors import Forbidden, SourcebookError
from core.types import User

if TYPE_CHECKING:
    from core.app import App

T = TypeVar("T")
# Takes a line of progress, or None for none. Raises once the client has cancelled the call.
Tell = Callable[[str | None], None]

_POLL_SECONDS = 0.1
# Clients give up on a call that stays silent.
_REPEAT_SECONDS = 10


class _Cancelled(BaseException):
    """No `Exception`, so that no workflow takes it for a failure to record."""


class Calls:
    """The app opens at the first call, so the handshake waits for neither database nor models."""

    def __init__(self, user_name: str | None) -> None:
        self._user_name = user_name
        self._opening = threading.Lock()
        self._app: App | None = None

    async def run(self, context: Context, work: Callable[[App, User, Tell], T]) -> T:
        news: deque[str] = deque()
        ended = threading.Event()

        def tell(line: str | None) -> None:
            if ended.is_set():
                raise _Cancelled
            if line:
                news.append(line)

        def call() -> T:
            app = self._opened(tell)
            return work(app, self._user(app), tell)

        running = asyncio.ensure_future(anyio.to_thread.run_sync(call, abandon_on_cancel=True))
        steps, line, told_at = count(1), "Working", time.monotonic()
        try:
            while news or not running.done():
                if news or time.monotonic() - told_at > _REPEAT_SECONDS:
                    line, told_at = news.popleft() if news else line, time.monotonic()
                    await context.report_progress(next(steps), message=line)
                else:
                    await asyncio.wait([running], timeout=_POLL_SECONDS)
            return running.result()
        except SourcebookError as error:
            raise ToolError(str(error)) from None
        finally:
            ended.set()
            running.cancel()

    def _opened(self, tell: Tell) -> App:
        with self._opening:
            if self._app is None:
                tell("Opening the library")
                from core.app import App

                self._app = App.open()
                logs.configure(self._app.settings())
            return self._app

    def _user(self, app: App) -> User:
        """Looked up for each call, since an account may be disabled while the client runs."""
        owner = app.accounts.owner()
        if self._user_name is None:
            return owner
        if app.people.account(owner, self._user_name).disabled:
            raise Forbidden(f"The account '{self._user_name}' is disabled.")
        return app.accounts.user_named(self._user_name)
