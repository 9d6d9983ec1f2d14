"""Saved questions that run on a schedule."""

from typing import TYPE_CHECKING

from core.app.context import Context

if TYPE_CHECKING:
    from core.engine.worker import Handler


class Digests:
    def __init__(self, core: Context) -> None:
        self._core = core

    def handlers(self) -> "dict[str, Handler]":
        return {}
