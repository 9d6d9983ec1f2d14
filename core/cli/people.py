"""Commands for the team: its accounts and its shared collections."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from core.cli.base import (
    Options,
    entered_password,
    open_app,
    pass_options,
    password_options,
    revoke_option,
    shared_options,
    tell_of_tokens,
)
from core.cli.deletion import purge_option, told
from core.cli.output import note
from core.wording import counted

if TYPE_CHECKING:
    from core.types import CollectionInfo
    from core.types.people import Account

_PASS_IT_ON = " This is their password, which cannot be shown again:"


@click.group()
@shared_options
def user() -> None:
    """Add, list, disable, enable, reset and remove users."""


@user.command("add")
@click.argument("name")
@click.option("--full-name", default="", help="Shown in the list of users.")
@password_options
@shared_options
@pass_options
def add_user(
    options: Options, name: str, full_name: str, generate: bool, password_stdin: bool
) -> None:
    """Add a user, who signs in with this name."""
    from core.app.accounts import new_password

    chosen = entered_password(generate, password_stdin)
    password = new_password() if chosen is None else chosen
    with open_app() as (app, owner):
        account = app.people.account(owner, app.people.add(owner, name, password, full_name).name)
    note(f"Added {account.name}." + _PASS_IT_ON * generate)
    shown = password if generate else None
    options.report(account.model_dump(mode="json") | {"password": shown}, shown or "")


@user.command("list")
@shared_options
@pass_options
def list_users(options: Options) -> None:
    """List the users."""
    with open_app() as (app, owner):
        accounts = app.people.listing(owner)
    options.report(
        [account.model_dump(mode="json") for account in accounts],
        "\n".join(map(_account_line, accounts)),
    )


def _account_line(account: Account) -> str:
    facts = [
        account.full_name,
        f"added {account.created_at:%Y-%m-%d}",
        "disabled" * account.disabled,
    ]
    facts += [counted(account.tokens, "API token")] * bool(account.tokens)
    return f"{account.name}  ({', '.join(filter(None, facts))})"


@user.command()
@click.argument("name")
@shared_options
@pass_options
def disable(options: Options, name: str) -> None:
    """Sign a user out, and stop their tokens, jobs, links and digests. Their data stays."""
    with open_app() as (app, owner):
        app.people.disable(owner, name)
        account = app.people.account(owner, name)
    options.report(account.model_dump(mode="json"), f"Disabled {account.name}.")


@user.command()
@click.argument("name")
@shared_options
@pass_options
def enable(options: Options, name: str) -> None:
    """Let a disabled user in again."""
    with open_app() as (app, owner):
        app.people.enable(owner, name)
        account = app.people.account(owner, name)
    options.report(account.model_dump(mode="json"), f"Enabled {account.name}.")


@user.command()
@click.argument("name")
@password_options
@revoke_option
@shared_options
@pass_options
def reset(
    options: Options, name: str, generate: bool, password_stdin: bool, revoke_tokens: bool
) -> None:
    """Set a user's password, and sign them out everywhere."""
    chosen = entered_password(generate, password_stdin)
    with open_app() as (app, owner):
        new = app.people.reset(owner, name, chosen, revoke_tokens)
    tell_of_tokens(new.revoked_tokens, new.working_tokens, new.name)
    note(f"The password is changed, and {new.name} is signed out." + _PASS_IT_ON * generate)
    options.report(new.model_dump(), new.password or "")


@user.command()
@click.argument("name")
@purge_option
@shared_options
@pass_options
def remove(options: Options, name: str, purge: bool) -> None:
    """Delete a user with all of their data, for good. Spending figures stay, nameless."""
    with open_app() as (app, owner):
        erased = app.erasing.user(owner, name, purge)
    result = {"removed": name} | erased.model_dump(mode="json")
    options.report(result, told(f"Removed {name}.", erased))


@click.group()
@shared_options
def collection() -> None:
    """List collections, and share them with the team."""


@collection.command("list")
@shared_options
@pass_options
def list_collections(options: Options) -> None:
    """List your collections, then those that others share."""
    with open_app() as (app, owner):
        found = app.library.collections(owner, team=True)
    options.report([info.model_dump() for info in found], "\n".join(map(_collection_line, found)))


def _collection_line(info: CollectionInfo) -> str:
    state = ", read only" if info.shared_by else ", shared with the team" * info.shared
    if info.read_by_older_readers:
        state += f", {info.read_by_older_readers:,} read by older readers"
    return f"{info.name}  ({counted(info.documents, 'document')}{state})"


@collection.command()
@click.argument("name")
@shared_options
@pass_options
def share(options: Options, name: str) -> None:
    """Let every user search and read a collection."""
    with open_app() as (app, owner):
        info = app.people.share_collection(owner, name)
    options.report(info.model_dump(), f"The team can read it as {owner.name}/{info.name}.")


@collection.command()
@click.argument("name")
@shared_options
@pass_options
def unshare(options: Options, name: str) -> None:
    """Make a collection private again. Earlier answers keep the passages they cited."""
    with open_app() as (app, owner):
        info = app.people.share_collection(owner, name, shared=False)
    options.report(info.model_dump(), f"{info.name} is private.")


COMMANDS = (user, collection)
