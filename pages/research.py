"""Research: a question, then its plan (`?plan=`), then its report and follow-ups (`?thread=`)."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.errors import NotFound
from core.types import ResearchQuestion, ThreadSummary, User
from core.ui.ask.asking import research_draft_id
from core.ui.ask.composer import composer
from core.ui.ask.conversation import conversation
from core.ui.ask.threads import find_thread, go_to, thread_link
from core.ui.documents.collections import way_to_documents
from core.ui.research import grid_editor, plan_review, was_run
from core.ui.shell.markup import day, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import empty_state, notice, past_list, show

_SHAPES = {
    "Report": "Sourcebook plans, reads your documents and the web, and writes a report with every "
    "claim checked. You see the plan and its cost first.",
    "Grid": "Every document gets a row, and each thing that you ask of it a column, such as rent "
    "or sample size. You see the columns and their cost first.",
}


def past_reports(user: User) -> None:
    threads, clicked = past_list(
        "reports", lambda most: running_app().chat.threads(user, limit=most, kind="research"), _row
    )
    if chosen := next((each for each in threads if each.id == clicked), None):
        go_to(chosen)


def _row(thread: ThreadSummary) -> Markup:
    when = tag("span", "sb-muted", day(thread.updated_at))
    return thread_link(thread, tag("span", "", thread.title, dir="auto"), when)


user = require_user()
thread_id, planned = st.query_params.get("thread"), None
if job_id := st.query_params.get("plan", ""):
    try:
        planned = running_app().research.question_planned(user, job_id)
        thread_id = planned.thread_id
    except NotFound:
        show(notice("warning", "This plan is gone. Plans are kept for a day; reports, for good."))
thread = find_thread(user, thread_id) if thread_id else None

if planned and not was_run(planned, thread):
    plan_review(user, job_id, planned, thread)
elif thread:
    conversation(user, thread, composer(user, thread.id, begun=True))
    grid_editor(user, thread)
else:
    if thread_id:
        show(notice("warning", "There is no such report. It may have been deleted."))
    draft_id, opening = research_draft_id(user), st.container()
    with st.container(horizontal=True, horizontal_alignment="center"):
        shape = st.segmented_control(
            "Make",
            list(_SHAPES),
            default="Report",
            required=True,
            key="research-shape",
            label_visibility="collapsed",
            persist_state="session",
        )
    with opening:
        show(empty_state("travel_explore", "What should be researched?", _SHAPES[shape]))
    asked = ResearchQuestion(text="", table=shape == "Grid" or None)
    composer(user, draft_id, begun=False, research=asked)
    way_to_documents(user)
    past_reports(user)
