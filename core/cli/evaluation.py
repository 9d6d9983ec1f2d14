"""`eval`: how often the product is wrong, on labelled data."""

import uuid
from pathlib import Path

import click

from core.cli.base import Options, pass_options, shared_options
from core.cli.output import note, progress_bars


@click.group("eval")
@shared_options
def evaluate() -> None:
    """Score a part of Sourcebook on labelled data."""


@evaluate.command()
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="A .jsonl file of {claim, source, label, group}, or a folder of them.",
)
@click.option("--refit", is_flag=True, help="Fit the check to this data, and use that from now on.")
@click.option("--size", type=click.IntRange(1), help="Use a sample of this many claims.")
@shared_options
@pass_options
def claims(options: Options, data: Path, refit: bool, size: int | None) -> None:
    """Measure the claim check's false passes, false alarms and calibration."""
    from core.app.claim_evals import evaluate_claims
    from core.config import read_environment

    with progress_bars() as progress:
        run = evaluate_claims(read_environment(), data, refit=refit, size=size, progress=progress)
    if run.saved_to:
        note(f"The new parameters are in {run.saved_to}. Delete that file to go back.")
    table = "\n".join(f"{name:32} {value:g}" for name, value in run.metrics.items())
    options.report({"run_id": str(uuid.uuid4()), "metrics": run.metrics}, table)


COMMANDS = (evaluate,)
