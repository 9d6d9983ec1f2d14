"""Scheduled digests."""

import click

COMMANDS: tuple[click.Command, ...] = ()
