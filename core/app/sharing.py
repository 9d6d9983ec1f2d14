"""Read-only links."""

from core.app.context import Context


class Sharing:
    def __init__(self, core: Context) -> None:
        self._core = core
