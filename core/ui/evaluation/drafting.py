"""Having the model draft test cases from a collection."""

import streamlit as st

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.types import User
from core.ui.answer.turn import spending
from core.ui.evaluation import words
from core.ui.settings.connections import model_needed
from core.ui.shell.following import follow_job
from core.ui.shell.markup import dotted, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import errors_shown, notice, show, working

_JOB = "evaluation-drafting"


@st.dialog("Draft test cases")
def draft_dialog(collection: str) -> None:
    user, app = require_user(), running_app()
    if not app.chat.models():
        model_needed(user, "Drafting")
        return
    text = (
        "The model writes questions from passages of this collection. They are marked "
        "model-written. Read them over: they tend to be easier than people's questions."
    )
    show(tag("p", "", text))
    count = st.number_input("How many", min_value=1, max_value=100, value=10)
    drafts = Evaluation(app).drafts
    with errors_shown():
        show(tag("p", "sb-muted", words.likely_cost(drafts.estimate(user, collection, count))))
        if st.button("Draft", type="primary"):
            st.session_state[_JOB] = drafts.running(user) or drafts.queue(user, collection, count)
            st.rerun()


def drafting_state(user: User) -> None:
    """The progress of a draft, and once, how it ended."""
    drafts = Evaluation(running_app()).drafts
    job_id = st.session_state.pop(_JOB, None) or drafts.running(user)
    if job_id is None:
        return
    state = drafts.progress(user, job_id)
    if state.running:
        st.session_state[_JOB] = job_id
        follow_job(job_id, lambda draft: show(working(draft.status or "Starting")))
    elif state.error:
        show(notice("error", state.error, "Drafting failed"))
    else:
        show(notice("success", state.status, dotted("Drafting is done", spending(state.usage))))
