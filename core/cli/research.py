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
    from core.types import Answer, Emit, Event, Plan, PlanMade, Question


@click.command()
@question_options
@click.option(
    "--sub-question", multiple=True, metavar="TEXT", help="Use this plan instead. Repeatable."
)
@click.option(
    "--column",
    multiple=True,
    metavar="TEXT",
    help="What a grid finds in each document. Repeatable.",
)
@click.option(
    "--table/--no-table",
    default=None,
    help="A grid, with a row for each document. Default: when the question asks for one.",
)
@click.option("--plan-only", is_flag=True, help="Show the plan and its estimated cost, and stop.")
def research(
    options: Options,
    question: str | None,
    asked: Question,
    batch: BinaryIO | None,
    sub_question: tuple[str, ...],
    column: tuple[str, ...],
    table: bool | None,
    plan_only: bool,
) -> int:
    """Research a question and write a checked report. A batch's lines are {_id, question}."""
    if column and question is None and not batch:
        question = "What does each document say?"
    require_one(question, batch, "QUESTION")
    from core.types import ResearchQuestion

    def request(text: str) -> ResearchQuestion:
        given = asked.model_dump(exclude_unset=True) | {"text": text}
        plan, columns = list(sub_question) or None, list(column) or None
        return ResearchQuestion(**given, plan=plan, columns=columns, table=table)

    with open_app() as (app, owner):
        if plan_only and batch:
            return run_batch(
                batch, "question", lambda text: app.research.plan(owner, request(text)).model_dump()
            )
        if plan_only:
            plan = app.research.plan(owner, request(question or ""))
            for notice in plan.notices:
                note(f"Note: {notice}")
            options.report(plan.model_dump(), _planned(plan))
            return 0
        app.load_local_models()

        def answering(text: str, emit: Emit) -> Answer:
            return app.research.run(
                owner, request(text), emit if batch else partial(_narrate, emit)
            )

        return answer_all(options, question, batch, answering)


def _narrate(emit: Emit, event: Event) -> None:
    from core.types import Finished, PlanMade, StepTaken, Token

    if isinstance(event, PlanMade):
        note(_planned(event))
    elif isinstance(event, StepTaken):
        outcome = "repeated" if event.repeated else counted(event.results, "passage")
        note(f"  {event.number}. {event.tool}: {event.input} ({event.error or outcome})")
    elif isinstance(event, Finished):
        note(f"\nUsed: {spending(event.usage)}")
    # The summary is written last and stands first, so a terminal gets the text once it is whole.
    if not isinstance(event, Token):
        emit(event)


def _planned(made: Plan | PlanMade) -> str:
    lines = [f"  {number}. {line}" for number, line in enumerate(made.columns or made.plan, 1)]
    title = "Columns:" if made.columns else "Plan:"
    return "\n".join([title, *lines, f"Estimated: {spending(made.estimate)}"])


COMMANDS = (research,)
