"""The five waves in order, and what they are likely to cost."""

import math
from collections.abc import Callable

from core.engine.check.judge.rulings import RULING_TOKENS
from core.llm import total_estimate
from core.types import Estimate
from core.types.explain import Level, State
from core.workflows.explain.briefing import briefing_parts, compile_briefing, plainly_thin
from core.workflows.explain.drafting import design, fault, review, write
from core.workflows.explain.shapes import Dossier
from core.workflows.explain.tools import Tools
from core.workflows.explain.verdicts import check_claims

# From a state: the wave to run, and the state after it unless it rejects the job.
_WAVES: dict[State, tuple[Callable[[Dossier, Tools], None], State]] = {
    "received": (compile_briefing, "briefing_ready"),
    "briefing_ready": (design, "designed"),
    "designed": (write, "drafted"),
    "drafted": (review, "qa_a_complete"),
    "qa_a_complete": (check_claims, "approved"),
}
# Typical sizes in tokens.
_PROMPT, _BRIEFING, _DESIGN, _REMARKS, _PAGE, _SENTENCE = 450, 900, 200, 100, 4000, 25
_DRAFT: dict[Level, int] = {"beginner": 400, "intermediate": 600, "advanced": 850}


def run_wave(state: State, dossier: Dossier, tools: Tools) -> tuple[State, Dossier]:
    wave, after = _WAVES[state]
    dossier = dossier.model_copy(deep=True)
    wave(dossier, tools)
    if dossier.rejection:
        after = "rejected_input" if state == "received" else "rejected_qa"
    return after, dossier


def waves_done(state: State) -> int:
    return list(_WAVES).index(state) if state in _WAVES else 1 if state == "rejected_input" else 5


def for_revision(rejected: Dossier) -> Dossier:
    """Keeps the briefing, the designs and each level that passed. The others are written again."""
    revision = rejected.model_copy(deep=True, update={"rejection": None, "to_revise": {}})
    for level, claims in rejected.claims.items():
        if faults := [fault(c.text, c.reason, c.evidence) for c in claims if c.fails]:
            revision.to_revise[level] = (revision.drafts.pop(level), faults)
            del revision.reviews[level], revision.claims[level]
    return revision


def estimate(tools: Tools, dossier: Dossier, unread_pages: int = 0) -> Estimate:
    """For a clean run, with no retry or correction. `unread_pages` are of unknown length."""
    if not unread_pages and plainly_thin(tools.source, tools.config.anchors):
        return Estimate()
    small, mid, strong = tools.model("small"), tools.model("mid"), tools.model("strong")
    # The adapter's count errs high, for budgets; real tokenizers give about three quarters of it.
    source = small.count(tools.source.text) * 3 // 4 + _PAGE * unread_pages
    briefing = min(_BRIEFING, source * 2)
    levels = [level for level in tools.config.levels if level not in dossier.claims]
    stages = []
    if not dossier.briefing:
        parts = max(len(briefing_parts(tools, small)), math.ceil(source / small.prompt_budget()))
        read, written = 2 * source + parts * (2 * _PROMPT + briefing), parts * (briefing + _REMARKS)
        stages.append(small.estimate(2 * parts, read, written))
        stages.append(strong.estimate(1, _PROMPT + briefing, _DESIGN * len(levels)))
    for level in levels:
        draft, given = _DRAFT[level], _PROMPT + briefing + _DESIGN
        stages.append(mid.estimate(2, 2 * given + draft, draft + _REMARKS))
        parts = math.ceil(source / max(strong.prompt_budget() // 2, strong.prompt_budget() - 4000))
        rulings = draft // _SENTENCE * RULING_TOKENS * 2 // 3
        stages.append(strong.estimate(parts, source + parts * (_PROMPT + draft), parts * rulings))
    return total_estimate(stages)
