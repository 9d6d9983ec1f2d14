"""Ask: one question, one search, one cited answer."""

from core.workflows.ask.tools import Tools
from core.workflows.ask.workflow import ask

__all__ = ["Tools", "ask"]
