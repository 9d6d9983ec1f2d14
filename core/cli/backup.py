"""Backing up and restoring."""

import click

COMMANDS: tuple[click.Command, ...] = ()
