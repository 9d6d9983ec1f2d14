"""The list of a run's cases, and how each went."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.types.evaluation import CaseRow, Run
from core.ui.evaluation import words
from core.ui.evaluation.figures import badge
from core.ui.evaluation.parts import heading, link, navigable, page_of
from core.ui.shell.markup import dotted, tag

_MOST_KINDS = 10


def outcome(row: CaseRow) -> Markup:
    if row.passed is None:
        return badge("Not graded", hint="This suite has nothing to get right in this case.")
    return badge("Passed", "success") if row.passed else badge("Failed", "error")


def case_list(run: Run, rows: Sequence[CaseRow]) -> None:
    heading("Cases", "Open one to see its passages, answer and verdicts.")
    labels = {variant.key: variant.label for variant in run.variants}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = rows[0].variant
        if len(labels) > 1:
            key = st.selectbox(
                "Setting",
                list(labels),
                format_func=labels.__getitem__,
                key=f"setting-{run.run_id}",
                persist_state="session",
            )
        rows = [row for row in rows if row.variant == key]
        failed = [row for row in rows if row.passed is False]
        choices = {f"Failed ({len(failed):,})": failed} if failed else {}
        choices[f"All ({len(rows):,})"] = rows
        choice = st.segmented_control(
            "Show",
            list(choices),
            default=next(iter(choices)),
            required=True,
            label_visibility="collapsed",
            key=f"show-{run.run_id}-{key}",
        )
    place, listed = st.container(), choices[choice]
    page = listed[page_of(len(listed), f"rows-{run.run_id}-{key}-{choice}")]
    with place:
        items = tag("ul", "sb-list", (_row(run, row) for row in page), aria_label="Cases")
        navigable(tag("div", "sb-eval-stack", _by_kind(rows), items if page else None), key="rows")


def _by_kind(rows: Sequence[CaseRow]) -> Markup | None:
    graded = Counter(row.case.kind for row in rows if row.passed is not None)
    passed = Counter(row.case.kind for row in rows if row.passed)
    if not 1 < len(graded) <= _MOST_KINDS:
        return None
    counts = (f"{kind or 'other'} {passed[kind]} of {total}" for kind, total in graded.items())
    return tag("p", "sb-muted", f"Passed, by kind: {dotted(*counts)}")


def _row(run: Run, row: CaseRow) -> Markup:
    metric, score = words.headline(run), None
    if metric and metric.name in row.scores:
        value = row.scores[metric.name]
        score = f"{metric.label}: {'unscored' if value is None else words.amount(value, metric)}"
    place = {"run": run.run_id, "case": str(row.number), "setting": row.variant}
    return tag(
        "li",
        "",
        tag(
            "div",
            "sb-grow",
            link("sb-eval-open", row.case.question, current=False, **place),
            tag("span", "sb-muted", dotted(f"Case {row.number}", row.case.kind, score, row.error)),
        ),
        outcome(row),
    )
