"""Fictional research runs, on stand-in servers that know which step each request comes from."""

import json
import re
import threading
from collections import Counter

from core.types import ResearchQuestion
from tests.researching import cells
from tests.servers.models import ModelServer, Scripted, prompt_of, tools_of
from tests.servers.web import SiteServer, TavilyServer

QUERY = "What is known of the Aldmoor Bridge?"
PLAN = [
    "When did the Aldmoor Bridge open?",
    "Who designed the Aldmoor Bridge?",
    "How long is the Aldmoor Bridge?",
]
SEARCHES = {
    "report": [QUERY, *PLAN, "Aldmoor Bridge opening year"],
    "planned": ["Tell me of the Aldmoor crossing", "When did the Aldmoor crossing open?"],
}
FACTS = [
    "The Aldmoor Bridge opened in 1932",
    "Tova Lindqvist designed the Aldmoor Bridge",
    "The Aldmoor Bridge is 410 metres long",
]
# Its source denies it, which the checker always finds doubtful.
RUMOUR = "The Aldmoor Bridge is haunted"
SUMMARY = f"{FACTS[0]} [1]. {RUMOUR} [1]."
TOLLS = {f"toll-{n}.txt": f"The toll on the Aldmoor Bridge is {n} crowns." for n in range(1, 7)}

QUESTIONS = {
    "report": ResearchQuestion(text="And that bridge?", scope="web", second_opinion=True),
    "table": ResearchQuestion(text="Compare the tolls", columns=["Toll"], scope="documents"),
    "planned": ResearchQuestion(
        text=SEARCHES["planned"][0], scope="web", plan=SEARCHES["planned"][1:]
    ),
}
# A running job's checkpoints are found by these names, in this order. See docs/jobs.md.
STEPS = {
    "report": [
        *("outset", "rewrite", "plan", "tool 1", "tool 2", "tool 3", "tool 4"),
        *("choose 1.1", "choose 1.2", "choose 1.3", "tool 5", "tool 6", "choose 2.1", "choose 2.2"),
        *("finding 1", "finding 2", "finding 3", "disagreement", "gaps"),
        *("check", "summary", "check summary"),
    ],
    "table": ["outset", "documents", "row 1", "row 2", "row 3", "row 4", "row 5", "row 6"],
    "planned": [
        *("outset", "tool 1", "tool 2", "choose 1.1"),
        *("finding 1", "disagreement", "gaps", "check", "summary", "check summary"),
    ],
}


class Outside:
    """The model, the search service and a site. `paid` lists their calls as (run, step).

    The call given to `hold` gets no answer, or from the model only the start of one, once.
    """

    def __init__(self, stack):
        self.paid = []
        self.hold(None)
        self.model, self.site = (stack.enter_context(s) for s in (ModelServer(), SiteServer()))
        self.tavily = stack.enter_context(TavilyServer())
        self.page = self.site.page("/plans", "Plans", f"{FACTS[1]}. She drew it in a winter.")
        text = ". ".join([*FACTS, RUMOUR, "That is false."])
        self.tavily.add("https://aldmoor.example/", "Aldmoor Bridge", text)
        self.tavily.add(self.page, "Plans", f"{FACTS[1]}.")
        self._search, self.tavily.search = self.tavily.search, self._searched
        self.model.responder = self._replied

    def env(self):
        return self.model.env() | self.tavily.env() | self.site.env()

    def hold(self, call):
        self._held, self.holding, self.release = call, threading.Event(), threading.Event()

    def since(self, mark):
        return Counter(self.paid[mark:])

    def _note(self, *call):
        self.paid.append(call)
        held = call == self._held and not self.holding.is_set()
        if held:
            self.holding.set()
        return held

    def _searched(self, request):
        query = request.json["query"]
        run = "planned" if "crossing" in query else "report"
        if self._note(run, f"tool {SEARCHES[run].index(query) + 1}"):
            self.tavily.stopping.wait()
        return self._search(request)

    def _replied(self, request):
        prompt = prompt_of(request)
        step, reply = self._choice(request) if tools_of(request) else _written(prompt)
        run = "table" if "row" in step else "planned" if "crossing" in prompt else "report"
        if self._note(run, step):
            reply.hold, reply.hold_after = self.release, min(3, len(reply.text.split()))
        return reply

    def _choice(self, request):
        messages = request.json["messages"]
        turn = 1 + sum(message["role"] == "assistant" for message in messages)
        asked = re.search(r"Your sub-question: (.*)", prompt_of(request))[1]
        calls = {
            PLAN[0]: [("search_web", {"query": SEARCHES["report"][-1]})],
            PLAN[1]: [("fetch_page", {"url": self.page})],
        }.get(asked if turn == 1 else None)
        reply = Scripted(tools=calls) if calls else Scripted("That is enough.")
        return f"choose {turn}.{_number_of(asked)}", reply


def _number_of(sub_question):
    return PLAN.index(sub_question) + 1 if sub_question in PLAN else 1


def _written(prompt):
    if found := re.search(r"^Sub-question: (.*)", prompt, re.MULTILINE):
        number = _number_of(found[1])
        return f"finding {number}", Scripted(f"{FACTS[number - 1]} [1].")
    if "row of a grid" in prompt:
        found = re.search(r"(The toll on the Aldmoor Bridge is (\d) crowns)", prompt)
        return f"row {found[2]}", Scripted(cells((f"{found[1]}.", f"{found[2]} crowns")))
    replies = {
        "Standalone question": ("rewrite", QUERY),
        "You plan research": ("plan", json.dumps({"sub_questions": PLAN})),
        "You review": ("gaps", '{"gaps": []}'),
        "You conclude": ("summary", json.dumps({"summary": SUMMARY, "gaps": []})),
        "different facts": ("disagreement", "None."),
        "You judge": ("check summary", '{"verdict": "unsupported"}'),
    }
    step, text = next(reply for words, reply in replies.items() if words in prompt)
    return step, Scripted(text)
