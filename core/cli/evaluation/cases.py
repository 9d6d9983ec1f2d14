"""`eval cases`: the test cases of a collection, or of the shipped library."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

import click

from core.cli.base import FAILED, Options, evaluation_of, open_app, pass_options, shared_options
from core.cli.output import columns, note, progress_bars, spending
from core.wording import counted

if TYPE_CHECKING:
    from core.types.evaluation import CasesAdded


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
    """Add a collection's cases from CSV or JSON Lines."""
    name, collection = getattr(file, "name", "input"), options.collection_or_default
    with open_app() as (app, owner):
        added = evaluation_of(app).cases.import_file(owner, name, file.read(), collection)
    _report(options, added)
    return FAILED if added.skipped else 0


@cases.command()
@click.option("--count", default=20, show_default=True, help="How many passages to ask about.")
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
    options.report(added.model_dump(), f"Added {counted(added.added, 'case')}.")
