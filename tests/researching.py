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
    "summary": "You conclude a research report",
    "gaps": "You review the findings",
    "finding": "Write what the sources say",
    "more": "Add what the sources say",
    "disagreement": "Do two of the sources",
    "row": "one document's row of a grid",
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


def concluded(request, **more):
    """The first statement that passed, as the summary."""
    words, cited = re.search(r"Statement 1: (.*)\. (\[.*)", prompt_of(request)).groups()
    return json.dumps({"summary": f"{words} {cited}.", "gaps": []} | more)


def columns_of(request):
    return re.findall(r"(?m)^\d+\. (.*)", prompt_of(request).rpartition("Columns:")[2])


def cells(*filled):
    """Each column's (sentence, value), or None where the document does not say."""
    pairs = enumerate((each or (None, None) for each in filled), 1)
    return json.dumps({"cells": [{"column": n, "sentence": s, "value": v} for n, (s, v) in pairs]})


def extracted(request):
    """For each column, the sentence that has its last word. Its value is the sentence's end."""
    body = re.search(r"<source>\n.*\n((?s:.*?))\n</source>", prompt_of(request))[1]
    sentences = re.findall(r"[A-Z][^.\n]+\.", body)

    def cell(column):
        word = re.findall(r"\w+", column.lower())[-1]
        found = next((each for each in sentences if word in each.lower()), None)
        return found and (found, re.split(" is | are ", found[:-1])[-1])

    return cells(*map(cell, columns_of(request)))


def script(model, plan=PLAN, **stages):
    """Each stage is a reply, or a function from the request to one."""
    usual = dict.fromkeys(["finding", "more", "other"], copied)
    usual |= {
        "summary": concluded,
        "row": extracted,
        "gaps": '{"gaps": []}',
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
