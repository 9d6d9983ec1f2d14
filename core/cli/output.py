"""Results go to standard output; notices and progress go to standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from core import logs
from core.wording import counted, tokens_and_cost

if TYPE_CHECKING:
    from core.types import Estimate, Usage

# Documents and web pages could otherwise send escape sequences to the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SECONDS_BETWEEN_LINES = 5


def print_json(value: object) -> None:
    click.echo(json.dumps(value, default=str))


def say(text: str = "", *, end: str = "\n") -> None:
    click.echo(_CONTROL.sub("", text) + end, nl=False)


def note(text: str, level: int = logging.INFO) -> None:
    if not logs.took_notice(text, level):
        click.echo(_CONTROL.sub("", text), err=True)


def note_error(text: str) -> None:
    note(f"Error: {text}", logging.ERROR)


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def spending(use: "Estimate | Usage") -> str:
    if not use.calls:
        return "no model call"
    tokens, cost = tokens_and_cost(use.input_tokens + use.output_tokens, use.cost_usd)
    return f"{counted(use.calls, 'model call')}, {tokens}, {cost}"


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each task on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return

    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskID,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    tasks: dict[str, TaskID] = {}

    def show(task: str, done: int, total: int) -> None:
        if task not in tasks:
            bars.start()
            tasks[task] = bars.add_task(_CONTROL.sub("", task), total=total or None)
        bars.update(tasks[task], completed=done, total=total or None)

    try:
        yield show
    finally:
        if tasks:
            bars.stop()


def _progress_lines() -> Callable[[str, int, int], None]:
    shown_at: dict[str, float] = {}

    def show(task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if task not in shown_at or now - shown_at[task] >= _SECONDS_BETWEEN_LINES:
            shown_at[task] = now
            note(f"{task}: {done / total:.0%}" if done and total else f"{task}...")

    return show
