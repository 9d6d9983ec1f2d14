"""Commands for Profile Q&A."""

from __future__ import annotations

import os
import sys
from textwrap import indent
from typing import TYPE_CHECKING, BinaryIO

import click

from core.cli.base import (
    DECLINED,
    FAILED,
    Options,
    batch_option,
    open_app,
    pass_options,
    require_one,
    run_batch,
    shared_options,
)
from core.cli.library import tell
from core.cli.output import note, progress_bars
from core.wording import counted

if TYPE_CHECKING:
    from core.types.profile import ProfileReply


@click.group()
@shared_options
def profile() -> None:
    """Answer visitors' questions about you, from your CV and curated answers."""


def _is_typed(options: Options) -> bool:
    """A script may inherit a terminal too, but only a typed command leads its process group."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    at_a_terminal = all(stream and stream.isatty() for stream in streams)
    return at_a_terminal and not options.json and (os.name == "nt" or os.getpgrp() == os.getpid())


@profile.command()
@click.argument("folder", metavar="DIR", required=False)
@click.option("--merge", is_flag=True, help="Keep what earlier folders brought.")
@click.option("--sample", is_flag=True, help="Load the fictional sample profile.")
@shared_options
@pass_options
def load(options: Options, folder: str | None, merge: bool, sample: bool) -> int:
    """Load a CV, notes and curated pairs (Question: and Answer: lines, under any file name).

    DIR takes the place of the folder loaded before. A single file is added to it.
    """
    if (folder is None) != sample:
        raise click.UsageError("Give either DIR or --sample.")
    with open_app() as (app, owner), progress_bars() as progress:
        if folder is None:
            report = app.profile.edit.load_sample(owner, progress)
        else:
            report = app.profile.edit.load(owner, folder, merge=merge, progress=progress)
        app.profile.edit.prepare_models()
        if report.cvs and _is_typed(options):
            choice = click.Choice(report.cvs)
            current = click.prompt("Which CV is current?", report.cvs[0], type=choice, err=True)
            others = [cv for cv in app.profile.overview(owner).cvs if cv.name != current]
            app.profile.edit.remove(owner, [cv.id for cv in others])
            report.cvs, report.removed = [], [*report.removed, *(cv.name for cv in others)]
        elif report.cvs:
            note(
                f"Which CV is current? Visitors are answered from {report.cvs[0]}, and not from "
                f"{', '.join(report.cvs[1:])}. Choose on the Profile page, or load only one."
            )
    readable = f"{tell(report, report.removed)} {counted(report.pairs, 'curated pair')}."
    options.report(report.model_dump(mode="json"), readable)
    return FAILED if report.skipped or report.embedding_error else 0


@profile.command()
@click.argument("question", required=False)
@click.option("--no-limits", is_flag=True, help="Skip the agent path's abuse checks and caps.")
@batch_option
@shared_options
@pass_options
def ask(options: Options, question: str | None, no_limits: bool, batch: BinaryIO | None) -> int:
    """Answer as a visitor would be answered. A batch's lines are {_id, question}."""
    require_one(question, batch, "QUESTION")
    with open_app() as (app, owner):

        def answer(text: str) -> ProfileReply:
            # A batch would crowd visitors' questions out of the list of unanswered ones.
            return app.profile.ask(owner, text, checked=not no_limits, noted=not batch)

        if batch:
            return run_batch(batch, "question", lambda text: answer(text).payload())
        reply = answer(question or "")
    options.report(reply.payload(), _readable(reply))
    if reply.defense:
        note(f"Blocked ({reply.defense.layer}): {reply.defense.reason}")
    return DECLINED if reply.is_unknown or reply.defense else 0


def _readable(reply: ProfileReply) -> str:
    rows = [
        f"{detail.similarity:5.0%}  {detail.section}" + f" ({detail.source})" * bool(detail.source)
        for detail in reply.details
    ]
    panel = [f"\nRetrieved information ({reply.strategy}):", *rows] if rows else []
    asked = [f"\nThat is my answer to: {reply.curated_question}"] * bool(reply.curated_question)
    related = [f"\nYou could ask: {question}" for question in reply.suggestions or ()]
    return "\n".join([reply.answer, *asked, *related, *panel])


@profile.command()
@shared_options
@pass_options
def unanswered(options: Options) -> None:
    """List the questions that the profile could not answer, most asked first."""
    with open_app() as (app, owner):
        questions = app.profile.unanswered(owner)
    lines = "\n".join(f"{each.times:5,}  {each.question}" for each in questions)
    options.report([each.model_dump(mode="json") for each in questions], lines or "None.")


@profile.command()
@shared_options
@pass_options
def questions(options: Options) -> None:
    """List what visitors asked, with the reply that each got, latest first."""
    with open_app() as (app, owner):
        asked = app.profile.questions(owner)
    lines = (
        f"{q.times:5,}  {q.question}\n{indent(q.answer or '(unanswered)', ' ' * 9)}" for q in asked
    )
    options.report([each.model_dump(mode="json") for each in asked], "\n".join(lines) or "None.")


@profile.command()
@click.option("--off", is_flag=True, help="Close them again.")
@click.option("--yes", is_flag=True, help="Do not ask about the addresses and numbers.")
@shared_options
@pass_options
def publish(options: Options, off: bool, yes: bool) -> None:
    """Open the visitor page (/cv) and POST /api/cv/qa to everyone."""
    with open_app() as (app, owner):
        exposed = [] if off else app.profile.overview(owner).exposed
        for each in exposed:
            note(f"Visitors can get: {each.text} (in {'; '.join(each.places)})")
        if exposed and not yes and _is_typed(options):
            click.confirm("Publish these too?", abort=True, err=True)
        app.setup.save(owner, {"PROFILE_PUBLISHED": "false" if off else "true"})
    readable = "The profile is closed to visitors." if off else "The profile is public, at /cv."
    options.report({"published": not off}, readable)


@profile.command()
@click.confirmation_option(prompt="Erase the profile, its pairs and its visitors' questions?")
@shared_options
@pass_options
def clear(options: Options) -> None:
    """Erase the profile."""
    with open_app() as (app, owner):
        app.profile.edit.clear(owner)
    options.report({"cleared": True}, "The profile is empty.")


COMMANDS = (profile,)
