"""`check`: any text against the files that it should rest on."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from core.cli.base import (
    DECLINED,
    Options,
    batch_option,
    open_app,
    pass_options,
    require_one,
    run_batch_in_chunks,
    second_opinion_option,
    shared_options,
)
from core.cli.output import note, print_json

if TYPE_CHECKING:
    from core.app import App

_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_AS_WRITTEN = ("", ".txt", ".md", ".markdown")
# Enough to keep every core busy, and few enough that results keep coming.
_CHUNK = 32


class _ManyAgainst(click.Command):
    """click has no option with any number of values, so each file gets an --against of its own."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        spread: list[str] = []
        listing = False
        for argument in args[:end]:
            if argument.startswith("-") and argument != "-":
                listing = argument.partition("=")[0] == "--against"
            elif listing and spread[-1] != "--against":
                spread.append("--against")
            spread.append(argument)
        return super().parse_args(ctx, spread + args[end:])


def _load(path: str) -> tuple[str, bytes]:
    with click.open_file(path, "rb") as file:
        return "standard input" if path == "-" else Path(path).name, file.read()


def _text_of(app: App, path: str, password: str | None) -> str:
    """Plain text and Markdown stay as written, since their headings and tables guide the check."""
    name, data = _load(path)
    if Path(name).suffix.lower() in _AS_WRITTEN and b"\0" not in data and data[:5] != b"%PDF-":
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig").replace("\r\n", "\n")
    return "\n".join(each.text for each in app.checking.read(name, data, password).passages)


@click.command(cls=_ManyAgainst)
@click.argument("file", required=False, type=_FILE)
@click.option(
    "--against",
    multiple=True,
    type=_FILE,
    metavar="FILE...",
    help="The sources. A [2] in the text cites the second.",
)
@click.option("--password", help="For encrypted files.")
@second_opinion_option
@batch_option
@shared_options
@pass_options
def check(
    options: Options,
    file: str | None,
    against: tuple[str, ...],
    password: str | None,
    second_opinion: bool | None,
    batch: BinaryIO | None,
) -> int:
    """Check each claim in FILE against its sources.

    One file may be -, for standard input. A batch's lines are {_id, claim, source}.
    """
    require_one(file, batch, "FILE (before --against)")
    if batch:
        if against or second_opinion:
            raise click.UsageError("--batch takes neither --against nor --second-opinion.")
        return _check_batch(batch)
    if not against:
        raise click.UsageError("Name the sources with --against FILE...")
    if (file, *against).count("-") > 1:
        raise click.UsageError("Only one file can come from standard input.")
    from core.cli.answers import show_report

    with open_app() as (app, owner):
        text = _text_of(app, file or "-", password)
        sources = [app.checking.read(*_load(path), password) for path in against]
        report = app.checking.check(owner, text, sources, second_opinion=second_opinion)
    if options.json:
        print_json(report.model_dump(mode="json"))
    else:
        show_report(report)
    for notice in report.notices:
        note(f"Note: {notice}")
    return 0 if all(claim.verdict == "supported" for claim in report.claims) else DECLINED


def _check_batch(batch: BinaryIO) -> int:
    with open_app() as (app, owner):
        reasons: set[str] = set()

        def judge(pairs: list[list[str]]) -> list[dict[str, Any]]:
            claims = app.checking.judge(owner, [(claim, source) for claim, source in pairs])
            for claim in claims:
                if claim.verdict == "unchecked" and claim.note and claim.note not in reasons:
                    reasons.add(claim.note)
                    note(f"Not checked: {claim.note}")
            fields = {"verdict", "score", "evidence", "checked_by", "working"}
            return [claim.model_dump(include=fields) for claim in claims]

        return run_batch_in_chunks(batch, ("claim", "source"), judge, _CHUNK)


COMMANDS = (check,)
