"""Sending a question, with any attached files."""

from dataclasses import dataclass

import streamlit as st

from core.app import running_app
from core.errors import SourcebookError
from core.types import DEFAULT_COLLECTION, Question, User
from core.ui.navigation import open_thread
from core.ui.widgets import notice, show


@dataclass(frozen=True)
class Refusal:
    """A question that could not be sent. Its text goes back into the box."""

    text: str
    reason: str


def send(user: User, question: Question, files: list[tuple[str, bytes]] | None = None) -> None:
    """Start the job, and rerun so that the page watches it."""
    app = running_app()
    try:
        if files:
            job = app.library.upload(user, files, question.collection or DEFAULT_COLLECTION)
            scope = "both" if question.scope == "web" else question.scope
            question = question.model_copy(update={"attachments": job, "scope": scope})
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


def take_refusal(thread_id: str) -> Refusal | None:
    refusal: Refusal | None = st.session_state.pop(f"refusal-{thread_id}", None)
    return refusal


def show_refusal(refusal: Refusal) -> None:
    show(notice("error", refusal.reason, "The question was not sent"))


def _refuse(question: Question, error: SourcebookError) -> None:
    st.session_state[f"refusal-{question.thread_id}"] = Refusal(question.text, str(error))
