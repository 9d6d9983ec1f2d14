"""The MCP server."""

import click

COMMANDS: tuple[click.Command, ...] = ()
