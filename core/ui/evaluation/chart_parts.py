"""The colours, axes and the dot-and-bar layout that the charts share."""

from typing import Any

import altair as alt
import pandas as pd

from core.types.evaluation import Metric

# Mid-tones, which stand out from the light page and from the dark one.
TEAL, GREY, RED, BLUE, AMBER = "#22998b", "#858e8a", "#d4644f", "#4f86c6", "#c58a22"
_JUDGEMENTS = {"Current": BLUE, "Better": TEAL, "Within noise": GREY, "Worse": RED}
FORMATS = {"share": ".1~%", "score": ".3~f", "seconds": "~g", "usd": "$~g", "count": "~g"}
_LEGEND = alt.Legend(title=None, orient="bottom", columnPadding=10, symbolOpacity=1, offset=10)
ROW_HEIGHT = 42

Chart = alt.Chart | alt.LayerChart | alt.FacetChart


def by_judgement(frame: pd.DataFrame) -> alt.Color:
    colors = {**_JUDGEMENTS, "Not compared": AMBER}
    used = [name for name in colors if name in set(frame["Verdict"])]
    scale = alt.Scale(domain=used, range=[colors[name] for name in used])
    return alt.Color("Verdict:N", scale=scale, legend=_LEGEND)


def value_axis(metric: Metric, padding: int = 8) -> dict[str, Any]:
    return {
        "title": metric.label + " (seconds)" * (metric.unit == "seconds"),
        "scale": alt.Scale(zero=False, padding=padding, nice=False),
        "axis": alt.Axis(format=FORMATS[metric.unit], tickCount=5),
    }


def named_rows(scale: alt.Scale, lift: int, *, lines: bool = False) -> alt.Y:
    """Each name stands above its row, which leaves a phone's whole width to the data."""
    axis = alt.Axis(
        labelAlign="left",
        labelPadding=0,
        labelFontSize=13,
        labelOffset=-lift,
        labelLimit=340,
        labelOverlap=False,
        maxExtent=0,
        ticks=False,
        grid=lines,
    )
    return alt.Y("Name:N", title=None, sort=None, axis=axis, scale=scale)


def tooltip(*fields: str) -> list[alt.Tooltip]:
    return [alt.Tooltip(f"{field}:N", title=field) for field in fields]


def intervals(
    frame: pd.DataFrame, axis: dict[str, Any], color: Any, *, zero_line: bool = False
) -> Chart:
    base = alt.Chart(frame).encode(
        y=named_rows(alt.Scale(padding=0.5, align=0.7), lift=14, lines=True),
        color=color,
        tooltip=tooltip("Name", "Figure", "Interval"),
    )
    spans = base.mark_rule(strokeWidth=4, opacity=0.45, strokeCap="round")
    layers = [
        spans.encode(x=alt.X("low:Q", **axis), x2="high:Q"),
        base.mark_circle(size=110, opacity=1).encode(x=alt.X("value:Q", **axis)),
    ]
    if zero_line:
        zero = alt.Chart(pd.DataFrame({"value": [0]})).mark_rule(color=GREY, strokeDash=[4, 4])
        layers.insert(0, zero.encode(x=alt.X("value:Q", **axis)))
    return alt.layer(*layers).properties(height=alt.Step(ROW_HEIGHT))


def point_labels(frame: pd.DataFrame) -> list[str]:
    """Each point's `place`. Points too close for a label each share that of the highest."""
    close = (frame["value"].max() - frame["value"].min()) / 16
    groups: list[list[Any]] = []
    for point in frame.sort_values("value", ascending=False, kind="stable").itertuples():
        near = (
            group
            for group in groups
            if group[0].value - point.value <= close and 0.87 < group[0].ms / point.ms < 1.15
        )
        if group := next(near, None):
            group.append(point)
        else:
            groups.append([point])
    labels = {group[0].place: ", ".join(str(each.place) for each in group) for group in groups}
    return [labels.get(place, "") for place in frame["place"]]
