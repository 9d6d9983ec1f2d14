"""Threads and reports as files."""

from core.app.context import Context


class Exports:
    def __init__(self, core: Context) -> None:
        self._core = core
