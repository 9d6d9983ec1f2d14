"""Research: a question, then its plan (`?plan=`), then its report and follow-ups (`?thread=`)."""

import streamlit as st

from core.app import running_app
from core.errors import NotFound
from core.types import ResearchQuestion
from core.ui.ask.asking import research_draft_id
from core.ui.ask.composer import composer
from core.ui.ask.conversation import conversation
from core.ui.ask.threads import find_thread
from core.ui.documents.collections import way_to_documents
from core.ui.research.listing import past_reports
from core.ui.research.plan import plan_review, was_run
from core.ui.shell.session import require_user
from core.ui.shell.widgets import empty_state, notice, show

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
else:
    if thread_id:
        show(notice("warning", "There is no such report. It may have been deleted."))
    composer(user, research_draft_id(user), begun=False, research=ResearchQuestion(text=""))
    lead = (
        "Sourcebook plans, reads your documents and the web, and writes a report with every claim "
        "checked. You see the plan and its cost first."
    )
    show(empty_state("travel_explore", "What should be researched?", lead))
    way_to_documents(user)
    past_reports(user)
