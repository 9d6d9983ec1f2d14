"""`eval runs`, `show`, `compare`, `apply` and `delete`: what is done with finished runs."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from core.cli.base import Options, evaluation_of, open_app, pass_options, shared_options
from core.cli.output import columns, progress_bars, spending
from core.wording import counted

if TYPE_CHECKING:
    from core.types.evaluation import Ablation, Difference, Figure, Forecast, Run


_ALSO_SHOWN = ("recall@5", "ndcg@10", "mrr", "correct", "document_recall", "citation_precision")
_BESIDE_DEPTH = ("characters_read", "correct_judged", "correct", "document_recall")
_MOST_COLUMNS = 3


def as_json(run: Run) -> dict[str, object]:
    whole = {n: int(x) if n.endswith(("claims", "_cases")) else x for n, x in run.metrics.items()}
    if run.suite == "claims" and run.state == "done":
        return {"run_id": run.run_id, "metrics": whole}
    return run.model_dump(mode="json", exclude={"about", "task", "done", "total"})


def forecast_line(forecast: Forecast) -> str:
    size = f"{counted(forecast.cases, 'case')}, {counted(forecast.variants, 'variant')}"
    return f"{forecast.dataset}: {size}. Estimated: {spending(forecast.estimate)}."


def as_text(run: Run) -> str:
    figures = run.variants[0].figures
    parts = [columns([[name, *_cells(figure)] for name, figure in figures.items()])]
    parts += [_table(run, table) for table in run.ablations]
    parts.append(f"Run {run.run_id}: {run.state} in {run.seconds:.0f} s, {spending(run.usage)}.")
    if run.recommended:
        parts[-1] += f"\nTo use the winners: sourcebook eval apply {run.run_id} --collection NAME"
    return "\n\n".join(filter(None, parts))


def change(difference: Difference | None) -> str:
    if difference is None:
        return ""
    noise = ", within noise" if difference.within_noise else ""
    return f"{difference.value:+.3f} ({difference.low:+.3f} to {difference.high:+.3f}){noise}"


def _rounded(value: float, digits: int) -> str:
    """A count of characters must not turn into 7.2e+04."""
    return f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def _number(figure: Figure | None) -> str:
    if figure is None:
        return ""
    return "unscored" if figure.value is None else _rounded(figure.value, 4)


def _cells(figure: Figure) -> list[str]:
    remarks = [f"{figure.unscored} unscored"] * bool(figure.unscored) + [
        "circular"
    ] * figure.circular
    interval = " to ".join(_rounded(end, 3) for end in (figure.low, figure.high) if end is not None)
    return [_number(figure), interval, ", ".join(remarks)]


def _table(run: Run, table: Ablation) -> str:
    variants = {variant.key: variant for variant in run.variants}
    also = _BESIDE_DEPTH if table.name == "depth" else _ALSO_SHOWN
    shown = [name for name in dict.fromkeys([table.metric, *also]) if name in run.metrics]
    shown = [*shown[:_MOST_COLUMNS], "seconds"]
    rows = [["", table.title, *shown, f"change in {table.metric}", "variant"]]
    for key, label in table.rows.items():
        figures = [_number(variants[key].figures.get(name)) for name in shown]
        changed = change(variants[key].differences.get(table.metric))
        rows.append(["*" * (key == table.best), label, *figures, changed, key])
    return f"{columns(rows)}\n{table.finding}"


@click.command()
@shared_options
@pass_options
def runs(options: Options) -> None:
    """List the latest runs."""
    with open_app() as (app, owner):
        found = evaluation_of(app).history(owner)
    fields = {"run_id", "suite", "state", "dataset", "data_hash", "metrics", "created_at"}
    rows = [
        [
            *(run.run_id, f"{run.created_at:%Y-%m-%d %H:%M}", run.suite, run.state, run.dataset),
            f"{run.headline} {run.metrics[run.headline]:.3f}"
            if run.headline in run.metrics
            else "",
        ]
        for run in found
    ]
    listed = [run.model_dump(mode="json", include=fields) for run in found]
    options.report(listed, columns(rows) or "There are no runs yet.")


@click.command()
@click.argument("run_id")
@click.option(
    "--export",
    type=click.Choice(["csv", "json"]),
    help="Print every case instead: its scores as CSV, or its transcript as JSON.",
)
@shared_options
@pass_options
def show(options: Options, run_id: str, export: str | None) -> None:
    """Show a run's figures again."""
    if options.json and export == "csv":
        raise click.UsageError("--json and --export csv both need standard output.")
    with open_app() as (app, owner):
        if export:
            sys.stdout.buffer.write(evaluation_of(app).export(owner, run_id, export).data)
            return
        run = evaluation_of(app).get(owner, run_id)
    options.report(as_json(run), as_text(run))


@click.command()
@click.argument("before")
@click.argument("after")
@shared_options
@pass_options
def compare(options: Options, before: str, after: str) -> None:
    """Give the paired differences between two runs."""
    with open_app() as (app, owner):
        found = evaluation_of(app).compare(owner, before, after)
    table = columns([[name, change(each)] for name, each in found.differences.items()])
    readable = "\n".join([table or "The runs have no scored case in common.", *found.notices])
    options.report(found.model_dump(mode="json"), readable)


@click.command()
@click.argument("run_id")
@click.option("--variant", metavar="KEY", help="Default: the settings that won beyond noise.")
@shared_options
@pass_options
def apply(options: Options, run_id: str, variant: str | None) -> None:
    """Give a collection a run's winning settings. Default: the collection it ran on."""
    with open_app() as (app, owner):
        own = evaluation_of(app).get(owner, run_id).request.collection
        name = options.collection or own or options.collection_or_default
        changes = evaluation_of(app).apply(owner, run_id, name, variant)
        with progress_bars() as progress:
            app.indexing.finish(owner, name, progress)
    readable = " ".join(changes) or "It has these settings already."
    options.report({"collection": name, "changes": changes}, f"Collection '{name}': {readable}")


@click.command()
@click.argument("run_id")
@shared_options
@pass_options
def delete(options: Options, run_id: str) -> None:
    """Delete a run and its transcripts, stopping it first."""
    with open_app() as (app, owner):
        evaluation_of(app).delete(owner, run_id)
    options.report({"deleted": run_id}, "Deleted.")


COMMANDS = (runs, show, compare, apply, delete)
