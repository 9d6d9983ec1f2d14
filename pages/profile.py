"""Profile: what visitors are answered from, and what they asked."""

import streamlit as st

from core.app import running_app
from core.ui.profile.answers import pair_list, question_list
from core.ui.profile.sharing import sharing, standing
from core.ui.profile.texts import current_cv, text_list, upload_box
from core.ui.shell.session import require_user
from core.ui.shell.widgets import errors_shown, page_heading

user, profile = require_user(), running_app().profile

page_heading("Profile", "Visitors ask about you, and get your own answer or what your CV says.")
with errors_shown():
    overview, asked = profile.overview(user), profile.questions(user)
    waiting = sorted((q for q in asked if q.answer is None), key=lambda question: -question.times)
    standing(overview, len(waiting))
    with st.container():
        current_cv(user, overview)
    texts, pairs, questions, unanswered, publish = st.tabs(
        ["CV and notes", "Curated answers", "Questions", "Unanswered", "Publish"]
    )
    with texts:
        upload_box(user, overview)
        text_list(overview)
    with pairs:
        pair_list(overview.pairs)
    with questions:
        question_list(
            user, asked, "profile-asked", "Each question will appear here with its reply."
        )
    with unanswered:
        empty = "Questions that your profile cannot answer will appear here."
        question_list(user, waiting, "profile-unanswered", empty)
    with publish:
        sharing(user, overview)
