"""Speed and quality, measured on this machine."""

import uuid
from pathlib import Path

import click

from core.cli.base import Options, pass_options, shared_options
from core.cli.output import progress_bars


@click.command()
@click.argument(
    "suite",
    type=click.Choice(["search", "retrieval", "keywords", "scale", "pdfs", "answers", "claims"]),
    default="search",
)
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A BEIR folder, one with corpus.jsonl and questions.jsonl, or one of claim sets.",
)
@click.option(
    "--size", type=click.IntRange(1), help="How many passages, PDFs, questions or claims."
)
@shared_options
@pass_options
def bench(options: Options, suite: str, data: Path, size: int | None) -> None:
    """Measure speed or quality on a scratch database. `search` runs beside LlamaIndex."""
    from core.app import bench as benchmarks
    from core.config import read_environment

    with progress_bars() as progress:
        metrics = benchmarks.bench(suite, data, size, read_environment(), progress)
    table = "\n".join(f"{name:32} {value:g}" for name, value in metrics.items())
    options.report({"run_id": str(uuid.uuid4()), "metrics": metrics}, table)


COMMANDS = (bench,)
