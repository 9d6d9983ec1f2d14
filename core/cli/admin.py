"""Commands for whoever runs the installation."""

import sys
from dataclasses import asdict

import click

from core.cli.base import (
    FAILED,
    Options,
    entered_password,
    open_app,
    pass_options,
    password_options,
    revoke_option,
    shared_options,
    tell_of_tokens,
)
from core.cli.output import note, spending

_user_option = click.option("--user", metavar="NAME", help="Whose token. Default: the owner's.")


@click.group()
@shared_options
def token() -> None:
    """Create, list and revoke bearer tokens for the API."""


@token.command("create")
@click.argument("name")
@_user_option
@shared_options
@pass_options
def create_token(options: Options, name: str, user: str | None) -> None:
    """Print a new token."""
    with open_app() as (app, owner):
        secret = app.accounts.create_token(app.accounts.user_named(user) if user else owner, name)
    note("Copy the token now: it cannot be shown again.")
    options.report({"token": secret}, secret)


@token.command("list")
@_user_option
@shared_options
@pass_options
def list_tokens(options: Options, user: str | None) -> None:
    """List the tokens' names."""
    with open_app() as (app, owner):
        tokens = app.accounts.tokens(app.accounts.user_named(user) if user else owner)
    options.report(
        [{"name": each.name, "created_at": each.created_at.isoformat()} for each in tokens],
        "\n".join(f"{each.name}  (created {each.created_at:%Y-%m-%d})" for each in tokens)
        or "No tokens.",
    )


@token.command("revoke")
@click.argument("name")
@_user_option
@shared_options
@pass_options
def revoke_token(options: Options, name: str, user: str | None) -> None:
    """Make a token stop working."""
    with open_app() as (app, owner):
        app.accounts.revoke_token(app.accounts.user_named(user) if user else owner, name)
    options.report({"revoked": name}, f"Revoked {name}.")


@click.command()
@password_options
@revoke_option
@shared_options
@pass_options
def password(options: Options, generate: bool, password_stdin: bool, revoke_tokens: bool) -> None:
    """Change the owner's password, and sign the owner out everywhere."""
    chosen = entered_password(generate, password_stdin)
    with open_app() as (app, owner):
        new = app.accounts.set_password(owner, chosen)
        revoked = app.accounts.revoke_token(owner, None) if revoke_tokens else []
        tell_of_tokens(revoked, [each.name for each in app.accounts.tokens(owner)])
    note("The password is changed, and the owner's browsers are signed out.")
    options.report({"password": new if generate else None}, new if generate else "")


@click.command()
@shared_options
@pass_options
def migrate(options: Options) -> None:
    """Bring the database up to date."""
    with open_app() as (app, _):
        applied = app.migrated
    readable = "\n".join(f"Applied {name}" for name in applied) or "The database is up to date."
    options.report({"applied": applied}, readable)


@click.command()
@click.option(
    "--deep",
    is_flag=True,
    help="Also try a stream, a tool call, a schema and a page extract, for a bug report.",
)
@click.option("--yes", is_flag=True, help="With --deep, spend without asking.")
@shared_options
@pass_options
def doctor(options: Options, deep: bool, yes: bool) -> int:
    """Call the model, search, database and storage, and say what to fix."""
    with open_app() as (app, owner):
        if deep:
            estimate = app.setup.deep_estimate(owner)
            web = ", one web search and one page extract" * (
                app.settings().search_provider != "off"
            )
            note(f"Expected use: {spending(estimate)}{web}.")
            if not yes and (estimate.calls or web):
                if not sys.stdin.isatty():
                    raise click.UsageError("Without a terminal, give --yes to spend this.")
                click.confirm("Go on?", abort=True, err=True)
        checks = app.setup.doctor(owner, deep=deep)
    marks = {True: "ok", False: "FAILED", None: "not set"}
    lines = []
    for check in checks:
        lines.append(f"{check.part:<14}{marks[check.ok]:<9}{check.summary}")
        if check.advice:
            lines.append(" " * 23 + check.advice)
    healthy = all(check.ok is not False for check in checks)
    options.report({"ok": healthy, "checks": [asdict(each) for each in checks]}, "\n".join(lines))
    return 0 if healthy else FAILED


COMMANDS = (token, password, migrate, doctor)
