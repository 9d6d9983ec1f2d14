"""`research`: a planned, checked report."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import click

from core.cli.ask import answer_all, question_options
from core.cli.base import Options, open_app, require_one, run_batch
from core.cli.output import note, spending
from core.wording import counted

if TYPE_CHECKING:
    from core.types import Answer, Emit, Estimate, Event, Question


@click.command()
@question_options
@click.option(
    "--sub-question", multiple=True, metavar="TEXT", help="Use this plan instead. Repeatable."
)
@click.option(
    "--table/--no-table",
    default=None,
    help="A row for each document. Default: when the question's wording asks for it.",
)
@click.option("--plan-only", is_flag=True, help="Show the plan and its estimated cost, and stop.")
def research(
    options: Options,
    question: str | None,
    asked: Question,
    batch: BinaryIO | None,
    sub_question: tuple[str, ...],
    table: bool | None,
    plan_only: bool,
) -> int:
    """Research a question and write a checked report. A batch's lines are {_id, question}."""
    require_one(question, batch, "QUESTION")
    from core.types import ResearchQuestion

    def request(text: str) -> ResearchQuestion:
        given = asked.model_dump(exclude_unset=True) | {"text": text}
        return ResearchQuestion(**given, plan=list(sub_question) or None, table=table)

    with open_app() as (app, owner):
        if plan_only and batch:
            return run_batch(
                batch, "question", lambda text: app.research.plan(owner, request(text)).model_dump()
            )
        if plan_only:
            plan = app.research.plan(owner, request(question or ""))
            for notice in plan.notices:
                note(f"Note: {notice}")
            options.report(plan.model_dump(), _planned(plan.plan, plan.estimate))
            return 0
        app.load_local_models()

        def answering(text: str, emit: Emit) -> Answer:
            return app.research.run(
                owner, request(text), emit if batch else partial(_narrate, emit)
            )

        return answer_all(options, question, batch, answering)


def _narrate(emit: Emit, event: Event) -> None:
    from core.types import Finished, PlanMade, StepTaken

    if isinstance(event, PlanMade):
        note(_planned(event.plan, event.estimate))
    elif isinstance(event, StepTaken):
        outcome = "repeated" if event.repeated else counted(event.results, "passage")
        note(f"  {event.number}. {event.tool}: {event.input} ({event.error or outcome})")
    elif isinstance(event, Finished):
        note(f"\nUsed: {spending(event.usage)}")
    emit(event)


def _planned(plan: list[str], estimate: Estimate) -> str:
    lines = [f"  {number}. {line}" for number, line in enumerate(plan, 1)]
    return "\n".join(["Plan:", *lines, f"Estimated: {spending(estimate)}"])


COMMANDS = (research,)
