"""Profile: what visitors are answered from, and what they asked in vain."""

import streamlit as st

from core.app import running_app
from core.ui.profile.answers import pair_list, unanswered_list
from core.ui.profile.sharing import sharing, standing
from core.ui.profile.texts import text_list, upload_box
from core.ui.shell.session import require_user
from core.ui.shell.widgets import errors_shown, page_heading

user, profile = require_user(), running_app().profile

page_heading("Profile", "Visitors ask about you, and get your own answer or what your CV says.")
with errors_shown():
    overview, waiting = profile.overview(user), profile.unanswered(user)
    standing(overview, len(waiting))
    texts, pairs, unanswered, publish = st.tabs(
        ["CV and notes", "Curated answers", "Unanswered", "Publish"]
    )
    with texts:
        upload_box(user, overview)
        text_list(overview)
    with pairs:
        pair_list(overview.pairs)
    with unanswered:
        unanswered_list(user, waiting)
    with publish:
        sharing(user, overview)
