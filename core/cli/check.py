"""`check`: a draft against the files or documents that it should rest on."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from core.cli.base import (
    DECLINED,
    Options,
    batch_option,
    document_option,
    open_app,
    pass_options,
    require_one,
    run_batch_in_chunks,
    second_opinion_option,
    shared_options,
)
from core.cli.output import note, print_json

if TYPE_CHECKING:
    from core.types.checks import Attached

_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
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


def _load(path: str) -> Attached:
    from core.types.checks import Attached

    with click.open_file(path, "rb") as file:
        return Attached("standard input" if path == "-" else Path(path).name, file.read())


@click.command(cls=_ManyAgainst)
@click.argument("file", required=False, type=_FILE)
@click.option(
    "--against",
    multiple=True,
    type=_FILE,
    metavar="FILE...",
    help="The sources. A [2] in the text cites the second.",
)
@document_option
@click.option("--save", is_flag=True, help="Keep the check, to reopen, export or share it.")
@click.option("--check-id", metavar="ID", help="Run this saved check again, with its sources.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE.docx",
    help="Write the draft in Word, with a comment on each doubtful sentence.",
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
    document: tuple[str, ...],
    save: bool,
    check_id: str | None,
    out: Path | None,
    password: str | None,
    second_opinion: bool | None,
    batch: BinaryIO | None,
) -> int:
    """Check each claim in FILE against files, a --collection or chosen documents.

    One file may be -, for standard input. A batch's lines are {_id, claim, source}.
    """
    require_one(file or check_id, batch, "FILE (before --against)")
    if batch:
        if against or second_opinion or document or save or out:
            raise click.UsageError(
                "--batch takes none of --against, --document, --second-opinion, --save and --out."
            )
        return _check_batch(batch)
    if not (against or document or options.collection or check_id):
        raise click.UsageError(
            "Name the sources with --against FILE..., --collection NAME or --document NAME."
        )
    if (file, *against).count("-") > 1:
        raise click.UsageError("Only one file can come from standard input.")
    if out:
        _require_fit_for_comments(out, [file or "-", *against])
    from core.cli.answers import show_report
    from core.types.checks import CheckRequest

    request = CheckRequest(
        draft=_load(file) if file else None,
        files=list(map(_load, against)),
        collection=options.collection,
        documents=list(document) or None,
        password=password,
        second_opinion=second_opinion,
        check_id=check_id,
    )
    with open_app() as (app, owner):
        report, draft = app.checking.run(owner, request, save=save)
        if options.json:
            print_json(report.model_dump(mode="json"))
        else:
            show_report(report)
        for notice in report.notices:
            note(f"Note: {notice}")
        if report.check_id:
            note(f"Saved as the check {report.check_id}")
        if out:
            word = app.checking.commented(report, draft)
            out.write_bytes(word.data)
            note(" ".join([f"Wrote {out}.", *word.notices]))
    return 0 if all(claim.verdict == "supported" for claim in report.claims) else DECLINED


def _require_fit_for_comments(out: Path, read: list[str]) -> None:
    """Before the check, which may be paid for."""
    if out.suffix.lower() != ".docx":
        raise click.UsageError("--out writes a Word file, so its name must end in .docx.")
    if not out.parent.is_dir():
        raise click.UsageError(f"There is no folder {out.parent} for --out.")
    if out.exists() and any(path != "-" and out.samefile(path) for path in read):
        raise click.UsageError("--out would overwrite the draft or a source. Give another name.")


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
