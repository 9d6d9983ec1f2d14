"""Sending a question, with any attached files."""

from dataclasses import dataclass

import streamlit as st

from core.app import running_app
from core.errors import SourcebookError
from core.types import DEFAULT_COLLECTION, Question, ResearchQuestion, User
from core.ui.navigation import RESEARCH, open_thread
from core.ui.threads import find_thread
from core.ui.widgets import notice, show

_DRAFT = "research-draft"


@dataclass(frozen=True)
class Refusal:
    """A question that could not be sent, or was taken back. Its text goes back into the box."""

    text: str
    reason: str


def send(user: User, question: Question, files: list[tuple[str, bytes]] | None = None) -> None:
    """Start the job, and rerun so that the page watches it. Research is planned first."""
    app = running_app()
    try:
        if files:
            job = app.library.upload(user, files, question.collection or DEFAULT_COLLECTION)
            scope = "both" if question.scope == "web" else question.scope
            question = question.model_copy(update={"attachments": job, "scope": scope})
        if isinstance(question, ResearchQuestion):
            plan_id = app.research.start_plan(user, question)
            st.session_state.pop(_DRAFT, None)
            st.switch_page(RESEARCH, query_params={"plan": plan_id})
        app.chat.start(user, question)
    except SourcebookError as error:
        refuse(question, error)
    st.rerun()


def research_draft_id(user: User) -> str:
    """The thread that the next research question would begin."""
    # A plan that was taken back can still be run from the browser's history.
    if _DRAFT not in st.session_state or find_thread(user, st.session_state[_DRAFT]):
        st.session_state[_DRAFT] = running_app().chat.new_thread_id()
    return str(st.session_state[_DRAFT])


def take_back(question: ResearchQuestion) -> None:
    """Return a planned question to the box, with the choices that went with it."""
    st.session_state[_DRAFT] = question.thread_id
    st.session_state[f"refusal-{question.thread_id}"] = Refusal(question.text, "")


def ask_in_new_thread(user: User, question: Question) -> None:
    chat = running_app().chat
    thread_id = chat.new_thread_id()
    question = question.model_copy(update={"thread_id": thread_id, "suggest": True})
    try:
        chat.start(user, question)
    except SourcebookError as error:
        refuse(question, error)
    open_thread(thread_id)


def take_refusal(thread_id: str) -> Refusal | None:
    refusal: Refusal | None = st.session_state.pop(f"refusal-{thread_id}", None)
    return refusal


def show_refusal(refusal: Refusal) -> None:
    if refusal.reason:
        show(notice("error", refusal.reason, "The question was not sent"))


def refuse(question: Question, error: SourcebookError) -> None:
    st.session_state[f"refusal-{question.thread_id}"] = Refusal(question.text, str(error))
