"""The form that starts a check, or runs a saved one again."""

import streamlit as st

from core.app import running_app
from core.errors import BadInput, PasswordNeeded, SourcebookError
from core.types import Thread, User
from core.types.checks import LARGEST_DRAFT_MB, Attached, CheckRequest, CheckSetup
from core.types.limits import some_of
from core.ui.ask.composer import second_opinion_toggle
from core.ui.shell.markup import tag
from core.ui.shell.widgets import notice, show

_MOST_OFFERED = 5000
# A collection, and one of its documents or "" for all.
_Place = tuple[str, str]


def check_form(user: User, check_id: str, thread: Thread | None) -> None:
    """With no `thread` it begins the check `check_id`. A refusal leaves every field as it is."""
    app, last = running_app(), thread.turns[-1] if thread and thread.turns else None
    setup = app.checking.setup(user, check_id) if thread else CheckSetup()
    # After each run the fields begin anew, from what that run was given.
    key = f"check-{last.id if last else check_id}"
    boxes = st.session_state.setdefault(f"{key}-boxes", max(len(setup.pasted), not thread))
    if last and last.answer.error_code == PasswordNeeded.code:
        st.session_state[f"{key}-locked"] = True
    with st.form(key, border=False, enter_to_submit=False):
        request = CheckRequest(_draft(key, setup), check_id=thread.id if thread else None)
        show(tag("h2", "sb-label", "Check it against"))
        places = _library(user, key, setup)
        if setup.files:
            request.kept_files = st.multiselect(
                "Files attached earlier", setup.files, setup.files, key=f"{key}-kept"
            )
        request.pasted = [
            _text_box(key, f"Source {n}", before, "Paste a source's text.", height=80)
            for n, before in enumerate([*setup.pasted, *[""] * boxes][:boxes], 1)
        ]
        label = "Source files, numbered after the pasted ones"
        files = st.file_uploader(label, accept_multiple_files=True, key=f"{key}-files")
        refusal = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button("Check again" if thread else "Check", type="primary")
            more = "Paste another source" if boxes else "Paste a source"
            if st.form_submit_button(more, icon=":material/add:"):
                st.session_state[f"{key}-boxes"] = boxes + 1
                st.rerun()
            request.second_opinion = bool(app.chat.models()) and second_opinion_toggle("check")
        with refusal:
            if submitted:
                request.files = [Attached(file.name, file.getvalue()) for file in files]
                request.password = st.session_state.get(f"{key}-password") or None
                if isinstance(_start(user, request, places, check_id), PasswordNeeded):
                    st.session_state[f"{key}-locked"] = True
            if st.session_state.get(f"{key}-locked"):
                label = "Password of the file"
                st.text_input(label, type="password", autocomplete="off", key=f"{key}-password")


def _start(user: User, request: CheckRequest, places: list[_Place], new_id: str) -> SourcebookError:
    """Reruns the page, unless the check is refused."""
    while request.pasted and not request.pasted[-1].strip():
        request.pasted.pop()
    names = list(dict.fromkeys(collection for collection, _ in places))
    request.collection = names[0] if names else ""
    request.documents = [name for _, name in places] if all(name for _, name in places) else []
    try:
        if names[1:]:
            raise BadInput(f"Choose from one collection at a time, not from {some_of(names)}.")
        running_app().checking.start(user, request, new_id)
        st.rerun()
    except SourcebookError as error:
        show(notice("error", str(error), "Nothing was checked"))
        return error


def _draft(key: str, setup: CheckSetup) -> str | Attached:
    hint = "A draft, or another chatbot's answer. A [2] in it cites source 2."
    text = _text_box(key, "Text to check", setup.draft, hint, height=240 if setup.draft else 150)
    if setup.draft_name:
        kept = "To keep its formatting in the Word export, edit the file and upload it again."
        show(tag("p", "sb-muted", "Read from ", tag("bdi", "", setup.draft_name), f". {kept}"))
    label = "Or upload the draft, in place of that text: Word, PDF or Markdown"
    file = st.file_uploader(label, max_upload_size=LARGEST_DRAFT_MB, key=f"{key}-draft")
    return Attached(file.name, file.getvalue()) if file else text


def _text_box(form: str, label: str, before: str, hint: str, *, height: int) -> str:
    key = f"{form}-{label}"
    st.session_state.setdefault(key, before)
    return st.text_area(label, key=key, placeholder=hint, height=height, persist_state="session")


def _library(user: User, key: str, setup: CheckSetup) -> list[_Place]:
    """One list of collections and documents, since a form cannot redraw a second for the first."""
    library = running_app().library
    names = [info.name for info in library.collections(user, team=True) if info.documents]
    offered = [(name, "") for name in names]
    for name in names:
        listed = library.names(user, name, limit=_MOST_OFFERED // len(names))
        offered += [(name, document) for document in sorted(listed, key=str.lower)]
    # What has been removed since stays chosen, so that the check is refused and not widened.
    chosen = [(setup.collection, name) for name in setup.documents or [""] if setup.collection]
    if not (offered or chosen):
        return []

    def label(place: _Place) -> str:
        collection, document = place
        if not document:
            return f"All of {collection}"
        return document if names == [collection] else f"{document} (in {collection})"

    return st.multiselect(
        "Your documents",
        list(dict.fromkeys([*offered, *chosen])),
        chosen,
        format_func=label,
        placeholder="Choose a collection, or some of its documents",
        filter_mode="contains",
        key=f"{key}-library",
    )
