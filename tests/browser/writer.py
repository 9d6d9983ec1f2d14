"""The stand-in model of the browser tests."""

from tests.servers.models import ModelServer, Scripted, prompt_of

QUESTION = "When does the Skerrow ferry leave?"
FOLLOW_UPS = [
    f"When does the Skerrow ferry leave {when}?" for when in ("in May", "on Sunday", "today")
]


class Writer(ModelServer):
    """Rewrites and suggests by itself, so that `reply` scripts only the answers."""

    answer_calls: list

    def _next(self, request):
        prompt = prompt_of(request)
        if "Three follow-up questions" in prompt:
            return Scripted("\n".join(FOLLOW_UPS))
        if "Standalone question" in prompt:
            return Scripted(QUESTION)
        self.answer_calls.append(request)
        return super()._next(request)
