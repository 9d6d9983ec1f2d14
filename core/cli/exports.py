"""`sourcebook export`."""

import sys
from itertools import count
from pathlib import Path

import click

from core.cli.base import Options, open_app, pass_options, shared_options
from core.cli.output import note

_FORMAT_HELP = (
    "md, html, pdf or docx; bib or csv for the sources; table for a table report's rows as CSV. "
    "Default: by the ending of --out, else md."
)
_OUT_HELP = "A file, a folder, or - for standard output. Default: a new file in this folder."


@click.command()
@click.argument("thread_id")
@click.option("--format", "format", metavar="F", help=_FORMAT_HELP)
@click.option("--out", type=click.Path(allow_dash=True, path_type=Path), help=_OUT_HELP)
@click.option("--turn", metavar="ID", help="Only this turn of the thread.")
@shared_options
@pass_options
def export(
    options: Options, thread_id: str, format: str | None, out: Path | None, turn: str | None
) -> None:
    """Save a thread or a report as a file."""
    piped = out == Path("-")
    if piped and options.json:
        raise click.UsageError("--json and --out - both need standard output.")
    ending = out.suffix[1:] if out and not out.is_dir() else ""
    with open_app() as (app, owner):
        file = app.exports.thread(owner, thread_id, format or ending or "md", turn)
    for notice in file.notices:
        note(notice)
    if piped:
        sys.stdout.buffer.write(file.data)
        return
    path = out if out and not out.is_dir() else _unused((out or Path()) / file.name)
    path.write_bytes(file.data)
    saved = {"file": str(path.absolute()), "bytes": len(file.data), "notices": file.notices}
    options.report(saved, f"Saved {path}")


def _unused(path: Path) -> Path:
    """Only a file that the user named is overwritten."""
    names = (path if n == 1 else path.with_stem(f"{path.stem}-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


COMMANDS = (export,)
