"""The charts. Their data is inline, and text from a user is only ever data, never an expression."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from core.types.evaluation import BASELINE, CalibrationBin, CaseRow, Comparison, Figure, Metric, Run
from core.ui.evaluation import words

# Mid-tones, which stand out from the light page and from the dark one.
TEAL, GREY, RED, BLUE, AMBER = "#22998b", "#858e8a", "#d4644f", "#4f86c6", "#c58a22"
_JUDGEMENTS = {"Current": BLUE, "Better": TEAL, "Within noise": GREY, "Worse": RED}
FORMATS = {"share": ".1~%", "score": ".3~f", "seconds": "~g", "usd": "$~g", "count": "~g"}
_LEGEND = alt.Legend(title=None, orient="bottom", columnPadding=10, symbolOpacity=1, offset=10)
ROW_HEIGHT = 42

Chart = alt.Chart | alt.LayerChart | alt.FacetChart
_LONGEST_TOOLTIP = 200

PICKED = "picked"
HEAT_MAP_CASES = 70


def settings_intervals(run: Run, metric: Metric) -> Chart | None:
    frame = _settings(run, metric)
    return None if frame.empty else intervals(frame, value_axis(metric), by_judgement(frame))


def figure_intervals(run: Run) -> Chart | None:
    """The baseline's figures that run from 0 to 1."""
    frame = pd.DataFrame(
        {"Name": _qualified(metric, figure), **_point(figure, metric)}
        for metric in run.about
        if metric.unit in ("share", "score")
        and (figure := words.baseline_figure(run, metric))
        and figure.value is not None
    )
    axis = {"title": None, "scale": alt.Scale(domain=[0, 1]), "axis": alt.Axis(tickCount=5)}
    return None if frame.empty else intervals(frame, axis, alt.value(TEAL))


def differences(comparison: Comparison) -> Chart | None:
    frame = pd.DataFrame(
        {
            "Name": metric.label,
            **found.model_dump(include={"value", "low", "high"}),
            "Figure": words.change(found.value, metric),
            "Interval": words.change_interval(found, metric),
            "Verdict": words.judgement(found, metric)[0],
        }
        for metric in comparison.after.about
        if metric.unit in ("share", "score") and (found := comparison.differences.get(metric.name))
    )
    if frame.empty:
        return None
    reach = max(0.05, frame["low"].abs().max(), frame["high"].abs().max())
    axis = {
        "title": "After minus before, on a scale of 0 to 1",
        "scale": alt.Scale(domain=[-reach, reach], nice=True),
        "axis": alt.Axis(tickCount=5, format=".2~f"),
    }
    return intervals(frame, axis, by_judgement(frame), zero_line=True)


def quality_against_latency(run: Run, metric: Metric) -> Chart | None:
    frame = _settings(run, metric)
    if frame.empty or (frame := frame[frame["ms"] > 0]).empty:
        return None
    frame = frame.assign(label=point_labels(frame))
    ticks = [step * 10**power for power in range(-2, 8) for step in (1, 3)]
    time = alt.X(
        "ms:Q",
        title="Time for a case (log scale)",
        scale=alt.Scale(type="log", domain=[frame["ms"].min() / 2, frame["ms"].max() * 2]),
        axis=alt.Axis(
            values=ticks,
            labelExpr="datum.value < 1000 ? datum.value + ' ms' : datum.value / 1000 + ' s'",
        ),
    )
    base = alt.Chart(frame).encode(
        x=time,
        y=alt.Y("value:Q", **value_axis(metric, padding=28)),
        tooltip=tooltip("Name", "Figure", "Interval", "Time"),
    )
    dots = base.mark_circle(size=140, opacity=0.85).encode(color=by_judgement(frame))
    numbers = base.mark_text(color=GREY, fontWeight="bold", fontSize=13, dy=-14).encode(
        text="label:N"
    )
    return alt.layer(dots, numbers).properties(height=400)


def heat_map(run: Run, rows: Sequence[CaseRow], metric: Metric) -> Chart | None:
    """The hardest cases, from the left. A click picks a cell's `number` and `variant`."""
    names = _names(run)
    frame = pd.DataFrame(
        {
            "number": row.number,
            "variant": row.variant,
            "Name": names[row.variant],
            "Case": f"{row.number}. {row.case.question[:_LONGEST_TOOLTIP]}",
            "value": score,
            "Figure": words.amount(score, metric),
        }
        for variant in names
        for row in rows
        if row.variant == variant and (score := row.scores.get(metric.name)) is not None
    )
    if frame.empty:
        return None
    means = frame.groupby("number")["value"].mean()
    hardest = means.sort_values(ascending=metric.higher_is_better, kind="stable")[:HEAT_MAP_CASES]
    frame["rank"] = frame["number"].map({number: at for at, number in enumerate(hardest.index)})
    frame = frame.dropna(subset="rank")
    top = 1 if metric.unit in ("share", "score") else frame["value"].max() or 1
    shades = ["#b5402c", "#e6c98f", "#5cb8ab"][:: 1 if metric.higher_is_better else -1]
    color = alt.Color(
        "value:Q",
        scale=alt.Scale(domain=[0, top / 2, top], range=shades, interpolate="rgb"),
        legend=alt.Legend(
            title=metric.label,
            orient="bottom",
            format=FORMATS[metric.unit],
            gradientThickness=8,
            values=[0, top / 2, top],
        ),
    )
    chart: Chart = (
        alt.Chart(frame)
        .mark_rect(cursor="pointer")
        .encode(
            x=alt.X("rank:O", axis=None, scale=alt.Scale(paddingInner=0.12)),
            y=named_rows(scale=alt.Scale(paddingInner=0.55, paddingOuter=0.5, align=1), lift=19),
            color=color,
            tooltip=tooltip("Case", "Name", "Figure"),
        )
        .add_params(alt.selection_point(PICKED, fields=["number", "variant"]))
        .properties(height=alt.Step(ROW_HEIGHT))
    )
    return chart


def history(runs: Sequence[Run], metric: Metric) -> Chart | None:
    """`runs` are oldest first. A line joins only those that ran on the same data."""
    versions: dict[str, list[str]] = {}
    records = []
    for place, run in enumerate(runs, 1):
        figure = words.baseline_figure(run, metric)
        if run.state != "done" or figure is None or figure.value is None:
            continue
        hashes = versions.setdefault(run.dataset, [])
        if run.data_hash not in hashes:
            hashes.append(run.data_hash)
        version = hashes.index(run.data_hash) + 1
        data = run.dataset + (f", version {version}" if version > 1 else "")
        when = words.moment(run.created_at)
        records.append({"place": place, "Date": when, "Data": data, **_point(figure, metric)})
    if not records:
        return None
    legend = alt.Legend(
        title=None, orient="bottom", direction="vertical", labelLimit=300, symbolOpacity=1
    )
    base = alt.Chart(pd.DataFrame(records)).encode(
        x=alt.X(
            "place:O", title="Run, oldest first", axis=alt.Axis(labelAngle=0, labelOverlap=True)
        ),
        color=alt.Color(
            "Data:N", scale=alt.Scale(range=[TEAL, BLUE, AMBER, RED, GREY]), legend=legend
        ),
        tooltip=tooltip("Date", "Data", "Figure", "Interval"),
    )
    axis = value_axis(metric)
    value = base.encode(y=alt.Y("value:Q", **axis))
    return alt.layer(
        base.mark_rule(strokeWidth=3, opacity=0.4).encode(y=alt.Y("low:Q", **axis), y2="high:Q"),
        value.mark_line(strokeWidth=1.5),
        value.mark_circle(size=90, opacity=1),
    ).properties(height=320 + 18 * sum(map(len, versions.values())))


def calibration(bins: Sequence[CalibrationBin]) -> Chart:
    frame = pd.DataFrame(each.model_dump() for each in bins if each.claims)
    share: dict[str, Any] = {
        "scale": alt.Scale(domain=[0, 1]),
        "axis": alt.Axis(format=".0%", tickCount=5),
    }
    place: dict[str, Any] = {
        "x": alt.X("score:Q", title="The checker's score", **share),
        "y": alt.Y("supported:Q", title="Labelled as supported", **share),
    }
    ideal = alt.Chart(pd.DataFrame({"score": [0, 1], "supported": [0, 1]})).encode(**place)
    found = alt.Chart(frame).encode(**place)
    dots = found.mark_circle(color=TEAL, opacity=1).encode(
        size=alt.Size("claims:Q", scale=alt.Scale(range=[30, 300]), legend=None),
        tooltip=[
            alt.Tooltip("score:Q", title="Mean score", format=".0%"),
            alt.Tooltip("supported:Q", title="Supported", format=".0%"),
            alt.Tooltip("claims:Q", title="Claims"),
        ],
    )
    diagonal = ideal.mark_line(color=GREY, strokeDash=[4, 4], strokeWidth=1)
    return alt.layer(diagonal, found.mark_line(color=TEAL), dots).properties(height=320)


def _names(run: Run) -> dict[str, str]:
    """Numbered, since the latency chart has room for no more than a number."""
    if len(run.variants) == 1:
        return {run.variants[0].key: run.variants[0].label}
    return {each.key: f"{place}. {each.label}" for place, each in enumerate(run.variants, 1)}


def _qualified(metric: Metric, figure: Figure) -> str:
    direction = "" if metric.higher_is_better else " (lower is better)"
    return metric.label + direction + " (circular)" * figure.circular


def _point(figure: Figure, metric: Metric) -> dict[str, Any]:
    remarks = " (circular)" * figure.circular + f" ({figure.unscored} unscored)" * (
        figure.unscored > 0
    )
    return {
        "value": figure.value,
        "low": figure.value if figure.low is None else figure.low,
        "high": figure.value if figure.high is None else figure.high,
        "Figure": words.amount(figure.value, metric) + remarks,
        "Interval": words.interval(figure, metric) or "None",
    }


def _settings(run: Run, metric: Metric) -> pd.DataFrame:
    names, records = _names(run), []
    for place, variant in enumerate(run.variants, 1):
        figure, found = variant.figures.get(metric.name), variant.differences.get(metric.name)
        if figure is None or figure.value is None:
            continue
        verdict = words.judgement(found, metric)[0] if found else "Not compared"
        seconds = variant.figures.get("seconds", Figure(value=None)).value or 0
        records.append(
            {
                "place": place,
                "Name": names[variant.key],
                "Verdict": "Current" if variant.key == BASELINE else verdict,
                "ms": seconds * 1000,
                "Time": words.duration(seconds),
                **_point(figure, metric),
            }
        )
    return pd.DataFrame(records)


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
