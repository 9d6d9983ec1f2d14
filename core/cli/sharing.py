"""Read-only links."""

import click

COMMANDS: tuple[click.Command, ...] = ()
