"""What is settled before a run: the request, its documents, its caps and its likely cost."""

from functools import partial

from pydantic import BaseModel

from core.config import Settings
from core.engine.agent.caps import Cap, Caps
from core.engine.walk.tools import Tools
from core.errors import BadInput
from core.llm import Model, total_estimate
from core.store.library import documents
from core.types import (
    Estimate,
    Plan,
    ResearchQuestion,
)
from core.workflows.research.planning import Planned, checked_plan, make_plan
from core.workflows.research.table import ROW_TOKENS
from core.workflows.research.table_requests import TableRequest, table_request
from core.workflows.research.writing import FINDING_TOKENS, OVERVIEW_TOKENS

_USUAL_SUB_QUESTIONS = 4
_USUAL_ROUNDS = 2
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


class Outset(BaseModel):
    """The caps and documents of a run. It is a step, as a resumed job may find them changed."""

    caps: Caps
    count: int = 0
    listed: list[tuple[int, str]] = []


def outline(question: ResearchQuestion, tools: Tools, *, ask_model: bool = True) -> Plan:
    """What a run would do and cost. Without `ask_model`, its sub-questions are left open."""
    if wanted_table(question):
        count = len(outset_of(question, tools).listed)
        estimate = table_estimate(tools.writer, count)
        return Plan(plan=[question.text], table=True, documents=count, estimate=estimate)
    planned = Planned(plan=question.plan or [])
    if ask_model and not planned.plan:
        work = partial(make_plan, question.text, question.text, tools.writer, tools.emit)
        planned = tools.steps.run("plan", Planned, work)
    estimate = report_estimate(tools.writer, len(planned.plan) or None)
    return Plan(plan=planned.plan, estimate=estimate, notices=planned.notices)


def checked_request(question: ResearchQuestion) -> None:
    """Tidy the user's plan, and refuse what cannot be run before a job is made of it."""
    if question.table and question.scope == "web":
        raise BadInput("A table has a row for each of your documents, so its scope cannot be web.")
    if question.plan is not None:
        question.plan = checked_plan(question.plan, question.text)


def wanted_table(question: ResearchQuestion) -> TableRequest | None:
    # Someone who has written sub-questions wants those answered.
    if question.scope == "web" or (question.table is None and len(question.plan or []) > 1):
        return None
    return table_request(question.text, question.table)


def outset_of(question: ResearchQuestion, tools: Tools) -> Outset:
    tools.require_documents()
    caps = caps_of(tools.settings)
    if tools.collection is None:
        return Outset(caps=caps)
    count = len(tools.documents or []) or documents.count(tools.db, tools.collection.id)
    if not wanted_table(question):
        return Outset(caps=caps, count=count)
    if count > MOST_ROWS:
        raise BadInput(
            f"A table has a row for each document, and at most {MOST_ROWS}; there are {count:,}. "
            "Choose documents, or narrow them by title, author or date."
        )
    names = documents.names(tools.db, tools.collection.id)
    listed = [(key, names[key]) for key in tools.documents or names if key in names]
    return Outset(
        caps=caps, count=count, listed=sorted(listed, key=lambda pair: pair[1].casefold())
    )
