"""Sending a question, with any attached files."""

from dataclasses import dataclass
from typing import NoReturn

import streamlit as st

from core.app import running_app
from core.errors import SourcebookError
from core.types import DEFAULT_COLLECTION, Question, ResearchQuestion, User
from core.types.limits import Choices
from core.ui.ask.threads import find_thread
from core.ui.shell.navigation import RESEARCH, open_thread
from core.ui.shell.widgets import notice, show

_DRAFT = "research-draft"


@dataclass(frozen=True)
class Refusal:
    """A question that could not be sent, or was taken back. Its text goes back into the box."""

    text: str
    reason: str


def send(
    user: User,
    question: Question,
    files: list[tuple[str, bytes]] | None = None,
    *,
    replace: bool = False,
) -> None:
    """Start the job, and rerun so that the page watches it. Research is planned first."""
    app = running_app()
    try:
        if files:
            collection = question.collection or DEFAULT_COLLECTION
            job = app.library.upload(user, files, collection, replace=replace)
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
    chat, draft = running_app().chat, st.query_params.get("draft") or st.session_state.get(_DRAFT)
    # A plan that was taken back can still be run from the browser's history.
    if not draft or find_thread(user, draft):
        draft = chat.new_thread_id()
        st.query_params.pop("draft", None)
    # Once something is chosen, the address holds the draft, so that a reload finds it.
    if "draft" not in st.query_params and chat.choices(user, draft):
        st.query_params["draft"] = draft
    st.session_state[_DRAFT] = draft
    return draft


def take_back(question: ResearchQuestion) -> NoReturn:
    """Return a planned question to the box. Its draft has the choices that went with it."""
    st.session_state[f"refusal-{question.thread_id}"] = Refusal(question.text, "")
    st.switch_page(RESEARCH, query_params={"draft": question.thread_id or ""})


def ask_in_new_thread(user: User, question: Question) -> None:
    chat = running_app().chat
    thread_id = chat.new_thread_id()
    question = question.model_copy(update={"thread_id": thread_id, "suggest": True})
    try:
        chat.start(user, question)
    except SourcebookError as error:
        refuse(question, error)
        if question.collection:
            scope = question.scope or chat.default_scope(user, question.collection)
            chat.choose(user, thread_id, Choices(scope=scope, collection=question.collection))
    open_thread(thread_id)


def take_refusal(thread_id: str) -> Refusal | None:
    refusal: Refusal | None = st.session_state.pop(f"refusal-{thread_id}", None)
    return refusal


def show_refusal(refusal: Refusal) -> None:
    if refusal.reason:
        show(notice("error", refusal.reason, "The question was not sent"))


def refuse(question: Question, error: SourcebookError) -> None:
    st.session_state[f"refusal-{question.thread_id}"] = Refusal(question.text, str(error))
