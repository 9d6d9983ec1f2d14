"""Backing up and restoring."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.cli.base import Options, pass_options, shared_options
from core.cli.output import note, progress_bars
from core.wording import counted

if TYPE_CHECKING:
    from core.types.backup import BackupReport

_file = click.argument("file", type=click.Path(path_type=Path))


@click.command()
@_file
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@shared_options
@pass_options
def backup(options: Options, file: Path, force: bool) -> None:
    """Write the database and the original files to one file. The server may be running."""
    from core.app.backup import back_up

    with progress_bars() as progress:
        report = back_up(file, overwrite=force, progress=progress)
    _tell(options, report, f"Backed up {_contents(report)} to {file}.")


@click.command()
@_file
@shared_options
@pass_options
def restore(options: Options, file: Path) -> None:
    """Restore a backup into an empty home or DATABASE_URL."""
    from core.app.backup import restore as restore_from

    with progress_bars() as progress:
        report = restore_from(file, progress=progress)
    when = f"{report.created_at:%Y-%m-%d %H:%M} UTC"
    migrated = f" Applied {counted(len(report.migrated), 'migration')}." * bool(report.migrated)
    _tell(options, report, f"Restored {_contents(report)} as of {when}.{migrated}")


def _contents(report: BackupReport) -> str:
    counts = {"user": report.users, "document": report.documents, "original": report.originals}
    listed = ", ".join(counted(number, noun) for noun, number in counts.items())
    return f"{listed} and {counted(report.threads, 'thread')}"


def _tell(options: Options, report: BackupReport, readable: str) -> None:
    options.report(report.model_dump(mode="json"), readable)
    for notice in report.notices:
        note(f"Note: {notice}")


COMMANDS: tuple[click.Command, ...] = (backup, restore)
