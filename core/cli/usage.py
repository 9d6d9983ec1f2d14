"""What model calls have cost."""

import click

COMMANDS: tuple[click.Command, ...] = ()
