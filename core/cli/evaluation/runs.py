"""`eval runs`, `show`, `compare`, `apply` and `delete`: what is done with finished runs."""

import sys

import click

from core.cli.base import Options, evaluation_of, open_app, pass_options, shared_options
from core.cli.evaluation.tables import as_json, as_text, change
from core.cli.output import columns, progress_bars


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
