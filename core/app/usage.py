"""What model calls have cost."""

from core.app.context import Context


class Spending:
    def __init__(self, core: Context) -> None:
        self._core = core
