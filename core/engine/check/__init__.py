"""Judges whether sources say what a claim says, on this machine and with no key."""

from core.engine.check.judgement import Case, Evidence, Judgement
from core.engine.check.local import Checker, checker

__all__ = ["Case", "Checker", "Evidence", "Judgement", "checker"]
