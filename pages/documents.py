"""Documents: add files to a collection, and see what was read."""

import streamlit as st

from core.ui.deletion import leftovers
from core.ui.documents.collections import collection_picker, shared_with
from core.ui.documents.listing import document_list, older_readers
from core.ui.documents.uploads import upload_box, upload_states
from core.ui.shell.session import require_user
from core.ui.shell.widgets import page_heading

user = require_user()

page_heading("Documents", "What you add here is read, indexed and ready to be cited.")
collection = collection_picker(user)
if not collection.shared_by:
    with st.container():
        upload_box(user, collection.name)
        upload_states(user, collection.name)
older_readers(user, collection)
document_list(user, collection.name, changeable=not collection.shared_by)
if not collection.documents:
    shared_with(user)
leftovers(user)
