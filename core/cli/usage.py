"""What model calls have used, and the daily budgets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from core.cli.base import Number, Options, open_app, pass_options, shared_options
from core.cli.output import columns, say
from core.errors import BadInput

if TYPE_CHECKING:
    from core.types.usage import Budget, Budgets, Grouping, UsageReport

_GROUPINGS = ("day", "user", "model", "kind")


@click.command()
@click.option(
    "--days", type=Number(1), default=30, show_default=True, help="UTC days, today included."
)
@click.option(
    "--by",
    type=click.Choice(_GROUPINGS),
    multiple=True,
    help="What makes a row. Repeatable.  [default: all four]",
)
@click.option("--user", "only", metavar="NAME", help="Only this user's calls.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the rows as CSV.")
@shared_options
@pass_options
def usage(
    options: Options, days: int, by: tuple[Grouping, ...], only: str | None, as_csv: bool
) -> None:
    """Show everyone's model calls, with their tokens, cost and latency."""
    from core.types.usage import GROUPINGS

    if as_csv and options.json:
        raise click.UsageError("Give either --csv or --json.")
    with open_app() as (app, owner):
        if as_csv:
            file = app.usage.export(owner, days, by or GROUPINGS, only)
            say(file.data.decode("utf-8-sig"), end="")
            return
        report = app.usage.report(owner, days, by or GROUPINGS, only)
    options.report(report.model_dump(mode="json"), _usage_table(report))


@click.command()
@click.option("--default", is_flag=True, help="Change the budget of each user.")
@click.option("--total", is_flag=True, help="Change the budget of all users together.")
@click.option("--user", "name", metavar="NAME", help="Give this user a budget of their own.")
@click.option("--usd", metavar="N|none", help="Dollars a day. Left out, it stays as it is.")
@click.option("--tokens", metavar="N|none", help="Tokens a day. Left out, it stays as it is.")
@click.option("--reset", is_flag=True, help="Remove the limits; a user gets the default again.")
@shared_options
@pass_options
def budget(
    options: Options, /, default: bool, total: bool, name: str | None, reset: bool, **limits: Any
) -> None:
    """Show today's spending against the daily budgets, or change one.

    \b
    sourcebook budget --default --usd 2 --tokens 500000
    sourcebook budget --user NAME --reset
    """
    from core.types.usage import Budget

    limits = {unit: value for unit, value in limits.items() if value is not None}
    targets, changes = default + total + (name is not None), bool(limits) + reset
    if (targets, changes) not in ((0, 0), (1, 1)):
        raise click.UsageError(
            "To change a budget, give one of --default, --total and --user, "
            "with --usd or --tokens, or else with --reset."
        )
    with open_app() as (app, owner):
        now = app.usage.budgets(owner)
        if name is not None:
            own = (each.budget for each in now.users if each.user == name.strip().lower())
            changed = None if reset else _changed(next(own, None), limits)
            app.usage.set_user_budget(owner, name, changed)
        elif targets:
            before = now.total.budget if total and now.total else now.default
            changed = Budget() if reset else _changed(before, limits)
            app.usage.set_budget(owner, "total" if total else "default", changed)
        now = app.usage.budgets(owner)
    options.report(now.model_dump(mode="json"), _budget_table(now))


def _changed(before: Budget | None, limits: dict[str, str]) -> Budget:
    from core.app.usage import typed_limit
    from core.types.usage import Budget

    # An unset shell variable must not lift a limit.
    if blank := [unit for unit, typed in limits.items() if not typed.strip()]:
        raise BadInput(f"--{blank[0]}: Give a number, or none for no limit.")
    given = {unit: typed_limit(typed, unit, f"--{unit}", ".") for unit, typed in limits.items()}
    return Budget.model_validate(dict(before or Budget()) | given)


def _usage_table(report: UsageReport) -> str:
    from core.types.usage import HEADINGS

    if not report.rows:
        return f"No model was called from {report.since} to {report.until}."
    rows = [[*(str(getattr(row, name)) for name in report.by), *row.cells] for row in report.rows]
    total = ["Total", *[""] * (len(report.by) - 1), *report.total.cells]
    return columns([[*map(str.capitalize, report.by), *HEADINGS], *rows, total])


def _budget_table(budgets: Budgets) -> str:
    rows = [
        [each.user or "All users together", f"{each.tokens:,}", each.cost, str(each.budget)]
        for each in filter(None, [*budgets.users, budgets.deleted, budgets.total])
    ]
    table = columns([["Today", "Tokens", "Cost", "Daily budget"], *rows])
    return f"{table}\n\nDefault for each user: {budgets.default}. Budgets reset at 00:00 UTC."


COMMANDS = (usage, budget)
