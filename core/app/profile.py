"""Profile Q&A."""

from core.app.context import Context


class Profile:
    def __init__(self, core: Context) -> None:
        self._core = core
