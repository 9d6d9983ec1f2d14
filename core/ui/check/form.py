"""The Check page's form, and what it shows while a check runs and once it has ended."""

import streamlit as st

from core.app import running_app
from core.errors import PasswordNeeded, SourcebookError
from core.types import User
from core.ui.answer.marks import asked_review
from core.ui.ask.composer import second_opinion_toggle
from core.ui.check.report import render_report, render_report_actions
from core.ui.check.runs import CheckRequest, CheckRun, find_check, start_check
from core.ui.shell.markup import new_tab_link, tag
from core.ui.shell.navigation import RATES_PATH
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, notice, show, working

_POLL_SECONDS = 0.3


def current_check(user: User) -> CheckRun | None:
    """The one in the address, which survives a reload; else this session's last."""
    run = find_check(user, st.query_params.get("run") or st.session_state.get("check-run", ""))
    if run:
        st.session_state["check-run"] = run.id
        if st.query_params.get("run") != run.id:
            st.query_params["run"] = run.id
    return run


def check_form(user: User, run: CheckRun | None) -> None:
    last = run.form if run else CheckRequest()
    boxes = st.session_state.setdefault("check-boxes", max(1, len(last.pasted)))
    with st.form("check", border=False, enter_to_submit=False):
        hint = "Another chatbot's answer, or a draft. A [2] in it cites source 2."
        text = _text_box("Text to check", last.text, hint, height=150)
        pasted = [
            _text_box(f"Source {n}", before, "Paste a source's text.", height=100)
            for n, before in enumerate([*last.pasted, *[""] * boxes][:boxes], 1)
        ]
        files = st.file_uploader(
            "Source files, numbered after the pasted ones",
            accept_multiple_files=True,
            key="check-files",
        )
        password = _password(run)
        with st.container(horizontal=True, vertical_alignment="center"):
            busy = run is not None and run.outcome is None
            submitted = st.form_submit_button("Check", type="primary", disabled=busy)
            if st.form_submit_button("Paste another source", icon=":material/add:"):
                st.session_state["check-boxes"] = boxes + 1
                st.rerun()
            doubts = bool(running_app().chat.models()) and second_opinion_toggle("check")
    if submitted:
        while pasted and not pasted[-1].strip():
            pasted.pop()
        contents = tuple((file.name, file.getvalue()) for file in files)
        request = CheckRequest(text, tuple(pasted), contents, password, doubts)
        st.session_state["check-run"] = st.query_params["run"] = start_check(user, request).id
        st.rerun()


def _text_box(label: str, before: str, hint: str, *, height: int) -> str:
    key = f"check-{label}"
    st.session_state.setdefault(key, before)
    return st.text_area(label, key=key, placeholder=hint, height=height, persist_state="session")


def _password(run: CheckRun | None) -> str | None:
    """Asked for once a file has needed it."""
    if run and isinstance(run.outcome, PasswordNeeded):
        st.session_state["check-locked"] = True
    if not st.session_state.get("check-locked"):
        return None
    label = "Password of the file"
    return st.text_input(label, type="password", autocomplete="off", key="check-password") or None


def check_outcome(run: CheckRun | None) -> None:
    if run is None:
        _nothing_yet()
    elif run.outcome is None:
        _watch(run.id)
    elif isinstance(run.outcome, SourcebookError):
        show(notice("error", str(run.outcome), "Nothing was checked"))
    else:
        show(render_report(run.id, run.outcome))
        if click := clickable(render_report_actions(run.id, run.outcome), key="check-actions"):
            index, reviewed = asked_review(click.value)
            for claim in run.outcome.claims[index : index + 1]:
                claim.reviewed = reviewed
            st.rerun()


def _nothing_yet() -> None:
    if st.query_params.get("run"):
        show(notice("info", "That result is no longer kept. Check the text again."))
    meaning = "“Supported” means that a source says so. Nothing here is added to your documents."
    rates = new_tab_link("", f"/{RATES_PATH}", "How often is the check wrong?")
    show(tag("div", "sb-tally", tag("span", "", meaning), rates))


@st.fragment(run_every=_POLL_SECONDS)
def _watch(run_id: str) -> None:
    run = find_check(require_user(), run_id)
    if run is None or run.outcome is not None:
        st.rerun()
    show(working(run.status))
