"""Ask: one thread, whose id is in the address from the start."""

import streamlit as st

from core.app import running_app
from core.ui import asking
from core.ui.composer import question_box, question_options
from core.ui.conversation import conversation, find_thread
from core.ui.session import require_user
from core.ui.widgets import empty_state, show

user = require_user()
if not st.query_params.get("thread"):
    st.query_params["thread"] = running_app().chat.new_thread_id()
thread_id = st.query_params["thread"]
thread = find_thread(user, thread_id)
refusal = asking.take_refusal(thread_id)

with st.bottom:
    if refusal:
        asking.show_refusal(refusal)
    with st.container(key="composer"):
        options = question_options(user, thread_id, thread)
        question_box(user, options, first=thread is None, text=refusal.text if refusal else "")

if thread:
    conversation(user, thread, options)
else:
    lead = "Ask your documents, the web or both. Each answer shows the passages it rests on."
    show(empty_state("menu_book", "What would you like to know?", lead))
