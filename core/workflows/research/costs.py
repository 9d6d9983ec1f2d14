"""The caps of a run, and what it is likely to cost."""

from core.config import Settings
from core.engine.agent.caps import Cap, Caps
from core.llm import Model, total_estimate
from core.types import Estimate
from core.workflows.research.rows import ROW_TOKENS
from core.workflows.research.writing import FINDING_TOKENS, OVERVIEW_TOKENS

_USUAL_SUB_QUESTIONS = 4
_USUAL_ROUNDS = 2
# Our token counts err high, and a part seldom fills its room.
_FILLED = 0.6


def caps_of(settings: Settings) -> Caps:
    return Caps(
        steps=settings.research_max_steps,
        seconds=settings.research_max_seconds,
        usd=settings.research_max_usd,
        tokens=settings.research_max_tokens,
    )


def cap_in_words(cap: Cap, caps: Caps) -> str:
    return {
        "steps": f"the cap of {caps.steps} step{'s' * (caps.steps > 1)} (RESEARCH_MAX_STEPS)",
        "time": f"the cap of {caps.seconds:g} seconds (RESEARCH_MAX_SECONDS)",
        "cost": f"the spending cap of ${caps.usd:g} (RESEARCH_MAX_USD)",
        "tokens": f"the cap of {caps.tokens:,.0f} tokens (RESEARCH_MAX_TOKENS)",
    }[cap]


def report_estimate(model: Model | None, sub_questions: int | None) -> Estimate:
    """With `sub_questions` unknown, the planning is still to come."""
    if model is None:
        return Estimate()
    count = sub_questions or _USUAL_SUB_QUESTIONS
    return total_estimate(
        [
            _calls(model, count * _USUAL_ROUNDS, 4000, 60),
            _calls(model, count, FINDING_TOKENS, 250),
            _calls(model, 2, OVERVIEW_TOKENS, 120),
            *([] if sub_questions else [_calls(model, 1, 500, 120)]),
        ]
    )


def table_estimate(model: Model | None, documents: int) -> Estimate:
    return _calls(model, documents, ROW_TOKENS + 500, 60) if model else Estimate()


def _calls(model: Model, calls: int, room: int, written: int) -> Estimate:
    read = round(_FILLED * min(room, model.prompt_budget()))
    return model.estimate(calls, calls * read, calls * written)
