"""Budgets, and what model calls have used."""

from datetime import date, datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from core.errors import seconds_left_today
from core.wording import counted, dollars

MOST_USD = 10**9
MOST_TOKENS = 10**15
MOST_DAYS = 3660
# No user can have this name, which holds a space.
DELETED_USERS = "Deleted users"
Grouping = Literal["day", "user", "model", "kind"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
HEADINGS = ("Calls", "Failed", "Tokens in", "Tokens out", "Cost", "Median", "p95")


class Budget(BaseModel):
    """For one day. Null is no limit."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    usd: float | None = Field(default=None, ge=0, le=MOST_USD)
    tokens: int | None = Field(default=None, ge=0, le=MOST_TOKENS)

    @property
    def is_set(self) -> bool:
        return self.usd is not None or self.tokens is not None

    def __str__(self) -> str:
        limits = [] if self.usd is None else [dollars(self.usd)]
        limits += [] if self.tokens is None else [counted(self.tokens, "token")]
        return " and ".join(limits) or "no limit"


class Standing(BaseModel):
    """Today's use of one budget. `usd` leaves out the `unpriced` calls, whose cost is unknown."""

    user: str | None = Field(description="Null for all users together.")
    budget: Budget
    is_own: bool = Field(default=False, description="This user's budget replaces the default.")
    usd: float
    tokens: int
    unpriced: int

    @property
    def cost(self) -> str:
        return cost_in_words(self.usd, self.unpriced)

    @property
    def is_used_up(self) -> bool:
        pairs = (self.usd, self.budget.usd), (self.tokens, self.budget.tokens)
        return any(limit is not None and used >= limit for used, limit in pairs)


class Budgets(BaseModel):
    """A member is shown their own standing, and none of the rest."""

    resets_at: datetime
    users: list[Standing]
    default: Budget | None = None
    total: Standing | None = None
    deleted: Standing | None = Field(default=None, description="Deleted users' part of the total.")
    from_environment: list[str] = Field(default=[], description="Settings that cannot be saved.")


class Figures(BaseModel):
    """Seconds are those of a whole call, among the calls that did not fail."""

    calls: int = 0
    failed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = Field(default=None, description="Null if any of it is unknown.")
    known_cost_usd: float | None = Field(default=None, description="Of the priced calls, if any.")
    unpriced: int = Field(default=0, description="Calls whose cost is unknown.")
    median_seconds: float | None = None
    p95_seconds: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> str:
        return cost_in_words(self.known_cost_usd, self.unpriced)

    @property
    def cells(self) -> list[str]:
        """In the order of `HEADINGS`."""
        counts = self.calls, self.failed, self.input_tokens, self.output_tokens
        times = self.median_seconds, self.p95_seconds
        return [*(f"{count:,}" for count in counts), self.cost, *map(duration, times)]


class Row(Figures):
    """A field that the rows are not grouped by is null."""

    day: date | None = None
    user: str | None = None
    model: str | None = None
    kind: str | None = None


class UsageReport(BaseModel):
    since: date
    until: date
    by: list[Grouping]
    total: Figures
    rows: list[Row]


def cost_in_words(known_usd: float | None, unpriced: int) -> str:
    if not unpriced:
        return dollars(known_usd or 0)
    return f"{dollars(known_usd)} + unknown" if known_usd else "unknown"


def duration(seconds: float | None) -> str:
    return "none" if seconds is None else f"{seconds:,.{2 if seconds < 10 else 1}f} s"


def time_to_reset() -> str:
    hours, minutes = divmod((seconds_left_today() + 59) // 60, 60)
    return f"00:00 UTC, in {hours} h {minutes} min"
