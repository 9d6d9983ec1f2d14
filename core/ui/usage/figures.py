"""Calls, tokens, cost and latency over a period."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import User
from core.types.usage import GROUPINGS, HEADINGS, Figures, Grouping, UsageReport, duration
from core.ui.evaluation.figures import table
from core.ui.evaluation.parts import heading, page_of
from core.ui.shell.markup import day, icon, new_tab_link, tag
from core.ui.shell.widgets import empty_state, notice, show
from core.ui.usage.charts import MEASURES, usage_chart
from core.wording import counted

_PERIODS = {"Today": 1, "7 days": 7, "30 days": 30, "90 days": 90, "Year": 365}
_NAMES: dict[Grouping, str] = {"day": "Day", "user": "User", "model": "Model", "kind": "Job kind"}


def usage_view(user: User) -> None:
    heading("Model calls")
    groupings = [name for name in GROUPINGS if user.is_owner or name != "user"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        days = _PERIODS[_choice("Period", list(_PERIODS), "30 days")]
        chosen = _choice("By", [_NAMES[name] for name in groupings], "Day")
    by = next(name for name in groupings if _NAMES[name] == chosen)
    report = running_app().usage.report(user, days, [by])
    if not report.rows:
        text = "Searching, quoting and the claim check run on this server, and are not counted."
        show(empty_state("payments", "No model calls in this period", text))
        return
    show(_tiles(report.total))
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        measure = _choice("Figure", list(MEASURES), "Tokens", hidden=True)
        with st.container(width="content"):
            href = f"/api/usage.csv?days={days}"
            show(new_tab_link("sb-tool", href, icon("download"), "Download CSV"))
    if (chart := usage_chart(report, measure)) is None:
        why = "No price is known for these calls." if measure == "Cost" else "Every call failed."
        show(notice("info", why))
    else:
        st.altair_chart(chart, width="stretch")
    _table(report, by)


def _choice(label: str, options: list[str], first: str, *, hidden: bool = False) -> str:
    chosen = st.segmented_control(
        label,
        options,
        default=first,
        required=True,
        key=f"usage-{label}",
        label_visibility="collapsed" if hidden else "visible",
    )
    return chosen or first


def _tiles(total: Figures) -> Markup:
    cost, *unknown = total.cost.split(" + ")
    unpriced = f"{'and ' * bool(unknown)}{counted(total.unpriced, 'call')} of unknown price"
    tiles = (
        ("Calls", f"{total.calls:,}", f"{total.failed:,} failed or stopped"),
        ("Tokens", f"{total.tokens:,}", f"{total.input_tokens:,} in, {total.output_tokens:,} out"),
        ("Cost", cost, unpriced if total.unpriced else "at the providers' prices"),
        ("Median latency", duration(total.median_seconds), f"p95 {duration(total.p95_seconds)}"),
    )
    items = (
        tag(
            "li", "", tag("div", "sb-label", name), tag("strong", "", value), tag("small", "", rest)
        )
        for name, value, rest in tiles
    )
    return tag("ul", "sb-eval-tiles", items, aria_label="Totals")


def _table(report: UsageReport, by: Grouping) -> None:
    rows = report.rows[::-1] if by == "day" else sorted(report.rows, key=lambda row: -row.tokens)
    place = st.container()
    cells = (
        [day(row.day) if row.day else str(getattr(row, by)), *row.cells]
        for row in rows[page_of(len(rows), f"usage-{by}")]
    )
    with place:
        figures = table(f"Usage by {_NAMES[by].lower()}", [_NAMES[by], *HEADINGS], cells)
        show(tag("section", "sb-eval-card sb-usage-figures", figures))
