"""A stand-in model for Ask, Research and Explain at once. It tests plumbing, not quality."""

import json
import threading
from dataclasses import replace

from tests.explain.scripted import Script, task_of
from tests.researching import stage_of
from tests.servers.models import Scripted, prompt_of

FINDINGS = {
    "When did the Aldmoor Bridge open?": "The Aldmoor Bridge opened in 1932 [1].",
    "Who designed the Aldmoor Bridge?": "Tova Lindqvist designed the Aldmoor Bridge [1].",
    "How long is the Aldmoor Bridge's main span?": "Its main span measures 410 metres [1].",
}
# What a whole answer or report holds, each once.
SENTENCES = list(FINDINGS.values())


class Provider:
    """A `ModelServer` responder. `fault` changes every reply, and `flowing` can hold them."""

    def __init__(self, delay=0.0):
        self.fault, self.flowing = {}, threading.Event()
        self.flowing.set()
        self._delay, self._explain = delay, Script()

    def __call__(self, request):
        try:
            task_of(request)
        except StopIteration:
            reply = Scripted(_written(request), delay=self._delay)
        else:
            text = self._explain(request).text
            reply = Scripted(text, chunks=[text[:9], text[9:18], text[18:]], delay=self._delay)
        return replace(reply, **{"hold": self.flowing, "hold_after": 2} | self.fault)


def _written(request):
    if (stage := stage_of(request)) == "finding":
        return FINDINGS[prompt_of(request).rpartition("Sub-question: ")[2].splitlines()[0]]
    return {
        "plan": json.dumps({"sub_questions": list(FINDINGS)}),
        "choose": "That is enough.",
        "summary": json.dumps({"summary": "Tova Lindqvist was an engineer [1].", "gaps": []}),
        "gaps": '{"gaps": []}',
        "disagreement": "None of them.",
    }.get(stage, " ".join(SENTENCES))
