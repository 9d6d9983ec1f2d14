"""Evaluation runs and their cases."""

from core.app.context import Context


class Evaluation:
    def __init__(self, core: Context) -> None:
        self._core = core

    def handlers(self) -> dict:
        return {}
