"""The profile's CV and notes: adding files, and mending what was read."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import User
from core.types.profile import LoadReport, Overview, ProfileText
from core.ui.shell.markup import Child, button, icon_button, join, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    errors_shown,
    notice,
    show,
)
from core.wording import counted

_REPORT = "profile-report"


def upload_box(user: User, overview: Overview) -> None:
    edit = running_app().profile.edit
    with st.form("profile-upload", border=False, clear_on_submit=True):
        files = st.file_uploader(
            "A CV (PDF, Word, Markdown or JSON Resume), notes, or questions with your answers",
            accept_multiple_files=True,
            max_upload_size=20,
        )
        with st.container(horizontal=True):
            add = st.form_submit_button("Add to the profile", type="primary")
            write = st.form_submit_button("Write a note")
            is_empty = not (overview.texts or overview.pairs)
            sample = is_empty and st.form_submit_button("Load the fictional sample")
    with st.container(), errors_shown():
        if add and not files:
            show(notice("warning", "Choose a file first."))
        elif add or sample:
            with st.spinner("Reading"):
                given = [(file.name, file.getvalue()) for file in files]
                report = edit.load_sample(user) if sample else edit.upload(user, given)
            st.session_state[_REPORT] = _outcome(report)
            st.rerun()
        if outcome := st.session_state.pop(_REPORT, None):
            show(outcome)
    if write:
        _edit(None)


def _outcome(report: LoadReport) -> Markup:
    read = len(report.added) + len(report.unchanged)
    summary = f"Read {counted(read, 'file')}, with {counted(report.pairs, 'curated answer')}."
    return join(
        notice("success", summary) if read else None,
        (notice("info", text, added.name) for added in report.added for text in added.notices),
        (notice("error", skipped.reason, skipped.name) for skipped in report.skipped),
        notice("warning", report.embedding_error) if report.embedding_error else None,
    )


def row(name: str, about: str, *actions: Child) -> Markup:
    words = tag("span", "sb-name", name, dir="auto"), tag("span", "sb-muted", about, dir="auto")
    return tag("li", "", tag("div", "sb-grow", words), actions)


def edit_buttons(item_id: int, name: str) -> Markup:
    return join(
        button("sb-tool sb-outlined", "Edit", data_action="edit", data_value=item_id),
        icon_button("delete", f"Remove {name}", data_action="remove", data_value=item_id),
    )


def text_list(overview: Overview) -> None:
    texts = {str(text.id): text for text in overview.texts}
    if not texts:
        return
    rows = (
        row(text.name, counted(len(text.text.split()), "word"), edit_buttons(text.id, text.name))
        for text in texts.values()
    )
    found = ", ".join(overview.topics) or "none; give the text headings such as ## Experience"
    click = clickable(
        tag("ul", "sb-list sb-profile-list", rows),
        tag("p", "sb-muted sb-profile-note", f"Facts recognised: {found}."),
        key="profile-texts",
    )
    if click and (text := texts.get(click.value)):
        if click.action == "edit":
            _edit(text)
        else:
            remove(text.id, text.name)


@dialog("Text of the profile", width="large")
def _edit(text: ProfileText | None) -> None:
    user = require_user()
    with st.form("profile-text", border=False):
        name = st.text_input("Name", text.name if text else "")
        markdown = st.text_area("Text", text.text if text else "", height=380)
        st.caption("Visitors can be shown any of it. `##` opens a section, `###` a job or degree.")
        save = confirmed("Save", st.form_submit_button)
    if save:
        edit, replaces = running_app().profile.edit, text.id if text else None
        notices = edit.save_text(user, name, markdown, replaces)
        st.session_state[_REPORT] = join(notice("info", each, name) for each in notices)
        st.rerun()


def current_cv(user: User, overview: Overview) -> None:
    """Asks until one is left."""
    cvs = {str(cv.id): cv for cv in overview.cvs}
    if len(cvs) < 2:
        return
    choices = (
        button("sb-tool sb-outlined", f"Keep {cv.name}", data_action="keep", data_value=cv.id)
        for cv in cvs.values()
    )
    text = (
        f"Until you choose, visitors are answered from {overview.cvs[0].name}. "
        "Keeping one removes the rest from the profile."
    )
    buttons = tag("div", "sb-profile-choices", choices)
    click = clickable(notice("warning", [text, buttons], "Which CV is current?"), key="profile-cv")
    if click and click.value in cvs:
        with errors_shown():
            others = [cv.id for key, cv in cvs.items() if key != click.value]
            running_app().profile.edit.remove(user, others)
            st.rerun()


@dialog("Remove from the profile?")
def remove(item_id: int, name: str) -> None:
    user = require_user()
    show(tag("p", "", "Visitors will no longer be answered from ", tag("q", "", name), "."))
    if confirmed("Remove"):
        running_app().profile.edit.remove(user, [item_id])
        st.rerun()
