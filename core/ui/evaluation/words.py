"""Figures in words."""

from datetime import UTC, datetime, timedelta, timezone

import streamlit as st

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.types import Estimate
from core.types.evaluation import Difference, Figure, Metric, Run
from core.ui.answer.turn import estimate_line
from core.ui.shell.markup import day
from core.ui.shell.widgets import Tone
from core.wording import dollars

FICTIONAL = "The fictional library"


def amount(value: float | None, metric: Metric) -> str:
    if value is None:
        return "–"
    match metric.unit:
        case "share":
            return f"{value:.1%}".replace(".0%", "%")
        case "score":
            return f"{value:.3f}"
        case "seconds":
            return duration(value)
        case "usd":
            return dollars(value)
        case "count":
            return f"{value:,.{int(value < 1000)}f}".removesuffix(".0")


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def interval(figure: Figure, metric: Metric) -> str:
    if figure.low is None or figure.high is None:
        return ""
    if figure.low == figure.high:
        return "All alike" if figure.cases > 1 else ""
    return f"{amount(figure.low, metric)} to {amount(figure.high, metric)}"


def change(value: float, metric: Metric) -> str:
    """A change in a share is in percentage points."""
    size = f"{abs(value) * 100:.1f} pts" if metric.unit == "share" else amount(abs(value), metric)
    return f"{'−' if value < 0 else '+' if value else ''}{size}"


def change_interval(difference: Difference, metric: Metric) -> str:
    if difference.low == difference.high:
        return "The same in every case"
    return f"{change(difference.low, metric)} to {change(difference.high, metric)}"


def judgement(difference: Difference, metric: Metric) -> tuple[str, Tone]:
    if difference.within_noise:
        return "Within noise", "info"
    better = (difference.value > 0) == metric.higher_is_better
    return ("Better", "success") if better else ("Worse", "error")


def likely_cost(estimate: Estimate) -> str:
    if not estimate.calls:
        return "No model call, so it costs nothing"
    return f"Estimate: {estimate_line(estimate)}"


def moment(when: datetime) -> str:
    """In the reader's time zone."""
    behind = st.context.timezone_offset
    local = when.astimezone(UTC if behind is None else timezone(-timedelta(minutes=behind)))
    return f"{day(local)}, {local:%H:%M}"


def suite_title(run: Run) -> str:
    titles = {suite.name: suite.title for suite in Evaluation(running_app()).suites()}
    return titles.get(run.suite, run.suite)


def headline(run: Run) -> Metric | None:
    return next((each for each in run.about if each.name == run.headline), None)


def baseline_figure(run: Run, metric: Metric) -> Figure | None:
    return run.variants[0].figures.get(metric.name) if run.variants else None
