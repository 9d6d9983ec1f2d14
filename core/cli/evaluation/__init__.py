"""`eval`: how often the product is wrong, and which settings would help."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from core.cli.base import (
    FAILED,
    Number,
    Options,
    evaluation_of,
    open_app,
    pass_options,
    shared_options,
)
from core.cli.evaluation import runs
from core.cli.evaluation.runs import as_json, as_text, forecast_line
from core.cli.output import columns, note, note_error, progress_bars, spending
from core.wording import counted

if TYPE_CHECKING:
    from core.types.evaluation import CasesAdded, Run, SuiteName


@click.group()
@shared_options
def cases() -> None:
    """List, import and draft test cases."""


@cases.command("list")
@shared_options
@pass_options
def list_cases(options: Options) -> None:
    """List the cases of --collection; without it, those of the shipped library."""
    with open_app() as (app, owner):
        found = evaluation_of(app).cases.list(owner, options.collection)
    table = columns([[str(case.id), case.origin, case.question] for case in found])
    options.report([case.model_dump() for case in found], table or "There are no cases yet.")


@cases.command("import")
@click.argument("file", type=click.File("rb"))
@shared_options
@pass_options
def import_cases(options: Options, file: BinaryIO) -> int:
    """Add a collection's cases from a spreadsheet, CSV or JSON Lines."""
    name, collection = getattr(file, "name", "input"), options.collection_or_default
    with open_app() as (app, owner):
        added = evaluation_of(app).cases.import_file(owner, name, file.read(), collection)
    _report(options, added)
    return FAILED if added.skipped else 0


@cases.command()
@click.option(
    "--count", type=Number(1), default=20, show_default=True, help="How many passages to ask about."
)
@shared_options
@pass_options
def draft(options: Options, count: int) -> int:
    """Have the language model write cases from a collection's passages."""
    collection = options.collection_or_default
    with open_app() as (app, owner):
        drafts = evaluation_of(app).drafts
        note(f"Estimated: {spending(drafts.estimate(owner, collection, count))}.")
        with progress_bars() as progress:
            added = drafts.directly(owner, collection, count, progress)
    _report(options, added)
    note(f"Used: {spending(added.usage)}.")
    return 0 if added.added else FAILED


def _report(options: Options, added: CasesAdded) -> None:
    for reason in added.skipped:
        note(f"Skipped. {reason}")
    for text in added.notices:
        note(text)
    options.report(added.model_dump(), f"Added {counted(added.added, 'case')}.")


Limits = list[tuple[str, float]]

_SETS = "A BEIR or QA folder, or one with library/ and jsonl or questions.jsonl."
_SUITES: dict[SuiteName, tuple[str, str]] = {
    "retrieval": ("Score what searches find: recall@5, nDCG@10 and MRR.", _SETS),
    "answers": ("Score Ask: facts, reach, faithfulness, citations and declines.", _SETS),
    "research": ("Score Research, first by the needed documents that it finds.", _SETS),
    "claims": (
        "Measure the claim check's false passes, false alarms and calibration.",
        "A .jsonl file of {claim, source, label, group}, or a folder of them.",
    ),
    "explainer": ("Run Explain's five gates against the configured model.", ""),
    "profile": ("Score how Profile Q&A matches questions.", "A folder of profiles, or an FAQ."),
}
_ABLATIONS = ("chunks", "retriever", "reranker", "embedding", "agent", "repair", "depth")
# A mean over the few cases that could be scored says little of the rest.
_MOST_UNSCORED = 0.1


@click.group("eval")
@shared_options
def evaluate() -> None:
    """Score a part of Sourcebook on labelled data.

    A suite runs on its shipped set, on --data, or on the cases of a --collection.
    """


def _limits(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Limits:
    limits, number = [], Number(-(10**18), whole=False)
    for text in given:
        name, _sign, value = text.rpartition("=")
        if not name.strip():
            raise click.BadParameter(f"write METRIC=VALUE, such as ndcg@10=0.7, not '{text}'.")
        limits.append((name.strip().lower(), number.convert(value, option, context)))
    return limits


def _options_of(suite: SuiteName) -> list[Any]:
    path = click.Path(exists=True, path_type=Path)
    gate: dict[str, Any] = {"multiple": True, "metavar": "METRIC=VALUE", "callback": _limits}
    data = [
        click.option("--data", type=path, help=f"{_SUITES[suite][1]} Default: the shipped set."),
        click.option("--size", type=Number(1), help="Use a sample of this many cases."),
    ]
    options = [
        *(data if _SUITES[suite][1] else []),
        click.option("--fail-under", help="Exit 1 if the metric is lower. Repeatable.", **gate),
        click.option("--fail-over", help="Exit 1 if the metric is higher. Repeatable.", **gate),
        click.option("--estimate", is_flag=True, help="Show the estimated cost, and stop."),
    ]
    if suite == "claims":
        refit = "Fit the check to this data, and use that from now on."
        judge = "Score the check with the strong model as its judge, at up to one call a claim."
        return [
            *options,
            click.option("--refit", is_flag=True, help=refit),
            click.option("--judge", "model_judges", is_flag=True, help=judge),
        ]
    if suite not in ("retrieval", "explainer"):
        keyless = "Run as if no language model were set."
        options.append(click.option("--no-model", is_flag=True, help=keyless))
    if suite in ("answers", "research"):
        options.append(click.option("--no-judge", is_flag=True, help="Make no calls to grade."))
    if _SUITES[suite][1] == _SETS:
        ablate = click.Choice([*_ABLATIONS, "all"])
        options += [
            click.option("--ablate", type=ablate, multiple=True, help="What to vary. Repeatable."),
            click.option("--cross", is_flag=True, help="Try every combination of the ablations."),
            click.option(
                "--embedding-model", multiple=True, metavar="NAME", help="Compare with this one."
            ),
        ]
    return options


def _add_suite(suite: SuiteName) -> None:
    @pass_options
    def score(
        options: Options, /, fail_under: Limits, fail_over: Limits, estimate: bool, **given: Any
    ) -> int:
        from core.types.evaluation import RunRequest

        if estimate and (fail_under or fail_over):
            raise click.UsageError("--estimate runs nothing, so no limit could be checked.")
        with open_app() as (app, owner):
            ablations = given.get("ablate", ())
            if "all" in ablations:
                ablations = evaluation_of(app).suite(suite).ablations
            request = RunRequest(
                suite=suite,
                collection=options.collection if "ablate" in given else None,
                # A link is not followed: a file of claims goes by the name that it was given.
                data=os.path.abspath(data) if (data := given.get("data")) else None,  # noqa: PTH100
                size=given.get("size"),
                ablations=list(ablations),
                cross=given.get("cross", False),
                embedding_models=list(given.get("embedding_model", ())),
                use_model=not given.get("no_model"),
                judge=not given.get("no_judge"),
                refit=given.get("refit", False),
                model_judges=given.get("model_judges", False),
            )
            forecast = evaluation_of(app).estimate(owner, request)
            if estimate:
                readable = "\n".join([forecast_line(forecast), *forecast.notices])
                options.report(forecast.model_dump(), readable)
                return 0
            note(forecast_line(forecast))
            with progress_bars() as progress:
                run = evaluation_of(app).run(owner, request, progress)
        options.report(as_json(run), as_text(run))
        problems = _unmet(run, fail_under, "under") + _unmet(run, fail_over, "over")
        if run.state != "done":
            problems = [run.error or "The run was stopped."]
        for line in run.notices:
            note(line)
        for problem in problems:
            note_error(problem)
        return FAILED if problems else 0

    command = shared_options(score)
    for option in reversed(_options_of(suite)):
        command = option(command)
    evaluate.command(suite, help=_SUITES[suite][0])(command)


def _unmet(run: Run, limits: Limits, side: str) -> list[str]:
    """A gate is on the baseline. It never passes for want of a figure."""
    problems, figures = [], {name.lower(): each for name, each in run.variants[0].figures.items()}
    for name, limit in limits:
        figure = figures.get(name)
        if figure is None:
            problems.append(f"This run has no metric {name}. It has: {', '.join(run.metrics)}.")
        elif figure.value is None or figure.unscored > _MOST_UNSCORED * (
            figure.cases + figure.unscored
        ):
            total = figure.cases + figure.unscored
            problems.append(f"{name} is unscored in {figure.unscored} of {total} cases.")
        elif round(figure.value - limit, 9) * (1 if side == "over" else -1) > 0:
            problems.append(f"{name} is {figure.value:.4g}, which is {side} {limit:g}.")
    return problems


for _suite in _SUITES:
    _add_suite(_suite)
for _command in (*runs.COMMANDS, cases):
    evaluate.add_command(_command)

COMMANDS = (evaluate,)
