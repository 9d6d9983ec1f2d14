"""Explain: one source at three reading levels, delivered only if every claim checks."""

import streamlit as st

from core.ui.explain.form import explain_form
from core.ui.explain.job import past_jobs, show_job
from core.ui.shell.session import require_user
from core.ui.shell.widgets import page_heading

user = require_user()

if job_id := st.query_params.get("job"):
    show_job(user, job_id)
else:
    page_heading(
        "Explain", "One source at three reading levels, delivered only if every claim checks."
    )
    explain_form(user, st.query_params.get("thread"), st.query_params.get("from"))
    past_jobs(user)
