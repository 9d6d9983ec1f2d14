"""`sourcebook digest`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from core.cli.base import FAILED, Number, Options, open_app, pass_options, shared_options
from core.cli.output import note_error, print_json, say
from core.cli.sharing import note_if_local

if TYPE_CHECKING:
    from core.types import Scope
    from core.types.digests import Digest, DigestRun

_SCHEDULE = "hourly, daily, weekdays or weekly, as in 'weekly fri 17:30', or five cron fields."
_ZONE = "Such as Europe/Oslo."
_NONE_YET = "No digests yet. Add one with `sourcebook digest add QUESTION`."
_id_argument = click.argument("digest_id")


@click.group()
@shared_options
def digest() -> None:
    """Run a saved question on a schedule, and see what is new."""


@digest.command()
@click.argument("question")
@click.option("--schedule", default="daily", show_default=True, help=_SCHEDULE)
@click.option("--time-zone", default="UTC", show_default=True, help=_ZONE)
@click.option("--scope", type=click.Choice(["documents", "web", "both"]), help="Where to search.")
@shared_options
@pass_options
def add(
    options: Options, question: str, schedule: str, time_zone: str, scope: Scope | None
) -> None:
    """Save a question as a digest. A server or a worker runs it on time."""
    from core.types.digests import DigestRequest

    request = DigestRequest(
        question=question,
        schedule=schedule,
        time_zone=time_zone,
        scope=scope,
        collection=options.collection,
    )
    with open_app() as (app, owner):
        _report(options, app.digests.create(owner, request))
        note_if_local(app)


@digest.command("list")
@shared_options
@pass_options
def list_digests(options: Options) -> None:
    """List your digests."""
    with open_app() as (app, owner):
        listed = app.digests.listing(owner)
    readable = "\n\n".join(map(_described, listed)) or _NONE_YET
    options.report([each.model_dump(mode="json") for each in listed], readable)


@digest.command()
@_id_argument
@click.option("--runs", type=Number(0), default=5, show_default=True, help="Runs to show.")
@shared_options
@pass_options
def show(options: Options, digest_id: str, runs: int) -> None:
    """Show a digest and its latest runs."""
    with open_app() as (app, owner):
        history = app.digests.history(owner, digest_id)
    history.runs = history.runs[:runs]
    _report(options, history)
    for each in [] if options.json else history.runs:
        say()
        _show_run(history, each)


@digest.command()
@_id_argument
@shared_options
@pass_options
def run(options: Options, digest_id: str) -> int:
    """Run a digest here and now, and print what is new."""
    with open_app() as (app, owner):
        saved, made = app.digests.digest(owner, digest_id), app.digests.run(owner, digest_id)
    if options.json:
        print_json(made.model_dump(mode="json"))
    else:
        _show_run(saved, made)
    return FAILED if made.outcome == "failed" else 0


@digest.command()
@_id_argument
@shared_options
@pass_options
def pause(options: Options, digest_id: str) -> None:
    """Stop a digest's scheduled runs."""
    _change(options, digest_id, paused=True)


@digest.command()
@_id_argument
@shared_options
@pass_options
def resume(options: Options, digest_id: str) -> None:
    """Run a paused digest on its schedule again."""
    _change(options, digest_id, paused=False)


@digest.command()
@_id_argument
@click.argument("schedule")
@click.option("--time-zone", help=_ZONE)
@shared_options
@pass_options
def reschedule(options: Options, digest_id: str, schedule: str, time_zone: str | None) -> None:
    """Give a digest another schedule, written as for `add`."""
    _change(options, digest_id, schedule=schedule, time_zone=time_zone)


@digest.command("new-feed")
@_id_argument
@shared_options
@pass_options
def new_feed(options: Options, digest_id: str) -> None:
    """Replace the address of a digest's feed. The old one stops working."""
    with open_app() as (app, owner):
        app.digests.replace_feed(owner, digest_id)
        _report(options, app.digests.digest(owner, digest_id))


@digest.command()
@_id_argument
@shared_options
@pass_options
def delete(options: Options, digest_id: str) -> None:
    """Delete a digest with its runs and its feed."""
    with open_app() as (app, owner):
        app.digests.delete(owner, digest_id)
    options.report({"deleted": digest_id}, "Deleted the digest.")


def _change(options: Options, digest_id: str, **changes: Any) -> None:
    with open_app() as (app, owner):
        app.digests.change(owner, digest_id, **changes)
        _report(options, app.digests.digest(owner, digest_id))


def _report(options: Options, saved: Digest) -> None:
    options.report(saved.model_dump(mode="json"), _described(saved))


def _described(saved: Digest) -> str:
    standing = f"next {saved.local_time(saved.next_run_at)}" if saved.next_run_at else "paused"
    return (
        f"{' '.join(saved.question.split())}\n"
        f"  {saved.schedule_words} ({saved.time_zone}), {standing}\n"
        f"  feed {saved.feed_url}\n  id {saved.id}"
    )


def _show_run(saved: Digest, made: DigestRun) -> None:
    from core.cli.answers import show_answer

    say(f"{saved.local_time(made.created_at)}. {made.summary}.")
    if made.outcome == "failed":
        note_error(str(made.answer.error))
    elif made.answer.sources:
        show_answer(made.answer)


COMMANDS = (digest,)
