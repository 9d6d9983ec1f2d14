"""`sourcebook share`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from core.cli.base import Options, open_app, pass_options, shared_options
from core.cli.output import note
from core.wording import counted

if TYPE_CHECKING:
    from core.app import App
    from core.types.sharing import Link

_NONE_YET = "No links yet. Make one with `sourcebook share create THREAD_ID`."


def note_if_local(app: App) -> None:
    if not app.settings().public_url:
        note("PUBLIC_URL is not set, so this address assumes a server on this machine's port 8501.")


@click.group()
@shared_options
def share() -> None:
    """Share a thread, a report or an explainer by a read-only link."""


@share.command()
@click.argument("thread_id", required=False)
@click.option("--turn", metavar="ID", help="Only this answer or report of the thread.")
@click.option("--explainer", metavar="JOB_ID", help="An approved explainer instead of a thread.")
@shared_options
@pass_options
def create(
    options: Options, thread_id: str | None, turn: str | None, explainer: str | None
) -> None:
    """Print a link to a thread, a report or an explainer.

    THREAD_ID is printed by `ask` and `research`, and is in the address of a thread's page.
    """
    if (thread_id is None) == (explainer is None) or (turn and explainer):
        raise click.UsageError("Give a thread's id, with or without --turn, or else --explainer.")
    with open_app() as (app, owner):
        if thread_id is not None:
            link = app.sharing.share_thread(owner, thread_id, turn)
        else:
            link = app.sharing.share_explainer(owner, explainer or "")
        note_if_local(app)
    if link.earlier_version:
        note(f"It shows an earlier version. To move it on: sourcebook share update {link.id}")
    elif link.later_turns:
        note(f"It leaves out {_later(link)}. To show them: sourcebook share update {link.id}")
    options.report(link.model_dump(mode="json"), link.url)


@share.command("list")
@shared_options
@pass_options
def list_links(options: Options) -> None:
    """List your links."""
    with open_app() as (app, owner):
        links = app.sharing.links(owner)
    readable = "\n\n".join(map(_described, links)) or _NONE_YET
    options.report([link.model_dump(mode="json") for link in links], readable)


@share.command()
@click.argument("link_id")
@shared_options
@pass_options
def update(options: Options, link_id: str) -> None:
    """Let a link show its thread or turn as it stands now."""
    with open_app() as (app, owner):
        link = app.sharing.update(owner, link_id)
    options.report(link.model_dump(mode="json"), _described(link))


@share.command()
@click.argument("link_id")
@shared_options
@pass_options
def revoke(options: Options, link_id: str) -> None:
    """End a link for good."""
    with open_app() as (app, owner):
        app.sharing.revoke(owner, link_id)
    options.report({"revoked": link_id}, "Revoked the link.")


def _later(link: Link) -> str:
    return counted(link.later_turns, "later answer")


def _described(link: Link) -> str:
    private = f", without {_later(link)}" if link.later_turns else ""
    private = ", an earlier version" if link.earlier_version else private
    return f"{' '.join(link.title.split())} ({link.kind}{private})\n  {link.url}\n  id {link.id}"


COMMANDS = (share,)
