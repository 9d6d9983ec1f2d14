"""Ask as a job."""

from collections.abc import Callable

from core.engine.walk.tools import Tools
from core.engine.walk.turns import TurnKind
from core.types import Answer, Question, Turn, Usage
from core.workflows.ask.workflow import ask


class AskJob(TurnKind[Question]):
    name, input, makes = "ask", Question, "answer"
    # An answer must not wait behind reports.
    queued = False

    def answer(
        self, question: Question, earlier: list[Turn], tools: Tools, spent: Callable[[], Usage]
    ) -> Answer:
        return ask(question, earlier, tools)


KINDS = [AskJob]
