"""What is settled before a run: the request, its documents, its caps and its likely cost."""

from functools import partial

from pydantic import BaseModel

from core.engine.agent.caps import Caps
from core.engine.walk.tools import Tools
from core.errors import BadInput
from core.store.library import documents
from core.types import (
    Plan,
    ResearchQuestion,
)
from core.workflows.research import costs
from core.workflows.research.planning import Planned, checked_plan, make_plan
from core.workflows.research.table_requests import TableRequest, table_request

# A citation mark has three digits at most.
MOST_ROWS = 999


class Outset(BaseModel):
    """The caps and documents of a run. It is a step, as a resumed job may find them changed."""

    caps: Caps
    count: int = 0
    listed: list[tuple[int, str]] = []


def outline(question: ResearchQuestion, tools: Tools, *, ask_model: bool = True) -> Plan:
    """What a run would do and cost. Without `ask_model`, its sub-questions are left open."""
    if wanted_table(question):
        count = len(outset_of(question, tools).listed)
        estimate = costs.table_estimate(tools.writer, count)
        return Plan(plan=[question.text], table=True, documents=count, estimate=estimate)
    planned = Planned(plan=question.plan or [])
    if ask_model and not planned.plan:
        work = partial(make_plan, question.text, question.text, tools.writer, tools.emit)
        planned = tools.steps.run("plan", Planned, work)
    estimate = costs.report_estimate(tools.writer, len(planned.plan) or None)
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
    caps = costs.caps_of(tools.settings)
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
