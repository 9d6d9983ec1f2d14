"""The team's accounts."""

from core.app.context import Context


class People:
    def __init__(self, core: Context) -> None:
        self._core = core
