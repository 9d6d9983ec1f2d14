"""What model calls have used, and the daily budgets."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from core.api.common import Caller, Sourcebook
from core.api.documenting import download_reply
from core.api.exports import attachment
from core.types.usage import GROUPINGS, MOST_DAYS, Budget, Budgets, Grouping, UsageReport

router = APIRouter(tags=["usage"])

Days = Annotated[int, Query(ge=1, le=MOST_DAYS, description="UTC days, today included.")]
By = Annotated[list[Grouping] | None, Query(description="What makes a row. Unset: all four.")]
Only = Annotated[str | None, Query(alias="user", description="One user's name.")]


@router.get("/usage")
def read_usage(
    app: Sourcebook, caller: Caller, days: Days = 30, by: By = None, only: Only = None
) -> UsageReport:
    """Calls, tokens, cost and latency: a member's own, or for the owner everyone's."""
    return app.usage.report(caller, days, by or GROUPINGS, only)


@router.get("/usage.csv", response_class=Response, responses=download_reply(["csv"]))
def export_usage(
    app: Sourcebook, caller: Caller, days: Days = 30, by: By = None, only: Only = None
) -> Response:
    """An unknown cost is an empty cell."""
    return attachment(app.usage.export(caller, days, by or GROUPINGS, only))


@router.get("/budgets")
def read_budgets(app: Sourcebook, user: Caller) -> Budgets:
    """Today's spending against the budgets."""
    return app.usage.budgets(user)


@router.put("/budgets/default")
def set_default_budget(body: Budget, app: Sourcebook, user: Caller) -> Budgets:
    """For each user who has no budget of their own. Owner only."""
    app.usage.set_budget(user, "default", body)
    return app.usage.budgets(user)


@router.put("/budgets/total")
def set_total_budget(body: Budget, app: Sourcebook, user: Caller) -> Budgets:
    """For all users together. Owner only."""
    app.usage.set_budget(user, "total", body)
    return app.usage.budgets(user)


@router.put("/budgets/users/{name}")
def set_user_budget(name: str, body: Budget, app: Sourcebook, user: Caller) -> Budgets:
    """In place of the default. Owner only."""
    app.usage.set_user_budget(user, name, body)
    return app.usage.budgets(user)


@router.delete("/budgets/users/{name}")
def reset_user_budget(name: str, app: Sourcebook, user: Caller) -> Budgets:
    """The default applies again. Owner only."""
    app.usage.set_user_budget(user, name, None)
    return app.usage.budgets(user)
