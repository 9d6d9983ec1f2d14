"""Runs an agent's tool calls: side by side, each once, and no more of them than the cap."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from core.engine.agent.caps import Meter, Metered
from core.errors import SourcebookError
from core.llm import ToolCall, ToolSpec
from core.store.database import storable, storable_json
from core.store.jobs import database_was_away
from core.types import Emit, Hit, Noticed, Search, Step, StepTaken, no_events

_LONGEST_INPUT = 300


class ToolResult(Noticed, BaseModel):
    """The model reads `error`, `hits` and `text`. The rest is for the workflow."""

    text: str = ""
    hits: list[Hit] = []
    error: str | None = None
    searches: list[Search] = []
    addresses: list[str] = []
    redirects: dict[str, str] = {}
    fingerprints: dict[str, str] = {}


def _same_words(arguments: BaseModel) -> str:
    return " ".join(arguments.model_dump_json().casefold().split())


@dataclass(frozen=True)
class Tool:
    """The functions take `spec.arguments`. `run` may raise an error that the model should read."""

    spec: ToolSpec
    run: Callable[[Any], ToolResult]
    # Calls with the same key are one call.
    key: Callable[[Any], str] = _same_words
    # The arguments that `key` and `run` get. It raises if the call is not allowed at this point.
    admit: Callable[[Any], BaseModel] = lambda arguments: arguments


@dataclass(frozen=True)
class Use:
    step: Step
    result: ToolResult


class _Ran(Metered):
    result: ToolResult = ToolResult(error="It was given up at the cap on time.")


def call_to(tool: str, **arguments: str) -> ToolCall:
    """A call that the workflow makes itself, such as a search before the model's first turn."""
    return ToolCall(id="", name=tool, arguments=json.dumps(arguments))


class Toolbox:
    """A step is one call, also one that is refused or repeated: so every loop comes to an end."""

    def __init__(self, tools: Sequence[Tool], meter: Meter, emit: Emit = no_events) -> None:
        self.meter, self._emit = meter, emit
        self.specs = [tool.spec for tool in tools]
        self.uses: list[Use] = []
        self._tools = {tool.spec.name: tool for tool in tools}
        self._results: dict[str, ToolResult] = {}

    @property
    def steps_left(self) -> int:
        return 0 if self.meter.reached else self.meter.caps.steps - len(self.uses)

    def use(self, calls: Sequence[tuple[int | None, ToolCall]]) -> list[Use]:
        """Run each (sub-question, call). The calls beyond a cap are left out of what returns."""
        allowed = calls[: self.steps_left]
        works: dict[str, Callable[[], _Ran]] = {}
        planned: list[tuple[Step, str]] = []
        first_made: dict[str, str] = {}
        for number, (task, call) in enumerate(allowed, len(self.uses) + 1):
            name = storable(call.name)[:60]
            step, key = Step(number=number, sub_question=task, tool=name), ""
            try:
                tool, arguments = self._read(call, step)
            except SourcebookError as error:
                step.error = storable(str(error))
            else:
                key = f"{name} {tool.key(arguments)}"
                step.repeated = key in self._results or key in first_made
                if not step.repeated:
                    first_made[key] = f"tool {number}"
                    works[first_made[key]] = partial(_run, tool, arguments)
            planned.append((step, key))
        ran = self.meter.together(_Ran, works) if works else []
        self._results |= {key: each.result for key, each in zip(first_made, ran, strict=True)}
        if len(allowed) < len(calls):
            self.meter.reached = self.meter.reached or "steps"
        uses = []
        for step, key in planned:
            result = self._results[key] if key else ToolResult(error=step.error)
            step.results, step.error = len(result.hits), result.error
            uses.append(Use(step, result))
            self._emit(StepTaken(**dict(step)))
        self.uses += uses
        return uses

    def _read(self, call: ToolCall, step: Step) -> tuple[Tool, BaseModel]:
        step.input = storable(call.arguments)[:_LONGEST_INPUT]
        tool = self._tools.get(call.name)
        if tool is None:
            raise SourcebookError(
                f"There is no tool named '{step.tool}'. The tools are: {', '.join(self._tools)}."
            )
        try:
            given = storable_json(json.loads(call.arguments.strip() or "{}", strict=False))
            arguments = tool.spec.arguments.model_validate(given)
        except ValidationError as invalid:
            problems = "; ".join(
                f"{'.'.join(map(str, error['loc'])) or 'arguments'}: {error['msg']}"
                for error in invalid.errors()[:3]
            )
            raise SourcebookError(f"The arguments do not fit the tool ({problems}).") from None
        except (ValueError, RecursionError):
            raise SourcebookError("The arguments are not valid JSON.") from None
        step.input = " · ".join(str(value) for _, value in arguments if value)[:_LONGEST_INPUT]
        return tool, tool.admit(arguments)


def _run(tool: Tool, arguments: BaseModel) -> _Ran:
    try:
        return _Ran(result=tool.run(arguments))
    except SourcebookError as error:
        if database_was_away(error):
            raise
        return _Ran(result=ToolResult(error=str(error)))
