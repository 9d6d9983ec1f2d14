"""Digests: saved questions, and what is new for one of them (`?digest=`)."""

import streamlit as st

from core.ui.digests.listing import digest_list
from core.ui.digests.runs import show_digest
from core.ui.shell.session import require_user
from core.ui.shell.widgets import page_heading

user = require_user()

if digest_id := st.query_params.get("digest"):
    show_digest(user, digest_id)
else:
    page_heading("Digests", "Questions that run on a schedule, and show what is new.")
    digest_list(user)
