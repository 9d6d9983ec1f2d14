"""Purging what a deletion leaves."""

import click

COMMANDS: tuple[click.Command, ...] = ()
