"""One explainer on the page: its progress, its levels or its rejection, and the past jobs."""

from typing import NoReturn
from urllib.parse import quote, urlencode

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.errors import NotFound
from core.types import Draft, User
from core.types.explain import ENDED, Explainer, ExplainerSummary
from core.ui.answer.turn import expected_spending, spending
from core.ui.explain.views import (
    render_evidence,
    render_level,
    render_qa,
    render_rejection,
    render_state,
    render_waves,
)
from core.ui.exports import export_menu, format_links
from core.ui.sharing import share_button, share_explainer
from core.ui.shell.following import follow_job
from core.ui.shell.markup import button, day, dotted, icon, icon_button, tag
from core.ui.shell.navigation import EXPLAIN
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    errors_shown,
    notice,
    section,
    show,
    working,
)
from core.wording import counted

_PAGE_SIZE = 20


def open_job(job_id: str | None) -> NoReturn:
    """With no id, the form."""
    st.switch_page(EXPLAIN, query_params={"job": job_id} if job_id else {})


def show_job(user: User, job_id: str) -> None:
    explaining = running_app().explaining
    st.session_state.pop("explain-next", None)
    st.session_state.pop("explain-from", None)
    try:
        job = explaining.job(user, job_id)
    except NotFound:
        show(notice("warning", "There is no such explainer. It may have been deleted."))
        st.page_link(EXPLAIN, label="All explainers", icon=":material/arrow_back:")
        return
    back = button("sb-tool", icon("arrow_back"), "All explainers", data_action="back")
    title = tag("header", "sb-heading", tag("h1", "", job.title, dir="auto"))
    earlier = job.revises and button(
        "sb-tool",
        icon("history"),
        "The explainer that this revises",
        data_action="open",
        data_value=job.revises,
    )
    ways = tag("div", "sb-actions", back, earlier)
    click = clickable(ways, title, _actions(job), key="explain-head")
    if click and click.action == "share":
        share_explainer(job_id)
    elif click:
        open_job(click.value)
    if not job.levels:
        show(render_waves(job))
    if job.notices:
        show(notice("warning", text) for text in job.notices)
    if job.levels:
        _levels(job)
    elif job.reason:
        _rejected(user, job)
    elif job.run_id:
        _running(user, job, job.run_id)
    else:
        _stopped(user, job)
    if job.state in ENDED:
        show(render_evidence(job))


def _actions(job: Explainer) -> Markup:
    route = f"/api/explainer/jobs/{quote(job.job_id, safe='')}/export"
    links = [*format_links(route), ("JSON", f"{route}?format=json")]
    ended = job.state in ENDED
    used = dotted(counted(job.usage.calls, "call") if job.usage.calls else "", spending(job.usage))
    if not ended and job.estimate:
        expected = f"Estimate: {expected_spending(job.estimate)}"
        used = f"{expected}. So far: {used}" if job.usage.calls else expected
    return tag(
        "div",
        "sb-actions sb-explainer",
        render_state(job),
        export_menu(("", links)) if ended else None,
        share_button() if job.levels else None,
        tag("span", "sb-usage", used),
    )


def _levels(job: Explainer) -> None:
    levels = list(job.levels or {})
    views = {level.capitalize(): [level] for level in levels}
    views |= {"Side by side": levels} if len(levels) > 1 else {}
    # Only the open tab is drawn, since side by side widens the page.
    *tabs, report = st.tabs([*views, "QA report"], key=f"explain-{job.job_id}", on_change="rerun")
    for tab, shown in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                wide = " sb-side-by-side" * (len(shown) > 1)
                show(tag("div", f"sb-levels{wide}", (render_level(job, each) for each in shown)))
    if report.open:
        with report:
            show(render_qa(job))


def _rejected(user: User, job: Explainer) -> None:
    explaining = running_app().explaining
    show(render_rejection(job))
    with st.container(horizontal=True):
        label = "Use quotations instead" if job.quotations_may_do else "Revise and check again"
        can_revise = job.quotations_may_do or job.state == "rejected_qa"
        revise = can_revise and st.button(label, type="primary")
        if st.button("Change the source"):
            st.switch_page(EXPLAIN, query_params={"from": job.job_id})
    if revise:
        with errors_shown():
            revision, _ = explaining.revise(user, job.job_id)
            explaining.start(user, revision.job_id)
            open_job(revision.job_id)
    show(render_qa(job))


def _stopped(user: User, job: Explainer) -> None:
    if job.error:
        text = f"{job.error}\nWhat was finished is kept, and is not paid for again."
        show(notice("error", text, f"Wave {job.waves_done + 1} failed"))
    if st.button("Resume" if job.error else "Run to the end", type="primary"):
        with errors_shown():
            running_app().explaining.start(user, job.job_id)
            st.rerun()


def _running(user: User, job: Explainer, run_id: str) -> None:
    def draw(draft: Draft) -> None:
        # A new wave changes the page around it too.
        if draft.steps and draft.steps[-1].number > job.waves_done + 1:
            st.rerun()
        show(working(draft.status or "Starting"))

    follow_job(run_id, draw)
    if st.button("Stop", icon=":material/stop_circle:"):
        with errors_shown():
            running_app().chat.stop(user, run_id)
            st.rerun()


def past_jobs(user: User) -> None:
    limit = st.session_state.get("explain-listed", _PAGE_SIZE)
    jobs = running_app().explaining.jobs(user, limit + 1)
    if not jobs:
        return
    click = clickable(
        tag("div", "sb-list-head sb-jobs-head", section("Past explainers")),
        tag("ul", "sb-list", map(_row, jobs[:limit]), aria_label="Past explainers"),
        button("sb-tool", "Show more", data_action="more") if len(jobs) > limit else None,
        key="explain-jobs",
    )
    chosen = next((job for job in jobs if click and job.job_id == click.value), None)
    if click and click.action == "more":
        st.session_state["explain-listed"] = limit + _PAGE_SIZE
        st.rerun()
    elif click and chosen and click.action == "open":
        open_job(chosen.job_id)
    elif chosen:
        _delete(chosen)


def _row(job: ExplainerSummary) -> Markup:
    address = f"/explain?{urlencode({'job': job.job_id})}"
    link = tag("a", "sb-name", job.title, href=address, data_action="open", data_value=job.job_id)
    return tag(
        "li",
        "",
        tag("div", "sb-grow sb-job", link, tag("span", "sb-muted", day(job.created_at))),
        render_state(job),
        icon_button("delete", f"Delete {job.title}", data_action="delete", data_value=job.job_id),
    )


@dialog("Delete explainer?")
def _delete(job: ExplainerSummary) -> None:
    effect = " will be deleted for good, with its link and its copy of the source."
    show(tag("p", "", tag("q", "", job.title), effect))
    if confirmed("Delete"):
        running_app().explaining.delete(require_user(), job.job_id)
        st.rerun()
