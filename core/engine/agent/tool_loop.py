"""The one tool loop: the model chooses tools until it has enough, or a cap is reached.

Tasks advance in rounds, side by side. That keeps the order of steps the same on every run of a
job, which its checkpoints rely on.
"""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from core.engine.agent.caps import Metered
from core.engine.agent.toolbox import Toolbox, Use
from core.engine.agent.transcript import Exchange, Task, messages_for
from core.engine.citations.ledger import Ledger
from core.errors import ModelFailed
from core.llm import Choice, Message, Model, count_prompt

# Rounds in a row that may bring nothing but errors and repeats.
_IDLE_ROUNDS = 2
_MOST_CALLS_A_ROUND = 4


class _Chosen(Metered):
    choice: Choice | None = None
    error: str | None = None


class ToolLoop:
    """`ledger` numbers the passages that the model is shown."""

    def __init__(
        self,
        model: Model,
        toolbox: Toolbox,
        *,
        purpose: str,
        max_output: int = 2048,
        most_rounds: int | None = None,
    ) -> None:
        self.ledger = Ledger()
        self._model, self._toolbox = model, toolbox
        self._purpose, self._max_output = purpose, max_output
        self._rounds, self._most_rounds = 0, most_rounds

    def run(self, tasks: Sequence[Task]) -> None:
        """Work on the tasks until each has its `answer`, or an `ended` that says why not."""
        meter, active = self._toolbox.meter, list(tasks)
        while active and not meter.reached:
            if not self._toolbox.steps_left or self._rounds == self._most_rounds:
                meter.reached = "steps"
                break
            choices = self._choose(active)
            self._act(choices)
            active = [task for task, _ in choices if task.ended is None]
        for task in tasks:
            task.ended = task.ended or "cap"

    def _choose(self, tasks: list[Task]) -> list[tuple[Task, Choice]]:
        """Each task's next calls. Ask's writer takes its turns aloud instead."""
        model, meter = self._model.for_side_jobs(), self._toolbox.meter
        offered = model.tools_cost(self._toolbox.specs)
        room = model.prompt_budget(self._max_output) - offered
        prompts = [messages_for(task, room, model, self.ledger) for task in tasks]
        read = sum(offered + count_prompt(prompt) for prompt in prompts)
        calls, first = len(tasks), model.most_output(self._max_output)
        if not meter.allows(model.estimate(calls, read, calls * first)):
            return []
        both = first + model.most_output(self._max_output, second_try=True)
        second_try = meter.cap_on(model.estimate(2 * calls, 2 * read, calls * both)) is None
        self._rounds += 1
        works = {
            f"choose {self._rounds}.{place}": partial(self._ask, model, prompt, second_try)
            for place, prompt in enumerate(prompts, 1)
        }
        choices = []
        for task, chosen in zip(tasks, meter.together(_Chosen, works), strict=True):
            if chosen.error:
                task.ended, task.error = "error", chosen.error
            elif chosen.choice and (chosen.choice.calls or chosen.choice.problem):
                choices.append((task, chosen.choice))
            elif chosen.choice:
                task.ended, task.answer = "answered", chosen.choice.text
                task.cut_off = chosen.choice.cut_off
        return choices

    def _ask(self, model: Model, messages: list[Message], second_try: bool) -> _Chosen:
        try:
            choice = model.choose(
                messages,
                self._toolbox.specs,
                purpose=self._purpose,
                max_output=self._max_output,
                second_try=second_try,
            )
        except ModelFailed as error:
            return _Chosen(error=str(error))
        return _Chosen(choice=choice)

    def _act(self, choices: list[tuple[Task, Choice]]) -> None:
        # In turns, so that one greedy task cannot use up the steps of the others.
        wanted = [
            [(place, call) for call in choice.calls[:_MOST_CALLS_A_ROUND]]
            for place, (_, choice) in enumerate(choices)
        ]
        calls = [pair for turn in zip_longest(*wanted) for pair in turn if pair]
        uses = self._toolbox.use([(choices[p][0].number, call) for p, call in calls])
        for place, (task, choice) in enumerate(choices):
            own = [use for (owner, _), use in zip(calls, uses, strict=False) if owner == place]
            task.idle_rounds = (
                0 if any(_is_news(use, task) for use in own) else task.idle_rounds + 1
            )
            task.exchanges.append(Exchange(choice, own))
            if task.idle_rounds > _IDLE_ROUNDS or _only_repeats(task):
                task.ended = "stuck"


def _is_news(use: Use, task: Task) -> bool:
    return not use.result.error and not any(use.result is old.result for old in task.uses)


def _only_repeats(task: Task) -> bool:
    """An error deserves another try or two, but a model that repeats itself twice has finished."""
    latest = [exchange.uses for exchange in task.exchanges[-_IDLE_ROUNDS:]]
    repeats = all(uses and all(use.step.repeated for use in uses) for uses in latest)
    return repeats and task.idle_rounds >= _IDLE_ROUNDS
