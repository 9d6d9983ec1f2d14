"""Evaluation suites. Each is a module of its own name that defines `SUITE`."""

from importlib import import_module
from typing import get_args

from core.evals.suites.base import Loaded, Suite, Trial, fingerprint, sample
from core.types.evaluation import SuiteName

__all__ = ["SUITE_NAMES", "Loaded", "Suite", "Trial", "fingerprint", "sample", "suite_named"]

SUITE_NAMES: tuple[SuiteName, ...] = get_args(SuiteName)


def suite_named(name: SuiteName) -> type[Suite]:
    suite: type[Suite] = import_module(f"{__name__}.{name}").SUITE
    return suite
