"""One run: its progress, its figures and charts, and applying the settings that won."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.types import User
from core.types.evaluation import PER_QUESTION, CaseRow, Metric, Run
from core.ui.answer.turn import spending
from core.ui.evaluation import charts, words
from core.ui.evaluation.figures import fold, render_ablation, render_tiles, table
from core.ui.evaluation.parts import chart_section, go, heading, metric_picker, navigable
from core.ui.evaluation.starting import first_run_offer
from core.ui.evaluation.transcripts import case_list, transcript_view
from core.ui.exports import export_menu
from core.ui.shell.markup import button, dotted, icon, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    confirmed,
    dialog,
    errors_shown,
    finish_dialog,
    notice,
    progress_bar,
    show,
    working,
)
from core.wording import counted

_WINNERS = ""
_POLL_SECONDS = 1.0


def results_view(user: User) -> None:
    """The run in the address, else the latest."""
    evaluation = Evaluation(running_app())
    if run_id := st.query_params.get("run"):
        run = evaluation.get(user, run_id)
    elif latest := evaluation.history(user, limit=1):
        run = evaluation.get(user, latest[0].run_id)
    else:
        first_run_offer(user)
        return
    if "case" in st.query_params:
        transcript_view(user, run)
        return
    if navigable(_header(run), key="run"):
        _delete(run.run_id)
    if run.state == "running":
        _watch(run.run_id)
    else:
        _findings(user, run, evaluation.rows(user, run.run_id))


def _header(run: Run) -> Markup:
    ended = run.state != "running"
    facts = dotted(
        words.moment(run.created_at),
        counted(run.cases, "case") if run.cases else None,
        counted(len(run.variants), "setting") if len(run.variants) > 1 else None,
        words.duration(run.seconds) if ended else None,
        spending(run.usage) if ended else None,
    )
    url = Evaluation(running_app()).export_url
    tools = (
        export_menu(("", [("CSV", url(run.run_id, "csv")), ("JSON", url(run.run_id, "json"))])),
        button("sb-tool", icon("delete"), "Delete", data_action="delete"),
    )
    title = tag("h2", "sb-section", dotted(words.suite_title(run), run.dataset))
    return tag(
        "div",
        "sb-eval-head",
        tag("div", "", title, tag("p", "sb-muted", facts)),
        tag("div", "sb-actions", tools) if ended else None,
    )


@st.fragment(run_every=_POLL_SECONDS)
def _watch(run_id: str) -> None:
    user, evaluation = require_user(), Evaluation(running_app())
    with errors_shown():
        run = evaluation.get(user, run_id)
        if run.state != "running":
            st.rerun()
        facts = dotted(
            f"{run.done:,} of {run.total:,}" if run.total else None,
            f"so far {spending(run.usage)}" if run.usage.calls else None,
            "The run goes on if you leave this page.",
        )
        show(
            tag(
                "div",
                "sb-eval-card",
                working(run.task or "Starting"),
                progress_bar(run.done, run.total or 1, "Progress of this step"),
                tag("p", "sb-muted", facts),
            )
        )
        if st.button("Stop", icon=":material/stop_circle:"):
            evaluation.stop(user, run_id)


def _findings(user: User, run: Run, rows: Sequence[CaseRow]) -> None:
    partial = "The figures cover only the cases that it finished." if rows else "No case finished."
    if run.state == "failed":
        show(notice("error", f"{run.error or ''}\n{partial}".strip(), "The run failed"))
    elif run.state == "stopped":
        show(notice("warning", partial, "The run was stopped"))
    if run.notices:
        show(notice("info", "\n".join(run.notices)))
    if run.about and rows:
        show(render_tiles(run))
        if len(run.variants) > 1:
            _settings_compared(user, run, rows)
        else:
            lead = "A dot is the figure, and its bar the 95% interval. More cases shorten the bars."
            chart_section("How sure the figures are", lead, charts.figure_intervals(run))
            _heat_map(run, rows, words.headline(run) or run.about[0])
    if any(each.claims for each in run.calibration):
        lead = (
            "Claims are grouped by score, and a larger dot holds more of them. On the dashed "
            "line, a score of 80% means that 80% of such claims are supported."
        )
        chart_section("The checker's calibration", lead, charts.calibration(run.calibration))
    if rows:
        case_list(run, rows)
    show(_record(run))


def _settings_compared(user: User, run: Run, rows: Sequence[CaseRow]) -> None:
    heading(
        "Settings compared",
        "Every setting met the same cases. “Within noise” means that these cases cannot tell it "
        "from the current one: the difference could be zero, or rests on too few cases.",
    )
    apply_offer(user, run)
    metric = metric_picker(run.about, run.headline, f"figure-{run.run_id}")
    show(tag("div", "sb-eval-stack", (render_ablation(run, x, metric) for x in run.ablations)))
    lead = (
        "A dot is the figure, and its bar the 95% interval. Colours come from comparing case by "
        "case, which can show a difference even where bars overlap."
    )
    chart_section("Every setting", lead, charts.settings_intervals(run, metric))
    quality = metric if metric.unit in ("share", "score") else words.headline(run) or metric
    corner = "top" if quality.higher_is_better else "bottom"
    lead = f"The numbers are those of the chart above. The {corner} left is best."
    chart_section("Quality against time", lead, charts.quality_against_latency(run, quality))
    _heat_map(run, rows, metric)


def _heat_map(run: Run, rows: Sequence[CaseRow], metric: Metric) -> None:
    chart = charts.heat_map(run, rows, metric)
    if chart is None:
        return
    scored = {row.number for row in rows if row.scores.get(metric.name) is not None}
    most = charts.HEAT_MAP_CASES
    which = f"one of the {most} hardest cases" if len(scored) > most else "a case"
    heading("Case by case", f"Each column is {which}, the worst on the left. Click one to open it.")
    event = st.altair_chart(chart, width="stretch", on_select="rerun", key=f"heat-{run.run_id}")
    for cell in event["selection"].get(charts.PICKED, []):
        go(run=run.run_id, case=int(cell["number"]), setting=cell["variant"])


def _record(run: Run) -> Markup:
    tuning = run.variants[0].tuning if run.variants else None
    values = {
        **run.models,
        **(tuning.model_dump() if tuning else {}),
        **run.settings,
        "data hash": run.data_hash,
        "estimate": words.likely_cost(run.estimate),
        "run id": run.run_id,
    }
    rows = ((name.replace("_", " ").capitalize(), str(value)) for name, value in values.items())
    return fold("Models, settings and data of this run", table("Record", ["Name", "Value"], rows))


@dialog("Delete run?")
def _delete(run_id: str) -> None:
    user = require_user()
    show(tag("p", "", "Its figures and transcripts will be deleted for good. The cases stay."))
    if confirmed("Delete"):
        Evaluation(running_app()).delete(user, run_id)
        go(view="history")


def apply_offer(user: User, run: Run) -> None:
    if not any(variant.tuning for variant in run.variants):
        return
    winners = [
        f"{each.title}: {each.rows[each.best]}"
        for each in run.ablations
        if each.clear and each.best
    ]
    if run.recommended:
        show(notice("success", "\n".join(winners), "Better than the current settings"))
    elif run.state == "done" and not winners:
        show(notice("info", "No setting beats the current ones by more than noise."))
    if all(each.name in PER_QUESTION for each in run.ablations):
        return
    own = run.request.collection
    with st.container(horizontal=True):
        at_once = (
            own
            and run.recommended
            and st.button("Apply the winners to this collection", type="primary")
        )
        if st.button("Apply settings to a collection…", icon=":material/tune:"):
            _choose(run)
    if own and at_once:
        with errors_shown():
            show(_applied(user, run, own, None))


@dialog("Apply settings")
def _choose(run: Run) -> None:
    user = require_user()
    names = [info.name for info in running_app().library.collections(user)]
    if not names:
        show(notice("info", "There is no collection yet. Add documents first."))
        return
    labels = {_WINNERS: "The winners together"} if run.recommended else {}
    labels |= {variant.key: variant.label for variant in run.variants if variant.tuning}
    key = st.selectbox("Settings", list(labels), format_func=labels.__getitem__)
    own = run.request.collection
    collection = st.selectbox("Collection", names, names.index(own) if own in names else 0)
    advice = (
        "A new chunk size or embedding model indexes the collection again. Its documents are "
        "found by keyword meanwhile."
    )
    if collection != own:
        advice += " This run measured other documents, so yours may do differently."
    show(tag("p", "sb-muted", advice))
    if confirmed("Apply"):
        finish_dialog(_applied(user, run, collection, key or None))


def _applied(user: User, run: Run, collection: str, variant: str | None) -> Markup:
    with st.spinner("Applying the settings"):
        changes = Evaluation(running_app()).apply(user, run.run_id, collection, variant)
    if changes:
        return notice("success", "\n".join(changes), f"Applied to “{collection}”")
    return notice("info", f"“{collection}” has these settings already.")
