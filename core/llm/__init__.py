"""Language models. This package alone imports litellm, and only when a model is first used."""

from core.llm.model import Model, drained
from core.llm.providers import configured_models
from core.llm.request import Message, Reply, count_prompt
from core.llm.runtime import warm
from core.llm.tools import Choice, ToolCall, ToolSpec
from core.llm.usage import Meter, total_estimate, total_usage

__all__ = [
    "Choice",
    "Message",
    "Meter",
    "Model",
    "Reply",
    "ToolCall",
    "ToolSpec",
    "configured_models",
    "count_prompt",
    "drained",
    "total_estimate",
    "total_usage",
    "warm",
]
