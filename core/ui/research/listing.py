"""Past reports."""

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import ThreadSummary, User
from core.ui.ask.threads import go_to, thread_link
from core.ui.shell.markup import button, day, tag
from core.ui.shell.widgets import clickable

_PAGE_SIZE = 8


def past_reports(user: User) -> None:
    limit = st.session_state.get("reports-listed", _PAGE_SIZE)
    threads = running_app().chat.threads(user, limit=limit + 1, kind="research")
    if not threads:
        return
    click = clickable(
        tag("h2", "sb-label", "Past reports"),
        tag("nav", "sb-past", map(_row, threads[:limit]), aria_label="Past reports"),
        button("sb-tool", "Show more", data_action="more") if len(threads) > limit else None,
        key="past-reports",
    )
    if click and click.action == "more":
        st.session_state["reports-listed"] = limit + 3 * _PAGE_SIZE
        st.rerun()
    if click and (chosen := next((each for each in threads if each.id == click.value), None)):
        go_to(chosen)


def _row(thread: ThreadSummary) -> Markup:
    when = tag("span", "sb-muted", day(thread.updated_at))
    return thread_link(thread, tag("span", "", thread.title, dir="auto"), when)
