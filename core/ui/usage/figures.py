"""Calls, tokens, cost and latency over a period. In charts, names are only ever data."""

from datetime import timedelta
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import User
from core.types.usage import GROUPINGS, HEADINGS, Figures, Grouping, Row, UsageReport, duration
from core.ui.evaluation.charts import (
    AMBER,
    FORMATS,
    ROW_HEIGHT,
    TEAL,
    Chart,
    named_rows,
    tooltip,
)
from core.ui.evaluation.figures import table
from core.ui.evaluation.parts import heading, page_of
from core.ui.shell.markup import day, icon, new_tab_link, tag
from core.ui.shell.widgets import empty_state, notice, show
from core.wording import counted

# Each figure's field, and its axis's title and format.
MEASURES = {
    "Calls": ("calls", "Calls", ",d"),
    "Tokens": ("tokens", "Tokens", ",d"),
    "Cost": ("known_cost_usd", "Cost", FORMATS["usd"]),
    "Latency": ("median_seconds", "Median seconds a call", FORMATS["seconds"]),
}
_MOST_BARS = 12
_MOST_DAY_LABELS = 6
_WHOLE, _PARTLY, _UNKNOWN = "Known", "Partly unknown", "Unknown"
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


def usage_chart(report: UsageReport, measure: str) -> Chart | None:
    """A cost that is unknown is marked as such, and never drawn as nothing."""
    field, title, form = MEASURES[measure]
    [by] = report.by
    frame = pd.DataFrame(
        {"Name": str(getattr(row, by)), "value": getattr(row, field), "Price": _price(row)}
        | dict(zip(HEADINGS, row.cells, strict=True))
        for row in report.rows
    )
    if frame["value"].isna().all():
        return None
    if by != "day":
        frame = frame.sort_values("value", ascending=False, kind="stable").head(_MOST_BARS)
    step: dict[str, Any] = {"tickMinStep": 1} if form == ",d" else {}
    axis: dict[str, Any] = {"title": title, "axis": alt.Axis(format=form, tickCount=5, **step)}
    color: Any = _by_price(frame) if measure == "Cost" else alt.value(TEAL)
    base = alt.Chart(frame).encode(color=color, tooltip=tooltip("Name", *HEADINGS))
    if by == "day":
        base = base.encode(x=_days(report))
        bars = base.mark_bar(cornerRadiusEnd=2).encode(y=alt.Y("value:Q", **axis))
        marks = base.mark_text(text="?", dy=-8, fontWeight="bold").encode(y=alt.datum(0))
    else:
        rows = named_rows(alt.Scale(domain=list(frame["Name"]), padding=0.5, align=0.7), lift=16)
        base = base.encode(y=rows)
        bars = base.mark_bar(size=14, cornerRadiusEnd=2).encode(x=alt.X("value:Q", **axis))
        marks = base.mark_text(text="unknown", align="left").encode(x=alt.datum(0))
    unknown = alt.FieldEqualPredicate(field="Price", equal=_UNKNOWN)
    layers = [bars, marks.transform_filter(unknown)] if measure == "Cost" else [bars]
    return alt.layer(*layers).properties(height=260 if by == "day" else alt.Step(ROW_HEIGHT))


def _price(row: Row) -> str:
    return _WHOLE if not row.unpriced else _PARTLY if row.known_cost_usd else _UNKNOWN


def _by_price(frame: pd.DataFrame) -> alt.Color:
    shown = _PARTLY in set(frame["Price"])
    legend = alt.Legend(title=None, orient="bottom", values=[_WHOLE, _PARTLY]) if shown else None
    scale = alt.Scale(domain=[_WHOLE, _PARTLY, _UNKNOWN], range=[TEAL, AMBER, AMBER])
    return alt.Color("Price:N", scale=scale, legend=legend)


def _days(report: UsageReport) -> alt.X:
    """Every day of the period has its place, and a browser's time zone cannot shift it."""
    count = (report.until - report.since).days + 1
    days = [str(report.since + timedelta(n)) for n in range(count)]
    axis = alt.Axis(
        values=days[:: -(count // _MOST_DAY_LABELS + 1)],
        labelExpr="utcFormat(utcParse(datum.value, '%Y-%m-%d'), '%-d %b')",
        labelAngle=0,
    )
    return alt.X("Name:O", title=None, scale=alt.Scale(domain=days, padding=0.2), axis=axis)
