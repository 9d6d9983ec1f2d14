"""A scripted model for every stage of Explain. It tests plumbing, and says nothing of quality."""

import copy
import json
import re
from collections import Counter
from difflib import SequenceMatcher

from core.config import ROOT
from core.text.sentences import split_sentences
from core.workflows.explain.tools import prompt
from tests.servers.models import Scripted, prompt_of

FIXTURES = ROOT / "fixtures" / "explainer"
RICH = (FIXTURES / "rich.md").read_text(encoding="utf-8")
FALSE_CLAIMS = json.loads((FIXTURES / "drafts.json").read_text(encoding="utf-8"))["false_claims"]
TIERS = {"LLM_MODEL_SMALL": "tiny", "LLM_MODEL_MID": "middling", "LLM_MODEL_STRONG": "mighty"}

BRIEFING = {
    "topic": "Tree shade at bus stops",
    "facts": ["Shaded stops were 3.1 °C cooler on average than bare stops."],
    "figures": [
        {"figure": "40 bus stops", "meaning": "planted"},
        {"figure": "3.1 °C", "meaning": "cooler"},
        {"figure": "44%", "meaning": "fewer complaints"},
        {"figure": "77%", "meaning": "made up"},
    ],
    "limitations": ["Winter was not studied."],
}
DRAFTS = {
    "beginner": {
        "title": "Trees at bus stops",
        "sections": [
            {
                "heading": "What the town found",
                "text": "The town put trees at 40 bus stops. Shaded stops were about 3 °C cooler.",
            }
        ],
        "takeaways": ["Six trees died in the first summer."],
        "limitations": ["The source does not say how tall the trees are."],
    },
    "intermediate": {
        "title": "Tree shade in Marlowe Bay",
        "sections": [
            {
                "heading": "Results",
                "text": "Shaded stops were 3.1 °C cooler on average than bare stops.\n\n"
                "Boardings rose by 9% at shaded stops and by 2% at bare stops.",
            }
        ],
        "takeaways": ["Among passengers over 65, complaints about heat fell by 44%."],
        "limitations": ["Winter was not studied."],
    },
    "advanced": {
        "title": "Shade, temperature and boardings",
        "sections": [
            {
                "heading": "Method",
                "text": "Sensors measured the afternoon temperature at every stop for 12 weeks.",
            }
        ],
        "takeaways": ["Among passengers over 65, complaints about heat fell by 44%."],
        "limitations": [
            "The stops were not chosen at random, so the study cannot show that shade caused the "
            "rise in boardings."
        ],
    },
}
_PLAN = {name: ["shade"] for name in ("objectives", "outline", "takeaways", "limitations")}
_GOOD = {"problems": [], "accuracy": 5, "level_fit": 5, "clarity": 4, "completeness": 4}
_TASKS = ("briefing", "self_check", "merge", "design", "write", "review", "judge")


def task_of(request):
    """Such as "design", "write beginner" or "correct advanced"."""
    text = prompt_of(request)
    task = next(name for name in _TASKS if text.startswith(prompt(name)))
    if task in ("write", "review"):
        level = re.search(r"^Level: (\w+)", text, re.MULTILINE)[1]
        return f"{'correct' if prompt('correct') in text else task} {level}"
    return task


def claims_of(request):
    found = re.findall(r"^(\d+)\. \[(\w+)\] (.*)", prompt_of(request), re.MULTILINE)
    return [(int(number), place, text) for number, place, text in found]


def closest(claim, source):
    def likeness(sentence):
        return SequenceMatcher(None, claim.split(), sentence.split()).ratio()

    return max(split_sentences(source), key=likeness)


def approve_all(request):
    """A judge that supports every claim, with the source's closest sentence as its evidence."""
    source = "\n".join(re.findall(r"<source>\n.*?\n(.*?)</source>", prompt_of(request), re.DOTALL))
    rulings = []
    for number, place, text in claims_of(request):
        ruling = {"id": number, "verdict": "supported", "quotes": [closest(text, source)]}
        if place in ("title", "heading"):
            ruling |= {"verdict": "no_claim", "quotes": []}
        elif text.startswith("The source does not"):
            ruling |= {"verdict": "gap", "quotes": []}
        rulings.append(ruling)
    return {"claims": rulings}


def ruling_on(words, **changes):
    """`approve_all`, but for the claims that hold `words`."""

    def judge(request):
        rulings = zip(claims_of(request), approve_all(request)["claims"], strict=True)
        return {"claims": [r | changes if words in claim[2] else r for claim, r in rulings]}

    return judge


class Script:
    """A `ModelServer` responder. `replies` maps a task to JSON, a `Scripted`, or a function."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.asked = Counter()
        self.prompts = {}
        self.drafts = copy.deepcopy(DRAFTS)
        self.replies = {
            "briefing": BRIEFING,
            "merge": BRIEFING,
            "self_check": {"enough": True},
            "design": dict.fromkeys(DRAFTS, _PLAN),
            "review": _GOOD,
            "judge": approve_all,
        }

    def add(self, level, sentence):
        self.drafts[level]["sections"][0]["text"] += f" {sentence}"

    def __call__(self, request):
        task = task_of(request)
        self.asked.update([task])
        self.prompts.setdefault(task, []).append(prompt_of(request))
        stage, _, level = task.partition(" ")
        reply = self.replies.get(task, self.replies.get(stage, self.drafts.get(level)))
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Scripted):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return Scripted(text, chunks=[text])
