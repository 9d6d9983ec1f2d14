"""`explain`: one source at three reading levels, delivered only if every claim checks."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from core.cli.base import DECLINED, FAILED, Options, open_app, pass_options, shared_options
from core.cli.output import note, note_error, print_json, say, spending

if TYPE_CHECKING:
    from core.app import App
    from core.types import User
    from core.types.explain import ExplainConfig, Explainer, Material

_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_LEVEL = click.Choice(["beginner", "intermediate", "advanced"], case_sensitive=False)


@click.command()
@click.argument("more_files", nargs=-1, type=_FILE, metavar="")
@click.option("--in", "files", multiple=True, type=_FILE, metavar="FILE...", help="The source.")
@click.option("--thread", metavar="ID", help="Explain the sources of this thread or report.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write explainer.json and explainer.md here.",
)
@click.option("--job-id", metavar="ID", help="Name the job, or go on with the one of this id.")
@click.option("--revise", metavar="ID", help="Start from this rejected job's failed claims.")
@click.option("--level", "levels", multiple=True, type=_LEVEL, help="Only this one. Repeatable.")
@click.option("--audience", help="Who will read it.")
@click.option("--language", help="The language to write in.  [default: the source's]")
@click.option("--quotations", is_flag=True, help="For a source without figures.")
@click.option("--password", help="For encrypted files.")
@click.option("--schema", is_flag=True, help="Print the artifact's JSON Schema, and stop.")
@shared_options
@pass_options
def explain(
    options: Options,
    /,
    more_files: tuple[str, ...],
    files: tuple[str, ...],
    thread: str | None,
    out: Path | None,
    job_id: str | None,
    revise: str | None,
    password: str | None,
    schema: bool,
    **choices: Any,
) -> int:
    """Explain a source at three reading levels, if every claim passes its check.

    A file may be -, for standard input. Exits with 3 if the source or a draft is rejected.
    """
    from core.types.explain import ENDED, WAVES, artifact_schema

    if schema:
        say(json.dumps(artifact_schema(), indent=2))
        return 0
    files += more_files
    if revise and (files or thread or any(choices.values())):
        raise click.UsageError("--revise keeps the rejected job's source and choices.")
    if not (files or thread or job_id or revise):
        raise click.UsageError("Name the source with --in FILE... or --thread ID.")
    config = _config(**choices)
    if out:
        # Found out now, and not after the calls are paid for.
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    with open_app() as (app, owner):

        def materials() -> list[Material]:
            if not (files or thread):
                raise click.UsageError(f"There is no job '{job_id}'. Name a source with --in.")
            found = [app.explaining.from_thread(owner, thread)] if thread else []
            found += [_read(app, path, password) for path in files]
            app.explaining.estimate(found, config)  # says so if a model is needed and not set
            return found

        if revise:
            job, is_new = app.explaining.revise(owner, revise, job_id)
        else:
            job, is_new = app.explaining.create(owner, materials, config, job_id)
        _announce(job, is_new)
        job = app.explaining.run(
            owner, job.job_id, lambda wave: note(f"Wave {wave} of 5: {WAVES[wave - 1].lower()}")
        )
        has_ended = job.state in ENDED
        if out and has_ended:
            _write(app, owner, job, out)
    if options.json:
        print_json(job.model_dump(mode="json"))
    else:
        _show(job, written=bool(out))
    for notice in job.notices:
        note(f"Note: {notice}")
    note(f"Used: {spending(job.usage)}")
    if not has_ended:
        why = job.error or "The job was stopped."
        note_error(f"{why}\nTo go on from this wave, run again with --job-id {job.job_id}")
        return FAILED
    return 0 if job.levels else DECLINED


def _config(
    levels: tuple[str, ...], audience: str | None, language: str | None, quotations: bool
) -> ExplainConfig:
    from pydantic import ValidationError

    from core.types.explain import LEVELS, ExplainConfig

    chosen = {"levels": levels or LEVELS, "audience": audience, "language": language}
    try:
        return ExplainConfig.model_validate(
            chosen | {"anchors": "quotations" if quotations else "figures"}
        )
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        raise click.UsageError(f"--{problem['loc'][0]}: {problem['msg']}") from None


def _read(app: App, path: str, password: str | None) -> Material:
    with click.open_file(path, "rb") as file:
        name = "standard input" if path == "-" else Path(path).name
        return app.explaining.read(name, file.read(), password)


def _announce(job: Explainer, is_new: bool) -> None:
    if is_new:
        note(
            f"Job {job.job_id}" + (f". Estimated: {spending(job.estimate)}" if job.estimate else "")
        )
    else:
        now = "running elsewhere: waiting for it" if job.running else job.state
        note(f"Job {job.job_id} exists, and keeps its own source and choices. It is {now}.")


def _write(app: App, owner: User, job: Explainer, out: Path) -> None:
    for format in ("json", "md"):
        path = out / f"explainer.{format}"
        path.write_bytes(app.explaining.export(owner, job.job_id, format).data)
        note(f"Wrote {path}")


def _show(job: Explainer, *, written: bool) -> None:
    if job.reason:
        say(f"Rejected. {job.reason}")
        for claim in (claim for claim in job.qa.claims if claim.fails):
            say(f"\n  {claim.level}, {claim.verdict}: {claim.text}\n  {claim.reason}")
            if claim.evidence:
                say(f"  The source: “{claim.evidence}”")
        say("".join(f"\n- {line}" for line in job.what_to_add))
        if job.state == "rejected_qa":
            say(f"\nTo revise: sourcebook explain --revise {job.job_id}")
    for level, explanation in (job.levels or {}).items():
        grade = explanation.readability.grade
        score = "" if grade is None else f" (reading grade {grade:g})"
        say(f"# {level.capitalize()}: {explanation.title}{score}")
        if not written:
            say(f"\n{explanation.text}\n")
    if job.levels:
        say("Approved: every claim passed its check against the source.")


COMMANDS = (explain,)
