"""One figure of the Usage page, as bars. Names are only ever data, never an expression."""

from datetime import timedelta
from typing import Any

import altair as alt
import pandas as pd

from core.types.usage import HEADINGS, Row, UsageReport
from core.ui.evaluation.charts import (
    AMBER,
    FORMATS,
    ROW_HEIGHT,
    TEAL,
    Chart,
    named_rows,
    tooltip,
)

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
