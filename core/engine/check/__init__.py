"""Judges whether sources say what a claim says, on this machine and with no key."""

from core.engine.check.judge import Checker, checker
from core.engine.check.judgement import Case, Evidence, Judgement

__all__ = ["Case", "Checker", "Evidence", "Judgement", "checker"]
