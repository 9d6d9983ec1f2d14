"""Language models. This package alone imports litellm, and only when a model is first used."""

from core.llm.model import Model
from core.llm.providers import configured_models
from core.llm.request import Message, Reply
from core.llm.runtime import warm
from core.llm.usage import total_usage

__all__ = ["Message", "Model", "Reply", "configured_models", "total_usage", "warm"]
