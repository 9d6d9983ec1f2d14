"""The sidebar's list of threads, with search, rename and delete."""

from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.errors import NotFound
from core.types import Thread, ThreadSummary, User
from core.ui.deletion import delete_thread
from core.ui.shell.markup import Child, button, icon, icon_button, tag
from core.ui.shell.navigation import ASK, CHECK, RESEARCH
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, confirmed, dialog

_PAGE_SIZE = 30
_ICONS = {"research": icon("travel_explore"), "check": icon("fact_check")}


def find_thread(user: User, thread_id: str) -> Thread | None:
    """None until the thread's first question."""
    try:
        return running_app().chat.thread(user, thread_id)
    except NotFound:
        return None


@st.fragment
def thread_list() -> None:
    user = require_user()
    search = st.text_input(
        "Search threads",
        key="thread-search",
        type="search",
        placeholder="Search threads",
        label_visibility="collapsed",
        live=True,
    )
    limit = st.session_state.get("threads-listed", _PAGE_SIZE)
    threads = running_app().chat.threads(user, search or "", limit + 1)
    nothing = "No thread matches." if search else "Your threads will appear here."
    click = clickable(
        tag("nav", "sb-threads", map(_row, threads[:limit]), aria_label="Threads"),
        None if threads else tag("p", "sb-muted", nothing),
        button("sb-tool", "Show more", data_action="more") if len(threads) > limit else None,
        key="threads",
    )
    if click is None:
        return
    chosen = next((thread for thread in threads if thread.id == click.value), None)
    if click.action == "more":
        st.session_state["threads-listed"] = limit + _PAGE_SIZE
        st.rerun()
    elif chosen and click.action == "open":
        go_to(chosen)
    elif chosen:
        (_rename if click.action == "rename" else _delete)(chosen)


def _page_of(thread: ThreadSummary) -> Path:
    return {"research": RESEARCH, "check": CHECK}.get(thread.kind, ASK)


def go_to(thread: ThreadSummary) -> NoReturn:
    st.switch_page(_page_of(thread), query_params={"thread": thread.id})


def thread_link(thread: ThreadSummary, *children: Child) -> Markup:
    """For `clickable`, whose "open" action is then passed on to `go_to`."""
    return tag(
        "a",
        "",
        *children,
        href=f"/{_page_of(thread).stem}?{urlencode({'thread': thread.id})}",
        title=thread.title,
        aria_current="page" if thread.id == st.query_params.get("thread") else None,
        data_action="open",
        data_value=thread.id,
    )


def _row(thread: ThreadSummary) -> Markup:
    return tag(
        "div",
        "sb-thread",
        thread_link(thread, _ICONS.get(thread.kind), thread.title),
        icon_button("edit", f"Rename {thread.title}", data_action="rename", data_value=thread.id),
        icon_button("delete", f"Delete {thread.title}", data_action="delete", data_value=thread.id),
    )


@dialog("Rename thread")
def _rename(thread: ThreadSummary) -> None:
    user = require_user()
    with st.form("rename-thread", border=False):
        title = st.text_input("Title", thread.title)
        if confirmed("Rename", st.form_submit_button):
            running_app().chat.rename(user, thread.id, title or "")
            st.rerun()


@dialog("Delete thread?")
def _delete(thread: ThreadSummary) -> None:
    if delete_thread(require_user(), thread):
        if st.query_params.get("thread") == thread.id:
            del st.query_params["thread"]
        st.rerun()
