"""Past runs: a figure over time, and two runs compared."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.types import User
from core.types.evaluation import ChangedCase, Comparison, Metric, Run
from core.ui.evaluation import charts, words
from core.ui.evaluation.figures import badge, marks, render_comparison, table
from core.ui.evaluation.parts import chart_section, heading, link, metric_picker, navigable, page_of
from core.ui.shell.markup import dotted, tag
from core.ui.shell.widgets import empty_state, notice, show
from core.wording import counted

_MOST_RUNS = 200


def history_view(user: User) -> None:
    every = Evaluation(running_app()).history(user, limit=_MOST_RUNS)
    if not every:
        show(empty_state("history", "No runs yet", "Each run is kept here, to compare with later."))
        return
    titles = {run.suite: words.suite_title(run) for run in every}
    with st.container(horizontal=True):
        suite = st.selectbox(
            "What was measured",
            list(titles),
            format_func=titles.__getitem__,
            filter_mode=None,
            width=320,
            key="history-suite",
            persist_state="session",
        )
        runs = [run for run in reversed(every) if run.suite == suite]
        done = [run for run in runs if run.state == "done"]
        metrics = [metric for run in done for metric in run.about]
        metric = metric_picker(metrics, done[-1].headline, f"history-{suite}") if metrics else None
    if metric:
        lead = "Finished runs with their 95% intervals. A line joins runs on the same data."
        chart_section("Across runs", lead, charts.history(runs, metric))
    place, numbered = st.container(), list(enumerate(runs, 1))[::-1]
    page = numbered[page_of(len(runs), f"runs-{suite}")]
    with place:
        rows = (_row(number, run, metric) for number, run in page)
        navigable(tag("ul", "sb-list", rows, aria_label="Runs"), key="runs")
    ended = [(number, run) for number, run in numbered if run.state != "running" and run.metrics]
    if len(ended) > 1:
        _compare(user, ended)


def _row(number: int, run: Run, metric: Metric | None) -> Markup:
    figure = metric and words.baseline_figure(run, metric)
    facts = dotted(
        words.moment(run.created_at),
        counted(run.cases, "case"),
        counted(len(run.variants), "setting") if len(run.variants) > 1 else None,
        run.models.get("writer"),
    )
    return tag(
        "li",
        "",
        tag(
            "div",
            "sb-grow",
            link("sb-eval-open", dotted(f"Run {number}", run.dataset), run=run.run_id),
            tag("span", "sb-muted", facts),
        ),
        None
        if run.state == "done"
        else badge(run.state.capitalize(), "error" if run.state == "failed" else "info"),
        (marks(figure), tag("b", "", words.amount(figure.value, metric)))
        if metric and figure
        else None,
    )


def _compare(user: User, numbered: Sequence[tuple[int, Run]]) -> None:
    heading(
        "Two runs compared", "Before and after cover each whole run; a change, the cases in common."
    )
    labels = {
        run.run_id: dotted(f"Run {number}", words.moment(run.created_at), run.dataset)
        for number, run in numbered
    }
    left, right = st.columns(2)
    before = left.selectbox("Before", list(labels), 1, format_func=labels.__getitem__)
    after = right.selectbox("After", list(labels), 0, format_func=labels.__getitem__)
    if before == after:
        show(notice("info", "Choose two different runs."))
        return
    comparison = Evaluation(running_app()).compare(user, before, after)
    if comparison.notices:
        show(notice("info", "\n".join(comparison.notices), "What differs"))
    show(render_comparison(comparison))
    lead = "A change is within noise if its bar touches the dashed line, or too few cases differ."
    chart_section("What changed", lead, charts.differences(comparison))
    if comparison.changed and (metric := words.headline(comparison.after)):
        _changed_cases(comparison, metric)


def _changed_cases(comparison: Comparison, metric: Metric) -> None:
    heading("Cases that changed", f"{metric.label}: the largest fall comes first.")
    place, changed = st.container(), comparison.changed
    page = changed[page_of(len(changed), "changed")]

    def cells(case: ChangedCase) -> tuple[str, Markup, Markup]:
        before, after = words.amount(case.before, metric), words.amount(case.after, metric)
        return (
            case.question,
            link("", before, run=comparison.before.run_id, case=case.before_number),
            link("", after, run=comparison.after.run_id, case=case.after_number),
        )

    with place:
        listing = table("Cases that changed", ["Question", "Before", "After"], map(cells, page))
        navigable(listing, key="changed")
