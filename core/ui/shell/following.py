"""Following a running job from a page."""

from collections.abc import Callable

import streamlit as st
from cachetools import LRUCache

from core.app import running_app
from core.errors import NotFound
from core.types import Draft
from core.ui.shell.session import require_user
from core.ui.shell.widgets import errors_shown

# Any faster, and the page takes the processor from a model on the same machine.
_POLL_SECONDS = 0.3
_MOST_DRAFTS = 4


@st.fragment(run_every=_POLL_SECONDS)
def follow_job(job_id: str, draw: Callable[[Draft], None]) -> None:
    """Draw a job's progress, reading only its new events. When it ends, the page runs again.

    So call it only while the job runs.
    """
    user = require_user()
    drafts: LRUCache[str, Draft] = st.session_state.setdefault("drafts", LRUCache(_MOST_DRAFTS))
    draft = drafts.setdefault(job_id, Draft())
    with errors_shown():
        try:
            running = running_app().chat.catch_up(user, job_id, draft)
        except NotFound:
            running = False
        if not running:
            del drafts[job_id]
            st.rerun()
        draw(draft)
