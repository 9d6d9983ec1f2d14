"""Purging what a deletion leaves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from core.cli.base import Options, open_app, pass_options, shared_options

if TYPE_CHECKING:
    from core.types.deletion import Erased, Leftover

_MOST_LISTED = 50
_HOW = "Take it out with `sourcebook purge NAME`, `--thread ID` or `--all`."

purge_option = click.option(
    "--purge", is_flag=True, help="Also take its passages out of answers, and delete explainers."
)


def told(headline: str, erased: Erased) -> str:
    lines = [headline, *_listed("Purged:", erased.purged), *_listed("What stays:", erased.stays)]
    return "\n".join(filter(None, [*lines, _HOW if erased.stays else "", *erased.notices]))


def _listed(title: str, leftovers: list[Leftover]) -> list[str]:
    lines = [f"  {each.label}: {', '.join(each.whereabouts)}" for each in leftovers[:_MOST_LISTED]]
    more = len(leftovers) - _MOST_LISTED
    return [title, *lines, *[f"  and {more:,} more"] * (more > 0)] if leftovers else []


@click.command()
@click.argument("names", metavar="[NAME...]", nargs=-1)
@click.option("--thread", "threads", multiple=True, metavar="ID", help="A deleted thread.")
@click.option("--all", "everything", is_flag=True, help="All but earlier versions of documents.")
@shared_options
@pass_options
def purge(
    options: Options, names: tuple[str, ...], threads: tuple[str, ...], everything: bool
) -> None:
    """Purge what removed documents left in answers. With no argument, only list it."""
    from core.types.deletion import Erased

    with open_app() as (app, owner):
        if names or threads or everything:
            erased = app.erasing.purge(owner, names, threads, everything)
        else:
            erased = Erased(stays=app.erasing.leftovers(owner))
    headline = "" if erased.stays or erased.purged else "Nothing is left to purge."
    options.report(erased.model_dump(mode="json"), told(headline, erased))


COMMANDS: tuple[click.Command, ...] = (purge,)
