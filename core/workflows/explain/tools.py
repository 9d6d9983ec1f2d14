"""What the waves work with, and how they ask a model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from core.engine.check import Checker
from core.engine.check.judge.source_text import SourceText
from core.errors import ModelFailed
from core.jobs.steps import Steps
from core.llm import Model
from core.prompts import prompt_in
from core.types import Tier
from core.types.explain import ExplainConfig

Shape = TypeVar("Shape", bound=BaseModel)

# For the labels around a request, and for the correction that a retry adds.
_SPARE_TOKENS = 450
_LEAST_ROOM = 300


@dataclass(frozen=True)
class Tools:
    source: SourceText
    focus: str
    config: ExplainConfig
    model: Callable[[Tier], Model]
    checker: Checker
    steps: Steps


prompt = prompt_in(__file__)


def ask(model: Model, task: str, shape: type[Shape], purpose: str, *request: str) -> Shape:
    """`task` names the prompt. Empty parts of the request are left out."""
    messages = [
        {"role": "system", "content": prompt(task)},
        {"role": "user", "content": "\n\n".join(filter(None, request))},
    ]
    return model.structured(messages, shape, purpose=purpose)


def fixed_cost(model: Model, task: str, shape: type[BaseModel]) -> int:
    return model.count(prompt(task) + json.dumps(shape.model_json_schema())) + _SPARE_TOKENS


def enough(room: int, model: Model) -> int:
    if room < _LEAST_ROOM:
        raise ModelFailed(
            f"The window of {model.name} ({model.window:,} tokens) is too small for Explain. "
            "Raise LLM_CONTEXT_WINDOW, or choose another model."
        )
    return room
