"""Language models. This package alone imports litellm, and only when a model is first used."""

from core.llm.model import Model
from core.llm.providers import configured_models
from core.llm.request import Message, Reply, count_prompt
from core.llm.runtime import warm
from core.llm.tools import Choice, ToolCall, ToolSpec
from core.llm.usage import Meter, Onlooker, total_estimate, total_usage

__all__ = [
    "Choice",
    "Message",
    "Meter",
    "Model",
    "Onlooker",
    "Reply",
    "ToolCall",
    "ToolSpec",
    "configured_models",
    "count_prompt",
    "total_estimate",
    "total_usage",
    "warm",
]
