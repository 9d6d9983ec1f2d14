"""Ask: one thread, whose id is in the address from the start."""

import streamlit as st

from core.app import running_app
from core.ui.ask.composer import composer
from core.ui.ask.conversation import conversation
from core.ui.ask.threads import find_thread
from core.ui.documents.collections import way_to_documents
from core.ui.shell.session import require_user
from core.ui.shell.widgets import empty_state, show

user = require_user()
if not st.query_params.get("thread"):
    st.query_params["thread"] = running_app().chat.new_thread_id()
thread_id = st.query_params["thread"]
thread = find_thread(user, thread_id)
options = composer(user, thread_id, begun=thread is not None)

if thread:
    conversation(user, thread, options)
else:
    lead = "Ask your documents, the web or both. Each answer shows the passages it rests on."
    show(empty_state("menu_book", "What would you like to know?", lead))
    way_to_documents(user)
