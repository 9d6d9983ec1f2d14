"""What model calls have used, and the daily budgets. A member sees only their own."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Literal

from core.app.accounts import require_owner
from core.errors import BadInput, Conflict, NotFound
from core.jobs.context import Context
from core.store import saved_settings, usage
from core.store.usage import budgets as usage_budgets
from core.store.usage.budgets import Spent
from core.text.numbers import Mark, typed_number
from core.types import User
from core.types.exports import FORMATS, Download
from core.types.usage import (
    DELETED_USERS,
    GROUPINGS,
    MOST_DAYS,
    MOST_TOKENS,
    MOST_USD,
    Budget,
    Budgets,
    Figures,
    Grouping,
    Standing,
    UsageReport,
)

_SETTINGS = {"default": "BUDGET_USER", "total": "BUDGET_TOTAL"}


def typed_limit(typed: str, unit: str, label: str, mark: Mark = "?") -> Decimal | None:
    """A budget's `usd` or `tokens` from the field or option that `label` names."""
    if typed.strip().lower() in ("", "none", "no limit"):
        return None
    is_usd = unit == "usd"
    try:
        most = MOST_USD if is_usd else MOST_TOKENS
        return typed_number(typed, 0, most, whole=not is_usd, dollars=is_usd, mark=mark)
    except BadInput as error:
        raise BadInput(f"{label}: {error}") from None


class Spending:
    def __init__(self, core: Context) -> None:
        self._core, self._db, self._budgets = core, core.db, core.budgets

    def report(
        self,
        user: User,
        days: int = 30,
        by: Sequence[Grouping] = GROUPINGS,
        only: str | None = None,
    ) -> UsageReport:
        """The last `days` UTC days, today included. The owner sees everyone's, or `only` one's."""
        if not 1 <= days <= MOST_DAYS:
            raise BadInput(f"Usage is summed over 1 to {MOST_DAYS:,} days.")
        if not by or not set(by) <= set(GROUPINGS):
            raise BadInput(f"Usage is grouped by one or more of: {', '.join(GROUPINGS)}.")
        whose = None if user.is_owner else user.id
        if only is not None:
            whose = self._id_of(user, only)
        today, by = datetime.now(UTC).date(), list(dict.fromkeys(by))
        since = today - timedelta(days - 1)
        rows, total = usage.summed(self._db, whose, since, by)
        return UsageReport(since=since, until=today, by=by, total=total, rows=rows)

    def export(
        self,
        user: User,
        days: int = 30,
        by: Sequence[Grouping] = GROUPINGS,
        only: str | None = None,
    ) -> Download:
        """The report's rows as CSV. An unknown cost is an empty cell."""
        from core.export import csv_bytes

        report = self.report(user, days, by, only)
        names = [*report.by, *Figures.model_fields]
        rows = ([_cell(getattr(row, name)) for name in names] for row in report.rows)
        name = f"usage-{report.since}-to-{report.until}.csv"
        return Download(name, FORMATS["csv"].media_type, csv_bytes(names, rows))

    def require_budget(self, user: User) -> None:
        """Refuse work that would call a model before it begins, while that can be an error."""
        if self._core.settings().llm_provider:
            self._budgets.check(user.id)

    def budgets(self, user: User) -> Budgets:
        own, default = usage_budgets.rules(self._db).own, self._budgets.default()
        each, together = usage_budgets.spent_today(self._db)
        tomorrow = datetime.now(UTC).date() + timedelta(1)
        budgets = Budgets(
            resets_at=datetime.combine(tomorrow, time(), UTC),
            users=[
                Standing(
                    user=name,
                    budget=own.get(key, default),
                    is_own=key in own,
                    **asdict(each.get(key, Spent())),
                )
                for key, name in self._names_seen_by(user).items()
            ],
        )
        if user.is_owner:
            budgets.default = default
            budgets.total = Standing(user=None, budget=self._budgets.total(), **asdict(together))
            if gone := each.get(None):
                budgets.deleted = Standing(user=DELETED_USERS, budget=Budget(), **asdict(gone))
            budgets.from_environment = sorted(
                name for name in self._core.environment if name.startswith("BUDGET_")
            )
        return budgets

    def set_budget(self, user: User, which: Literal["default", "total"], budget: Budget) -> None:
        """The budget of each user who has none of their own, or that of all together."""
        require_owner(user, "change budgets")
        values = {}
        for unit, limit in budget:
            name = f"{_SETTINGS[which]}_{unit.upper()}"
            if name not in self._core.environment:
                values[name] = "" if limit is None else str(limit)
            elif limit != getattr(self._core.settings(), name.lower()):
                raise Conflict(f"{name} is set in the environment, which wins. Change it there.")
        saved_settings.save(self._db, user.id, values, {})
        self._core.forget_settings()

    def set_user_budget(self, user: User, name: str, budget: Budget | None) -> None:
        """In place of the default, which None restores."""
        require_owner(user, "change budgets")
        usage_budgets.set_own(self._db, self._id_of(user, name), budget)
        self._budgets.forget()

    def _names_seen_by(self, user: User) -> dict[str, str]:
        return usage_budgets.names(self._db) if user.is_owner else {user.id: user.name}

    def _id_of(self, user: User, name: str) -> str:
        for key, known in self._names_seen_by(user).items():
            if known.lower() == name.strip().lower():
                return key
        raise NotFound("There is no such user.")


def _cell(value: object) -> object:
    return round(value, 8) if isinstance(value, float) else value
