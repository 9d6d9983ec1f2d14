"""`mcp`: Sourcebook as the tools of an assistant."""

import signal
import sys
from contextlib import redirect_stdout, suppress

import click

from core.cli.base import Options, open_app, pass_options, shared_options
from core.cli.serve import exit_now
from core.errors import BadSettings, Unavailable


@click.command()
@click.option("--user", metavar="NAME", help="Act as this user.  [default: the owner]")
@shared_options
@pass_options
def mcp(options: Options, user: str | None) -> None:
    """Offer search, ask, research and check to an MCP client, on standard input and output."""
    from core.cli.mcp_tools import Calls, create_server

    if user is not None:
        _require_user(user)
    # An interrupt would wait for the thread that reads standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    calls = Calls(user)
    create_server(calls, options.collection).run("stdio")
    calls.close()
    exit_now()


def _require_user(name: str) -> None:
    """A wrong name should fail the start. Other troubles may pass, so each call reports them."""
    with (
        redirect_stdout(sys.stderr),
        suppress(Unavailable, BadSettings),
        open_app() as (app, _),
    ):
        app.accounts.user_named(name)


COMMANDS = (mcp,)
