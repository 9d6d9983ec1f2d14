"""A report's sub-questions or a grid's columns: made by the model, or given by the user."""

import re
from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, Field, model_validator

from core.documents.document import one_line
from core.engine.citations.delimiting import label_line
from core.engine.walk.grid_questions import topic_of
from core.engine.walk.tools import Tools
from core.errors import BadInput, UnusableReply
from core.llm import Model
from core.prompts import prompt_in
from core.store.database import storable
from core.types import Notice, Noticed, ResearchQuestion, Status
from core.types.answers import EARLIER_ANSWER, MOST_COLUMNS, MOST_SUB_QUESTIONS
from core.web.urls import addresses_in, host_of
from core.wording import counted

LONGEST_SUB_QUESTION, LONGEST_COLUMN = 500, 300
_MOST_TITLES = 20
_PLAN_TOKENS = 2048
_ASKS_NOTHING = re.compile(r"\W*(?:answer \d+\W*)?", re.IGNORECASE)
_NUMBERING = re.compile(r"^(?:[-*•]|#?\d{1,2}[.):])\s+")

prompt = prompt_in(__file__)


class Planned(Noticed):
    """With `columns`, it is a grid."""

    plan: list[str]
    columns: list[str] = Field(default_factory=list)


class Shape(BaseModel):
    sub_questions: list[str] = Field([], max_length=5)
    columns: list[str] = []

    @model_validator(mode="after")
    def _usable(self) -> Self:
        self.columns = [c for c in _tidied(self.columns) if len(c) <= LONGEST_COLUMN][:MOST_COLUMNS]
        plan = [line for line in _tidied(self.sub_questions) if not _ASKS_NOTHING.fullmatch(line)]
        if len(plan) < 3 and not self.columns:
            raise ValueError("at least 3 sub-questions are needed, each different and none empty")
        if max(map(len, plan), default=0) > LONGEST_SUB_QUESTION:
            raise ValueError(f"a sub-question may have at most {LONGEST_SUB_QUESTION} characters")
        self.sub_questions = plan
        return self


def _tidied(plan: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    for line in filter(None, (_NUMBERING.sub("", one_line(each)) for each in plan)):
        first.setdefault(line.casefold(), line)
    return list(first.values())


def checked_plan(given: Sequence[str], question: str) -> list[str]:
    """A user's own plan, without blank lines and repeats."""
    plan = _tidied(given)
    if not 0 < len(plan) <= MOST_SUB_QUESTIONS:
        raise BadInput(
            f"A plan needs from 1 to {MOST_SUB_QUESTIONS} sub-questions; this one has {len(plan)}."
        )
    for number, line in enumerate(plan, 1):
        if len(line) > LONGEST_SUB_QUESTION and [line] != _tidied([question]):
            raise BadInput(
                f"Sub-question {number} has {len(line):,} characters; "
                f"the limit is {LONGEST_SUB_QUESTION}."
            )
    return plan


def checked_columns(given: Sequence[str]) -> list[str]:
    """A user's own columns, without blank lines and repeats."""
    columns = _tidied([storable(column) for column in given])
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise BadInput(
            f"A grid needs from 1 to {MOST_COLUMNS} columns; this one has {len(columns):,}."
        )
    for number, column in enumerate(columns, 1):
        if len(column) > LONGEST_COLUMN:
            raise BadInput(
                f"Column {number} has {len(column):,} characters; the limit is {LONGEST_COLUMN}."
            )
    return columns


def given_plan(question: ResearchQuestion, tools: Tools) -> Planned | None:
    """None if it is for the model to plan."""
    if question.columns:
        return Planned(plan=[question.text], columns=question.columns)
    if tools.writer and (question.table or not question.plan):
        return None
    return _by_wording(question, question.plan or [one_line(question.text)])


def _by_wording(question: ResearchQuestion, plan: list[str]) -> Planned:
    # Someone who has written sub-questions wants those answered.
    if not (question.table or (_may_be_a_grid(question) and len(plan) == 1)):
        return Planned(plan=plan)
    topic = topic_of(question.text)
    if not (topic or question.table):
        return Planned(plan=plan)
    column = topic.words if topic else one_line(question.text)
    return Planned(plan=[question.text], columns=[column[:LONGEST_COLUMN]])


def _may_be_a_grid(question: ResearchQuestion) -> bool:
    return question.scope != "web" and question.table is not False


def make_plan(query: str, question: ResearchQuestion, tools: Tools) -> Planned:
    """`query` is the question, or a model's rewriting of it."""
    assert tools.writer
    tools.emit(Status(text="Planning"))
    model, typed, may_be_a_grid = tools.writer, question.text, _may_be_a_grid(question)
    shape = "Plan a grid." if question.table else "" if may_be_a_grid else "Plan a report."
    messages = [
        {"role": "system", "content": f"{prompt('plan')}\n\n{shape}".strip()},
        {"role": "user", "content": _titles(question, tools, model) + query},
    ]
    alone, notices = [_without_new_addresses(one_line(query), typed)], []
    try:
        made = model.for_side_jobs().structured(
            messages, Shape, purpose="plan", max_output=min(_PLAN_TOKENS, model.window // 4)
        )
    except UnusableReply as error:
        words = f"No plan was made, so the question was researched as it stands. {error}"
        notices = [Notice("query", words)]
    else:
        if made.columns and may_be_a_grid and (question.table or not made.sub_questions):
            return Planned(plan=[typed], columns=made.columns)
        if made.sub_questions and not question.table:
            return Planned(plan=[_without_new_addresses(s, typed) for s in made.sub_questions])
    return _by_wording(question, alone).model_copy(update={"notices": notices})


def _titles(question: ResearchQuestion, tools: Tools, model: Model) -> str:
    """Not for a plan whose words may be sent to the web."""
    if tools.collection is None or not (question.scope == "documents" or question.table):
        return ""
    cards = tools.retriever.cards(tools.collection)
    chosen = [cards[key] for key in tools.documents or cards if key in cards]
    most = min(_MOST_TITLES, model.window // 1000)
    lines = [label_line(c.title, c.name, c.organisation, c.period) for c in chosen[:most]]
    listed = "\n".join(["<source>", *lines, "</source>"])
    return f"The user has {counted(len(chosen), 'document')}, such as:\n{listed}\n\nQuestion: "


def _without_new_addresses(line: str, typed: str) -> str:
    """A plan comes back as the user's own, and its addresses are then fetched."""
    for address in sorted(set(addresses_in(line)) - set(addresses_in(typed)), key=len)[::-1]:
        line = line.replace(address, host_of(address))
    return line


def waves(plan: Sequence[str]) -> list[list[int]]:
    """Places in the plan, grouped so that each group needs only the answers of those before it."""
    depth: list[int] = []
    for place, line in enumerate(plan):
        needs = [int(n) - 1 for n in EARLIER_ANSWER.findall(line) if 0 < int(n) <= place]
        depth.append(max((depth[other] + 1 for other in needs), default=0))
    return [[p for p, d in enumerate(depth) if d == wave] for wave in range(max(depth) + 1)]


def filled_in(line: str, answers: dict[int, str]) -> str:
    """The sub-question with each "(answer 1)" spelled out, where that one has been answered."""

    def spelled(found: re.Match[str]) -> str:
        answer = answers.get(int(found[1]) - 1)
        return f"({answer})" if answer else found[0]

    return EARLIER_ANSWER.sub(spelled, line)
