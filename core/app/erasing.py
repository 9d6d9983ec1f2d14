"""Deleting, and what stays afterwards."""

from core.app.context import Context


class Erasing:
    def __init__(self, core: Context) -> None:
        self._core = core
