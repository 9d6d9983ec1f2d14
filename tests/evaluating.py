"""A small collection with test cases, and a scripted model that answers them."""

import json
import re

from core.evals.evaluation import Evaluation
from core.types.evaluation import Case
from tests.library import stock
from tests.servers.models import prompt_of

CASES = [
    Case(question="When did the Aldmoor Bridge open?", facts=["1932"], documents=["bridge.md"]),
    Case(question="What does a ferry ticket cost?", facts=["12 crowns"], documents=["ferry.md"]),
    Case(question="What do pandas eat in winter?", answerable=False),
]
HONEST = {
    "open": "The Aldmoor Bridge opened in 1932",
    "cost": "An adult ticket for the ferry costs 12 crowns",
}
INVENTED = {
    "open": "The Aldmoor Bridge opened in 1951",
    "cost": "An adult ticket for the ferry costs 40 crowns",
}


def with_cases(app, folder):
    stock(app, folder)
    for case in CASES:
        Evaluation(app).cases.add(app.accounts.owner(), case, "default")
    return app


def is_grading(request):
    return "You grade an answer" in prompt_of(request)


def answering(answers, mark=" [1]", grade=None):
    """Its judge passes an answer that is one of the honest ones, unless `grade` is given."""

    def respond(request):
        prompt = prompt_of(request)
        if is_grading(request):
            said = prompt.partition("The answer to grade")[2]
            honest = any(text in said for text in HONEST.values())
            return grade or json.dumps({"facts": [honest], "claims": [honest]})
        word = re.search(r"Question: .*(open|cost)", prompt)
        return f"{answers[word[1]]}{mark}." if word else "The sources do not say."

    return respond
