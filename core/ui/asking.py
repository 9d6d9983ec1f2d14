"""Sending a question, after any attached files have been read."""

from dataclasses import dataclass

import streamlit as st

from core.app import running_app
from core.errors import SourcebookError, Unreadable
from core.types import DEFAULT_COLLECTION, Question, User
from core.ui.answers import render_question
from core.ui.navigation import open_thread
from core.ui.widgets import notice, show, working


@dataclass(frozen=True)
class _Pending:
    """A question that waits for the job that reads its attachments."""

    question: Question
    upload_job: str
    names: list[str]


@dataclass(frozen=True)
class Refusal:
    """A question that could not be sent. Its text goes back into the box."""

    text: str
    reason: str


def send(user: User, question: Question, files: list[tuple[str, bytes]] | None = None) -> None:
    """Start the job, and rerun so that the page watches it."""
    app, thread_id = running_app(), question.thread_id
    try:
        if files:
            job = app.library.upload(user, files, question.collection or DEFAULT_COLLECTION)
            names = [name for name, _ in files]
            st.session_state[f"pending-{thread_id}"] = _Pending(question, job, names)
        else:
            app.chat.start(user, question)
    except SourcebookError as error:
        _refuse(question, error)
    st.rerun()


def ask_in_new_thread(user: User, question: Question) -> None:
    chat = running_app().chat
    thread_id = chat.new_thread_id()
    question = question.model_copy(update={"thread_id": thread_id, "suggest": True})
    try:
        chat.start(user, question)
    except SourcebookError as error:
        _refuse(question, error)
    open_thread(thread_id)


def is_pending(thread_id: str) -> bool:
    return f"pending-{thread_id}" in st.session_state


def finish_pending(user: User, thread_id: str) -> None:
    """Wait for the attachments, then ask about them. A rerun meanwhile only waits again."""
    pending: _Pending = st.session_state[f"pending-{thread_id}"]
    heading = render_question(pending.question.text, latest=pending.upload_job)
    show(heading, working(f"Reading {', '.join(pending.names)}"))
    try:
        question = _about_attachments(user, pending)
    except SourcebookError as error:
        st.session_state.pop(f"pending-{thread_id}", None)
        _refuse(pending.question, error)
        st.rerun()
    if st.session_state.pop(f"pending-{thread_id}", None):
        send(user, question)


def take_refusal(thread_id: str) -> Refusal | None:
    refusal: Refusal | None = st.session_state.pop(f"refusal-{thread_id}", None)
    return refusal


def show_refusal(refusal: Refusal) -> None:
    show(notice("error", refusal.reason, "The question was not sent"))


def _about_attachments(user: User, pending: _Pending) -> Question:
    report = running_app().library.wait(user, pending.upload_job)
    if report.skipped:
        raise Unreadable("\n".join(f"{file.name}: {file.reason}" for file in report.skipped))
    names = [file.name for file in report.added] + [file.name for file in report.unchanged]
    scope = "both" if pending.question.scope == "web" else pending.question.scope
    return pending.question.model_copy(update={"documents": names, "scope": scope})


def _refuse(question: Question, error: SourcebookError) -> None:
    st.session_state[f"refusal-{question.thread_id}"] = Refusal(question.text, str(error))
