"""Adding files to a collection, and how each one is getting on."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import Upload, User
from core.ui.ask.composer import ask_about_taken
from core.ui.documents.collections import embedding_progress, embedding_state
from core.ui.shell.markup import button, dotted, file_size, icon, tag, time_left
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    errors_shown,
    progress_bar,
)
from core.wording import counted

_POLL_SECONDS = 0.7
_MOST_ROWS = 200
_MOST_NAMES = 10
_STATES = {
    "waiting": ("Waiting", "schedule", "info"),
    "reading": ("Reading", "", "info"),
    "added": ("Added", "check_circle", "success"),
    "unchanged": ("Already here", "check_circle", "info"),
    "failed": ("Not added", "error", "error"),
}
_REREAD_WORDS = {"added": "Done", "failed": "Left as it was"}


def upload_box(user: User, collection: str) -> None:
    """Files are added as soon as they arrive, unless a name is taken."""
    library = running_app().library
    # A new key is the only way to empty the box.
    round_ = st.session_state.setdefault("upload-round", 0)
    with st.container(key="upload-box"):
        files = st.file_uploader(
            "Add files",
            accept_multiple_files=True,
            key=f"files-{round_}",
            label_visibility="collapsed",
        )
        # folders.js sends the files, and presses the hidden button to have the page redrawn.
        tools = (
            button(
                "sb-tool sb-outlined",
                icon("drive_folder_upload"),
                "Choose a folder",
                data_choose_folder=True,
            ),
            tag("span", "sb-muted", role="status"),
            tag("span", "", hidden=True, data_action="sent"),
        )
        clickable(tag("div", "", tools, data_upload_to=collection), key="upload-tools")
    if not files:
        return
    contents = [(file.name, file.getvalue()) for file in files]
    taken = library.taken_names(user, contents, collection)
    choice = ask_about_taken(taken) if taken else "keep"
    if choice is None:
        return
    with errors_shown():
        if choice != "cancel":
            library.upload(user, contents, collection, replace=choice == "replace")
        st.session_state["upload-round"] = round_ + 1
        st.rerun()


def upload_states(user: User, collection: str) -> None:
    uploads = running_app().library.uploads(user, collection)
    if any(map(_is_active, uploads)):
        _watch(collection)
        return
    if uploads:
        _list(user, collection, uploads)
    embedding_state(user, collection)


def _is_active(upload: Upload) -> bool:
    return upload.state in ("waiting", "reading")


@st.fragment(run_every=_POLL_SECONDS)
def _watch(collection: str) -> None:
    user = require_user()
    uploads = running_app().library.uploads(user, collection)
    if not any(map(_is_active, uploads)):
        st.rerun()
    _list(user, collection, uploads)
    embedding_progress(user, collection)


def _list(user: User, collection: str, uploads: list[Upload]) -> None:
    library = running_app().library
    # Files are read oldest first. What needs the user comes before them.
    active = [upload for upload in reversed(uploads) if _is_active(upload)]
    failed = [upload for upload in uploads if upload.state == "failed"]
    ended = [upload for upload in uploads if upload.state in ("added", "unchanged")]
    ordered = active + failed + ended if len(failed) > _MOST_NAMES else failed + active + ended
    rows = [_row(upload, busy=bool(active)) for upload in ordered[:_MOST_ROWS]]
    if len(ordered) > _MOST_ROWS:
        rows.append(tag("li", "sb-muted", f"and {len(ordered) - _MOST_ROWS:,} more"))
    left = max((u.seconds_left for u in active if u.seconds_left is not None), default=None)
    name = "Reading again" if all(upload.reread for upload in active or uploads) else "Uploads"
    kept = sum(upload.reread for upload in failed)
    title = dotted(
        f"{name}: {counted(len(active), 'file')} to go" if active else name,
        time_left(left),
        f"{len(failed) - kept:,} not added" if len(failed) > kept else None,
        f"{kept:,} not read again" if kept else None,
    )
    stop = button("sb-tool", icon("stop_circle"), "Stop reading again", data_action="stop")
    retry = button("sb-tool", icon("refresh"), "Retry all", data_action="retry-all")
    clear = button(
        "sb-tool", "Clear finished", data_action="clear", disabled=len(active) == len(uploads)
    )
    click = clickable(
        tag(
            "div",
            "sb-list-head",
            tag("h2", "sb-label", title),
            stop if any(upload.reread for upload in active) else None,
            retry if failed[1:] else None,
            clear,
        ),
        progress_bar(len(uploads) - len(active), len(uploads), "Files read") if active else None,
        tag("ul", "sb-list sb-uploads", rows),
        key="uploads",
    )
    if click is None:
        return
    with errors_shown():
        if click.action == "password":
            _ask_for_password(int(click.value))
            return
        if click.action == "clear":
            library.clear_uploads(user, collection)
        elif click.action == "stop":
            library.stop_reread(user, collection)
        elif click.action == "retry-all":
            library.retry_failed(user, collection)
        else:
            library.retry(user, int(click.value))
        st.rerun()


def _row(upload: Upload, *, busy: bool) -> Markup:
    words, symbol, tone = _STATES[upload.state]
    words = _REREAD_WORDS.get(upload.state, words) if upload.reread else words
    words = "Replaced" if upload.state == "unchanged" and upload.reason else words
    action, label = ("password", "Enter password") if upload.needs_password else ("retry", "Retry")
    return tag(
        "li",
        "",
        tag(
            "div",
            "sb-grow",
            tag("span", "sb-name", upload.name),
            tag(
                "span",
                "sb-muted",
                upload.reason or dotted(file_size(upload.size), time_left(upload.seconds_left)),
            ),
        ),
        # The list is redrawn while files are read, which would close the password dialog.
        button(
            "sb-tool sb-outlined", label, data_action=action, data_value=upload.id, disabled=busy
        )
        if upload.state == "failed"
        else None,
        tag(
            "span",
            f"sb-state sb-{tone}",
            icon(symbol) if symbol else tag("span", "sb-spinner"),
            words,
        ),
    )


@dialog("This file needs a password")
def _ask_for_password(upload_id: int) -> None:
    user = require_user()
    with st.form("file-password", border=False):
        password = st.text_input("Password", type="password", autocomplete="off")
        if confirmed("Open the file", st.form_submit_button):
            running_app().library.retry(user, upload_id, password)
            st.rerun()
