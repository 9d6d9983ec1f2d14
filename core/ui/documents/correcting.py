"""Correcting what a document was taken for."""

import streamlit as st

from core.app import running_app
from core.types.library import CORRECTABLE, LONGEST_CORRECTION, Correctable
from core.ui.shell.markup import tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import errors_shown, show

_OPEN = "correcting"


def begin_correction(name: str, collection: str) -> None:
    st.session_state[_OPEN] = name, collection
    st.rerun()


def correction_dialog(collection: str) -> None:
    """The page runs again when embedding ends, which must not close the dialog as one types."""
    name, its_collection = st.session_state.get(_OPEN, ("", None))
    if its_collection == collection:
        _correct(name, collection)


def _close() -> None:
    st.session_state.pop(_OPEN, None)


@st.dialog("What is this document?", on_dismiss=_close)
def _correct(name: str, collection: str) -> None:
    user, library = require_user(), running_app().library
    with errors_shown():
        document = library.document(user, name, collection)
        show(tag("p", "", tag("q", "", name)))
        with st.form(f"correct-{document.id}", border=False):
            typed = {
                field: st.text_input(
                    field.capitalize(), getattr(document, field), max_chars=LONGEST_CORRECTION
                )
                for field in CORRECTABLE
            }
            with st.container(horizontal=True):
                saved = st.form_submit_button("Save", type="primary")
                reset = bool(document.corrected) and st.form_submit_button("Use what was read")
        if saved or reset:
            wanted: dict[Correctable, str | None] = {
                field: None if reset else value
                for field, value in typed.items()
                if reset or value != getattr(document, field)
            }
            library.correct(user, name, wanted, collection)
            _close()
            st.rerun()
