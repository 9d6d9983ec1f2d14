"""Today's spending against the budgets, and the owner's dialog that changes one."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.app.usage import typed_limit
from core.text.numbers import as_typed
from core.types import User
from core.types.usage import Budget, Budgets, Standing, time_to_reset
from core.ui.evaluation.figures import badge, table
from core.ui.evaluation.parts import heading
from core.ui.shell.markup import Child, icon_button, join, tag
from core.ui.shell.widgets import (
    Click,
    clickable,
    confirmed,
    dialog,
    notice,
    progress_bar,
    show,
)
from core.wording import counted, dollars

_EVERYONE, _DEFAULT = "All users together", "Default for each user"
_FIELDS = {"usd": "Dollars a day", "tokens": "Tokens a day"}


def budgets_view(user: User) -> None:
    budgets = running_app().usage.budgets(user)
    heading("Today", f"Daily budgets reset at {time_to_reset()}.")
    standings = [*filter(None, [budgets.total]), *budgets.users]
    rows = [_row(each, editable=user.is_owner) for each in standings]
    if gone := budgets.deleted:
        rows.append([gone.user, f"{gone.tokens:,}", gone.cost, None])
    if budgets.default is not None:
        limit = _with_editing(str(budgets.default), _DEFAULT, "default")
        rows.insert(1, [_DEFAULT, None, None, limit])
    names = ["Who", "Tokens", "Cost", "Daily budget"]
    card = tag("section", "sb-eval-card sb-usage-today", table("Today", names, rows))
    if click := clickable(card, key="usage-budgets"):
        _edit(user, budgets, click)
    if any(e.unpriced and e.budget.usd is not None and e.budget.tokens is None for e in standings):
        text = "Calls of unknown price do not count towards dollars. A budget in tokens holds them."
        show(notice("warning", text))


def _row(standing: Standing, *, editable: bool) -> list[Child]:
    budget, name = standing.budget, standing.user or _EVERYONE
    limit: Child = str(budget)
    if editable:
        limit = str(budget) if standing.is_own or standing.user is None else "default"
        limit = _with_editing(limit, name, "user" if standing.user else "total")
    return [
        join(name, badge("Used up", "error") if standing.is_used_up else None),
        _used(f"{standing.tokens:,}", standing.tokens, budget.tokens, "Tokens"),
        _used(standing.cost, standing.usd, budget.usd, "Dollars"),
        limit,
    ]


def _used(words: str, used: float, limit: float | None, label: str) -> Markup:
    if limit is None:
        return join(words)
    share = min(100, int(100 * used / limit)) if limit else 100
    whole = dollars(limit) if label == "Dollars" else counted(int(limit), "token")
    bar = progress_bar(share, 100, f"{label} used today")
    return join(words, bar, tag("small", "", f"{share}% of {whole}"))


def _with_editing(limit: str, name: str, action: str) -> Markup:
    edit = icon_button("edit", f"Change the budget: {name}", data_action=action, data_value=name)
    return tag("span", "sb-usage-limit", limit, edit)


@dialog("Daily budget")
def _edit(user: User, budgets: Budgets, click: Click) -> None:
    own = next((each for each in budgets.users if each.user == click.value), None)
    standing = {"user": own, "total": budgets.total}.get(click.action)
    now = standing.budget if standing else budgets.default or Budget()
    show(tag("p", "sb-label", click.value), tag("p", "sb-muted", "An empty field is no limit."))
    key = f"budget-{click.action}-{click.value}-{now}"
    follows = bool(own) and st.toggle(
        "Use the default", not (own and own.is_own), key=f"{key}-{own and own.is_own}"
    )
    setting = {"default": "BUDGET_USER", "total": "BUDGET_TOTAL"}.get(click.action)

    typed = {}
    with st.form(key, border=False):
        for unit, limit in now:
            name = f"{setting}_{unit.upper()}"
            fixed = name in budgets.from_environment
            typed[unit] = st.text_input(
                _FIELDS[unit],
                "" if limit is None else as_typed(limit),
                key=f"{key}-{unit}",
                placeholder="No limit",
                disabled=follows or fixed,
                help=f"{name} is set in the environment, which wins." if fixed else None,
            )
        if not confirmed("Save", st.form_submit_button):
            return
    limits = {} if follows else {u: typed_limit(typed[u], u, _FIELDS[u]) for u in typed}
    usage, budget = running_app().usage, Budget.model_validate(limits)
    if click.action == "user":
        usage.set_user_budget(user, click.value, None if follows else budget)
    else:
        usage.set_budget(user, "total" if click.action == "total" else "default", budget)
    st.rerun()
