"""Speed and quality, measured on this machine."""

import uuid
from pathlib import Path

import click

from core.cli.base import Number, Options, pass_options, shared_options
from core.cli.output import progress_bars


@click.command()
@click.argument(
    "suite",
    type=click.Choice(
        [
            *("search", "retrieval", "keywords", "scale", "pdfs", "reading", "reach"),
            *("answers", "claims", "load", "start", "indexing"),
        ]
    ),
    default="search",
)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A BEIR folder, one with corpus.jsonl and questions.jsonl, one of claim sets, or "
    "one with a library folder. "
    "Without it, `load` uses the shipped fictional library.",
)
@click.option(
    "--size",
    type=Number(1),
    help="How many passages, files, questions, claims, jobs or users.",
)
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(["jobs", "streams", "memory", "indexing"]),
    help="Run only this part of `load`. May be repeated.",
)
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Another checkout of Sourcebook, as the peer of `reading`, `start` or `indexing`.",
)
@shared_options
@pass_options
def bench(
    options: Options,
    suite: str,
    data: Path | None,
    size: int | None,
    parts: tuple[str, ...],
    against: Path | None,
) -> None:
    """Measure speed or quality on a scratch database. `search` runs beside LlamaIndex."""
    from core.config import read_environment
    from core.evals import bench as benchmarks

    with progress_bars() as progress:
        metrics = benchmarks.bench(suite, data, size, read_environment(), progress, parts, against)
    table = "\n".join(f"{name:36} {value:g}" for name, value in metrics.items())
    options.report({"run_id": str(uuid.uuid4()), "metrics": metrics}, table)


COMMANDS = (bench,)
