"""Explainers."""

from core.app.context import Context


class Explaining:
    def __init__(self, core: Context) -> None:
        self._core = core

    def handlers(self) -> dict:
        return {}
