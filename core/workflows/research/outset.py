"""What is settled before a run: the request, its documents, its caps and its likely cost."""

from dataclasses import replace

from pydantic import BaseModel

from core.config import Settings
from core.engine.agent.caps import Cap, Caps
from core.engine.walk.tools import Tools
from core.errors import BadInput
from core.llm import Model, total_estimate
from core.store.library import documents, passages
from core.types import (
    Estimate,
    Plan,
    ResearchQuestion,
)
from core.workflows.research.grid import Grid, Listed
from core.workflows.research.planning import (
    Planned,
    checked_columns,
    checked_plan,
    given_plan,
    make_plan,
)
from core.workflows.research.writing import FINDING_TOKENS, OVERVIEW_TOKENS, judge_estimate

_USUAL_SUB_QUESTIONS = 4
_USUAL_ROUNDS, _USUAL_CLAIMS = 2, 5
# Our token counts err high, and a part seldom fills its room.
_FILLED = 0.6

# A citation mark has three digits at most.
MOST_ROWS = 999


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
    """Without the judge. With `sub_questions` unknown, the planning is still to come."""
    if model is None:
        return Estimate()
    count = sub_questions or _USUAL_SUB_QUESTIONS
    planning = [] if sub_questions else [_calls(model, 1, 800, 120)]
    searching = _calls(model, count * _USUAL_ROUNDS, 6000, 60)
    return total_estimate([*planning, searching, *_writing(model, count)])


def _writing(model: Model, count: int) -> list[Estimate]:
    """The findings; the comparison of sources and one gap's part; the review and the summary."""
    return [
        _calls(model, count, FINDING_TOKENS, 300),
        _calls(model, 2, OVERVIEW_TOKENS, 120),
        _calls(model, 2, 4000, 400),
    ]


def _judging(tools: Tools, count: int) -> list[Estimate]:
    return [judge_estimate(tools, claims) for claims in (count * _USUAL_CLAIMS, 3 * _USUAL_CLAIMS)]


def whole_estimate(tools: Tools, sub_questions: int | None) -> Estimate:
    judging = _judging(tools, sub_questions or _USUAL_SUB_QUESTIONS)
    return total_estimate([report_estimate(tools.writer, sub_questions), *judging])


def for_searching(caps: Caps, tools: Tools, sub_questions: int) -> Caps:
    """Less what the writing and judging are likely to need, which is half at most."""
    if tools.writer is None:
        return caps
    kept = total_estimate(_writing(tools.writer, sub_questions) + _judging(tools, sub_questions))
    return replace(
        caps,
        seconds=caps.seconds / 2,
        usd=max(caps.usd - (kept.cost_usd or 0), caps.usd / 2),
        tokens=max(caps.tokens - kept.input_tokens - kept.output_tokens, caps.tokens / 2),
    )


def _calls(model: Model, calls: int, room: int, written: int) -> Estimate:
    read = round(_FILLED * min(room, model.prompt_budget()))
    return model.estimate(calls, calls * read, calls * written)


class Outset(BaseModel):
    """The caps of a run and its number of documents. A resumed job may find them changed."""

    caps: Caps
    count: int = 0


class Documents(BaseModel):
    listed: list[Listed]


def outline(question: ResearchQuestion, tools: Tools, *, ask_model: bool = True) -> Plan:
    """What a run would do and cost. Without `ask_model`, its sub-questions are left open."""
    planned = given_plan(question, tools)
    if planned is None and ask_model:
        planned = tools.steps.run("plan", Planned, make_plan, question.text, question, tools)
    elif planned is None:
        planned = Planned(plan=[], columns=[question.text] * bool(question.table))
    plan = Plan(plan=planned.plan, columns=planned.columns, notices=planned.notices)
    if planned.columns:
        listed = documents_of(tools).listed
        plan.table, plan.documents = True, len(listed)
        plan.estimate = Grid(question, planned.columns, listed, tools).estimate()
    else:
        plan.estimate = whole_estimate(tools, len(planned.plan) or None)
    return plan


def checked_request(question: ResearchQuestion) -> None:
    """Tidy the user's plan, and refuse what cannot be run before a job is made of it."""
    if question.columns is not None:
        question.columns = checked_columns(question.columns)
        if question.table is False:
            raise BadInput("Columns make a grid, so they cannot go with a request for no table.")
        question.table = True
    if question.table and question.scope == "web":
        raise BadInput("A grid has a row for each of your documents, so its scope cannot be web.")
    if question.plan is not None:
        question.plan = checked_plan(question.plan, question.text)


def outset_of(tools: Tools) -> Outset:
    tools.require_documents()
    held = documents.count(tools.db, tools.collection.id) if tools.collection else 0
    return Outset(caps=caps_of(tools.settings), count=len(tools.documents or []) or held)


def documents_of(tools: Tools) -> Documents:
    """A grid's, by name."""
    if (count := outset_of(tools).count) > MOST_ROWS:
        raise BadInput(
            f"A grid has a row for each document, and at most {MOST_ROWS}; there are {count:,}. "
            "Choose documents, or narrow them by title, author or date."
        )
    cards = passages.cards(tools.db, tools.collection.id) if tools.collection else []
    cards = [card for card in cards if tools.documents is None or card.id in tools.documents]
    versions = passages.versions(tools.db, [card.id for card in cards])
    listed = (
        Listed(id=card.id, name=card.name, passages=card.passages, version=versions.get(card.id))
        for card in sorted(cards, key=lambda card: card.name.casefold())
    )
    return Documents(listed=list(listed))
