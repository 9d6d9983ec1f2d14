"""Choosing, making and deleting collections."""

import streamlit as st

from core.app import running_app
from core.types import DEFAULT_COLLECTION, User
from core.ui.indexing import embedding_settings
from core.ui.markup import tag
from core.ui.session import require_user
from core.ui.widgets import confirmed, errors_shown, show
from core.wording import counted


def collection_picker(user: User) -> str:
    """The chosen collection. The address holds it, so that it survives a refresh."""
    names = [info.name for info in running_app().library.collections(user)] or [DEFAULT_COLLECTION]
    current = st.query_params.get("collection", DEFAULT_COLLECTION)
    current = current if current in names else names[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Collection",
            names,
            names.index(current),
            key=f"collection-from-{current}",
            icon=":material/folder_open:",
        )
        if st.button("New collection", icon=":material/create_new_folder:"):
            _create()
        if st.button("Embedding", icon=":material/tune:"):
            embedding_settings(chosen)
        if chosen != DEFAULT_COLLECTION and st.button("Delete", icon=":material/delete:"):
            _delete(chosen)
    if chosen != current:
        st.query_params["collection"] = chosen
        st.rerun()
    return chosen


@st.dialog("New collection")
def _create() -> None:
    user = require_user()
    with st.form("new-collection", border=False):
        name = st.text_input("Name").strip()
        if st.form_submit_button("Create", type="primary"):
            with errors_shown():
                running_app().library.create_collection(user, name)
                st.query_params["collection"] = name
                st.rerun()


@st.dialog("Delete collection?")
def _delete(name: str) -> None:
    user, library = require_user(), running_app().library
    with errors_shown():
        documents = counted(library.count(user, name), "document")
        show(tag("p", "", tag("q", "", name), f" and its {documents} will be deleted for good."))
        if confirmed("Delete"):
            library.delete_collection(user, name)
            st.query_params.pop("collection", None)
            st.rerun()
