"""Sub-questions: made by the model, or given by the user."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field, field_validator

from core.documents.document import one_line
from core.errors import BadInput, UnusableReply
from core.llm import Model
from core.prompts import prompt_in
from core.types import Emit, Notice, Noticed, Status
from core.types.answers import EARLIER_ANSWER, MOST_SUB_QUESTIONS
from core.web.urls import addresses_in, host_of

LONGEST_SUB_QUESTION = 500
_PLAN_TOKENS = 2048
_ASKS_NOTHING = re.compile(r"\W*(?:answer \d+\W*)?", re.IGNORECASE)
_NUMBERING = re.compile(r"^(?:[-*•]|#?\d{1,2}[.):])\s+")

prompt = prompt_in(__file__)


class Planned(Noticed):
    plan: list[str]


class SubQuestions(BaseModel):
    sub_questions: list[str] = Field(min_length=3, max_length=5)

    @field_validator("sub_questions")
    @classmethod
    def _usable(cls, written: list[str]) -> list[str]:
        plan = [line for line in _tidied(written) if not _ASKS_NOTHING.fullmatch(line)]
        if len(plan) < 3:
            raise ValueError("at least 3 are needed, each different and none empty")
        if max(map(len, plan)) > LONGEST_SUB_QUESTION:
            raise ValueError(f"each may have at most {LONGEST_SUB_QUESTION} characters")
        return plan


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


def make_plan(question: str, typed: str, model: Model | None, emit: Emit) -> Planned:
    """`typed` is what the user wrote, of which `question` may be a model's rewriting."""
    alone = [_without_new_addresses(one_line(question), typed)]
    if model is None:
        return Planned(plan=alone)
    emit(Status(text="Planning"))
    messages = [
        {"role": "system", "content": prompt("plan")},
        {"role": "user", "content": question},
    ]
    try:
        made = model.for_side_jobs().structured(
            messages, SubQuestions, purpose="plan", max_output=min(_PLAN_TOKENS, model.window // 4)
        )
    except UnusableReply as error:
        notice = f"No plan was made, so the question was researched as it stands. {error}"
        return Planned(plan=alone, notices=[Notice("query", notice)])
    return Planned(plan=[_without_new_addresses(line, typed) for line in made.sub_questions])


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
