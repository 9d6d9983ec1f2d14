"""What a job is likely to use, before any call: a clean run, with no retry or correction."""

import math

from core.engine.check.judge.rulings import RULING_TOKENS
from core.llm import total_estimate
from core.types import Estimate
from core.types.explain import Level
from core.workflows.explain.briefing import briefing_parts
from core.workflows.explain.intake import plainly_thin
from core.workflows.explain.shapes import Dossier
from core.workflows.explain.tools import Tools

# Typical sizes in tokens.
_PROMPT, _BRIEFING, _DESIGN, _REMARKS, _PAGE, _SENTENCE = 450, 900, 200, 100, 4000, 25
_DRAFT: dict[Level, int] = {"beginner": 400, "intermediate": 600, "advanced": 850}


def estimate(tools: Tools, dossier: Dossier, unread_pages: int = 0) -> Estimate:
    """`unread_pages` are web pages whose length is not known yet."""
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
