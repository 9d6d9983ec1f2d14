"""A stand-in model for research. It copies its sources, so it tests plumbing and not quality."""

import json
import re

from core.types import ResearchQuestion
from tests.servers.models import prompt_of

PLAN = [
    "When did the Aldmoor Bridge open?",
    "Who designed the Aldmoor Bridge?",
    "What does a ticket for the Skerrow ferry cost?",
]
_STAGES = {
    "plan": "You plan research",
    "choose": "You gather evidence",
    "summary": "Write the report's summary",
    "finding": "Write what the sources say",
    "disagreement": "Do two of the sources",
    "row": "each gets one row",
}


def stage_of(request):
    text = prompt_of(request)
    return next((stage for stage, words in _STAGES.items() if words in text), "other")


def copied(request):
    """The last sentence of the first source in the prompt, cited in the [S1] style."""
    n, body = re.search(
        r"<source>\n\[(\d+)\].*\n((?s:.*?))\n</source>", prompt_of(request)
    ).groups()
    sentence = re.findall(r"[A-Z][^.\n]+\.", body.split("\n\n")[0])[-1]
    return f"{sentence[:-1]} [S{n}]."


def script(model, plan=PLAN, **stages):
    """Each stage is a reply, or a function from the request to one."""
    usual = dict.fromkeys(["summary", "finding", "row", "other"], copied)
    usual |= {
        "plan": json.dumps({"sub_questions": plan}),
        "choose": "Done.",
        "disagreement": "None",
    }

    def respond(request):
        reply = (usual | stages)[stage_of(request)]
        return reply(request) if callable(reply) else reply

    model.responder = respond


def prompts(model, stage):
    return [prompt_of(call) for call in model.calls if stage_of(call) == stage]


def events_of(app, text, **more):
    events = []
    app.research.run(app.accounts.owner(), ResearchQuestion(text=text, **more), events.append)
    return events


def report(app, text="What links the bridge and the ferry?", **more):
    return events_of(app, text, **more)[-1]
