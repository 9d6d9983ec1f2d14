"""A task of the tool loop, and its history as messages that fit the model's window."""

from dataclasses import dataclass, field
from typing import Literal

from core.engine.agent.toolbox import ToolResult, Use
from core.engine.citations.delimiting import delimited
from core.engine.citations.ledger import Ledger
from core.llm import Choice, Message, Model, count_prompt
from core.llm.json_tools import as_text
from core.types import Hit

# Even a model with a huge window is billed for every result again in every round.
_MOST_TOKENS_A_RESULT = 2500
_LEAST_TOKENS_A_RESULT = 40
_WORTH_ADDING = 500
_SHARE_OF_THE_NEWEST = 0.6
_NOT_RUN = "This call was not run: make fewer calls at a time."
_SEEN = "You made this call before, so it was not run again. Try another, or finish."
_NO_ROOM = "(Left out here for lack of room. The passages are kept.)"


@dataclass(frozen=True)
class Exchange:
    choice: Choice
    uses: list[Use]


@dataclass
class Task:
    """`opening` is what was looked up before the first call; it is shown after `request`."""

    instruction: str
    request: str
    opening: list[Use] = field(default_factory=list)
    number: int | None = None
    exchanges: list[Exchange] = field(default_factory=list)
    idle_rounds: int = 0
    ended: Literal["answered", "cap", "stuck", "error"] | None = None
    answer: str = ""
    cut_off: bool = False
    error: str | None = None
    # The messages of its latest turn.
    sent: list[Message] = field(default_factory=list)

    @property
    def uses(self) -> list[Use]:
        return self.opening + [use for exchange in self.exchanges for use in exchange.uses]

    @property
    def hits(self) -> list[Hit]:
        return [hit for use in self.uses for hit in use.result.hits]


def messages_for(task: Task, room: int, model: Model, ledger: Ledger) -> list[Message]:
    """The messages for the task's next turn.

    A provider may refuse a model's reasoning back once anything before it has changed. So such a
    history only grows. When it no longer fits it begins anew, as plain text without the reasoning.
    """
    if not any(exchange.choice.has_reasoning for exchange in task.exchanges):
        task.sent = _refitted(task, room, model, ledger)
        return task.sent
    last = task.exchanges[-1]
    left = room - count_prompt([*task.sent, last.choice.message]) - _overhead(last)
    if left >= _WORTH_ADDING * len(last.uses):
        texts = _texts(task.uses, left, model, ledger, len(task.uses) - len(last.uses))
        task.sent = [*task.sent, *_turn(last, texts, model)]
    else:
        task.sent = as_text(_refitted(task, room, model, ledger))
    return task.sent


def _refitted(task: Task, room: int, model: Model, ledger: Ledger) -> list[Message]:
    """Newer results get more of the room. When even short ones overflow, old rounds go whole."""
    room -= model.count(task.instruction + task.request) + 40 + 40 * len(task.opening)
    kept: list[Exchange] = []
    for exchange in reversed(task.exchanges):
        cost = count_prompt([exchange.choice.message]) + _overhead(exchange)
        if cost > (room / 2 if kept else room):
            break
        kept.insert(0, exchange)
        room -= cost
    texts = _texts(task.opening + [use for each in kept for use in each.uses], room, model, ledger)
    found = [
        f"{use.step.tool}({use.step.input[:80]}) gave:\n{texts.pop(0)}" for use in task.opening
    ]
    messages: list[Message] = [
        {"role": "system", "content": task.instruction},
        {"role": "user", "content": "\n\n".join([*found, task.request])},
    ]
    for exchange in kept:
        messages += _turn(exchange, [texts.pop(0) for _ in exchange.uses], model)
    return messages


def _overhead(exchange: Exchange) -> int:
    return max(1, len(exchange.choice.calls)) * 2 * _LEAST_TOKENS_A_RESULT


def _turn(exchange: Exchange, texts: list[str], model: Model) -> list[Message]:
    choice = exchange.choice
    not_run = [_NOT_RUN] * (len(choice.calls) - len(texts))
    return [choice.message, *model.results(choice, texts + not_run)]


def _texts(uses: list[Use], room: int, model: Model, ledger: Ledger, start: int = 0) -> list[str]:
    """What the model is told of each use from `start` on."""
    for use in uses:
        for hit in use.result.hits:
            ledger.add(hit)
    texts: list[str] = []
    for place, use in reversed(list(enumerate(uses))[start:]):
        if any(use.result is earlier.result for earlier in uses[:place]):
            texts.insert(0, _SEEN)
            continue
        share = min(
            int(room * _SHARE_OF_THE_NEWEST) if place > start else room, _MOST_TOKENS_A_RESULT
        )
        texts.insert(0, _told(use.result, share, model, ledger))
        room -= model.count(texts[0])
    return texts


def _told(result: ToolResult, room: int, model: Model, ledger: Ledger) -> str:
    if result.error:
        return f"Error: {shortened(result.error, max(room, _LEAST_TOKENS_A_RESULT), model)}"
    if not (result.hits or result.text):
        return "Nothing was found."
    text = shortened(result.text, room // 2 if result.hits else room, model)
    room -= model.count(text)
    parts: list[str] = []
    for hit in result.hits:
        n, title = ledger.add(hit).n, hit.title or hit.name
        if (cost := model.count(delimited(n, title, [hit]))) > room:
            spare = room - (cost - model.count(hit.text))
            if not parts and spare >= _LEAST_TOKENS_A_RESULT:
                cut = hit.cut(0, len(shortened(hit.text, spare, model)))
                parts.append(delimited(n, title, [cut]))
            break
        parts.append(delimited(n, title, [hit]))
        room -= cost + 1
    return "\n".join(filter(None, [*parts, text])) or _NO_ROOM


def shortened(text: str, tokens: int, model: Model) -> str:
    while text and (cost := model.count(text)) > tokens:
        text = text[: max(0, min(len(text) - 1, len(text) * tokens // cost))]
    return text
