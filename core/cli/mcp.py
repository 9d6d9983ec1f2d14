"""`mcp`: Sourcebook as the tools of an assistant."""

import signal

import click

from core.cli.base import Options, pass_options, shared_options
from core.cli.serve import exit_now


@click.command()
@click.option("--user", metavar="NAME", help="Act as this user.  [default: the owner]")
@shared_options
@pass_options
def mcp(options: Options, user: str | None) -> None:
    """Offer search, ask, research and check to an MCP client, on standard input and output."""
    from core.cli.mcp_calls import Calls
    from core.cli.mcp_tools import create_server

    # An interrupt would wait for the thread that reads standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    create_server(Calls(user), options.collection).run("stdio")
    exit_now()


COMMANDS = (mcp,)
