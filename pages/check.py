"""Check: a new draft and the past checks, or one saved check (`?thread=`)."""

import streamlit as st

from core.app import running_app
from core.ui.check.form import check_form
from core.ui.check.saved import find_check, past_checks, saved_check
from core.ui.shell.markup import new_tab_link, tag
from core.ui.shell.navigation import CHECK, RATES_PATH
from core.ui.shell.session import require_user
from core.ui.shell.widgets import notice, page_heading, show

user, check_id = require_user(), st.query_params.get("thread")
if thread := find_check(user, check_id) if check_id else None:
    saved_check(user, thread)
else:
    # The next check has its id beforehand, so that a second click finds it and starts no other.
    new_id = st.session_state.setdefault("new-check", running_app().chat.new_thread_id())
    if find_check(user, new_id):
        del st.session_state["new-check"]
        st.switch_page(CHECK, query_params={"thread": new_id})
    page_heading("Check", "See which sentences of a draft its sources support.")
    if check_id:
        show(notice("warning", "There is no such check. It may have been deleted."))
    check_form(user, new_id, None)
    meaning = "“Supported” means that a source says so. Nothing here is added to your documents."
    rates = new_tab_link("", f"/{RATES_PATH}", "How often is the check wrong?")
    show(tag("div", "sb-tally", tag("span", "", meaning), rates))
    past_checks(user)
