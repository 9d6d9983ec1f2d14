"""The list of saved checks, and one of them with its runs. Jobs do the work; this only watches."""

from functools import partial
from urllib.parse import quote, urlencode

import streamlit as st
from markupsafe import Markup

from core.app import running_app, with_references
from core.errors import NotFound
from core.types import Draft, Thread, Turn, User
from core.types.checks import CheckSummary
from core.types.exports import CHECK_FORMATS
from core.ui.answer.marks import asked_review, review_relay
from core.ui.answer.sources import missing_originals
from core.ui.answer.turn import copy_button, spending
from core.ui.check.form import check_form
from core.ui.check.report import render_report
from core.ui.deletion import delete_thread
from core.ui.exports import export_menu, format_links
from core.ui.sharing import share_button, share_check
from core.ui.shell.following import follow_job
from core.ui.shell.markup import button, day, dotted, icon, new_tab_link, tag
from core.ui.shell.navigation import CHECK
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, dialog, notice, past_list, show, working
from core.wording import counted


def find_check(user: User, check_id: str) -> Thread | None:
    try:
        return running_app().checking.thread(user, check_id)
    except NotFound:
        return None


def past_checks(user: User) -> None:
    _, clicked = past_list("checks", partial(running_app().checking.listing, user), _row)
    if clicked is not None:
        st.switch_page(CHECK, query_params={"thread": clicked})


def _row(check: CheckSummary) -> Markup:
    found = f"{check.doubts} of {counted(check.claims, 'claim')} in doubt"
    state = "Running" if check.running else found if check.claims else "Not finished"
    return tag(
        "a",
        "",
        tag("span", "", check.title, dir="auto"),
        tag("span", "sb-muted", dotted(state, day(check.updated_at))),
        href=f"/{CHECK.stem}?{urlencode({'thread': check.check_id})}",
        data_action="open",
        data_value=check.check_id,
    )


def saved_check(user: User, thread: Thread) -> None:
    """The latest finished run stays in view while another runs, and when that one fails."""
    finished = [turn for turn in thread.turns if turn.answer.status != "failed"]
    show(tag("h1", "sb-question", thread.title, dir="auto"))
    with st.container(key="check-state"):
        if thread.running:
            follow_job(thread.running.job_id, partial(_progress, user, thread.running.job_id))
        else:
            if error := thread.turns[-1].answer.error if thread.turns else None:
                title = "The last run did not finish" if finished else "Nothing was checked"
                show(notice("error", error, title))
            with st.expander("Edit and check again", expanded=bool(error), icon=":material/edit:"):
                check_form(user, thread.id, thread)
    if finished:
        _run(user, thread, _chosen(finished))


def _progress(user: User, job_id: str, draft: Draft) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(working(draft.status or "Starting"))
        if st.button("Stop", icon=":material/stop_circle:", key=f"stop-{job_id}"):
            running_app().chat.stop(user, job_id)
            st.rerun()


def _chosen(finished: list[Turn]) -> Turn:
    def label(at: int) -> str:
        doubts = sum(claim.verdict != "supported" for claim in finished[at].answer.claims)
        return dotted(f"Run {at + 1}", day(finished[at].created_at), f"{doubts} in doubt")

    if len(finished) == 1:
        return finished[0]
    place = st.selectbox(
        "Run",
        range(len(finished) - 1, -1, -1),
        format_func=label,
        label_visibility="collapsed",
        filter_mode=None,
        width=300,
        key=f"run-{finished[-1].id}",
    )
    return finished[place]


def _run(user: User, thread: Thread, turn: Turn) -> None:
    answer, route = turn.answer, f"/api/checks/{quote(thread.id, safe='')}/export"
    [(_, word)] = format_links(route, ["docx"], turn=turn.id)
    others = format_links(route, (name for name in CHECK_FORMATS if name != "docx"), turn=turn.id)
    hint = "Copy the text with its citations, and the claims that did not pass"
    actions = tag(
        "div",
        "sb-actions",
        new_tab_link("sb-tool", word, icon("comment"), "Word with comments"),
        export_menu(("", others)),
        share_button(),
        copy_button(with_references(answer), "Copy", hint),
        button("sb-tool", icon("delete"), "Delete", data_action="delete"),
        review_relay(turn.id),
        tag("span", "sb-usage", spending(answer.usage)),
    )
    click = clickable(actions, key="check-actions")
    show(render_report(turn.id, answer, missing_originals(answer.sources)))
    if click and click.action == "review":
        running_app().chat.review(user, turn.id, *asked_review(click.value))
        st.rerun()
    elif click and click.action == "share":
        share_check(thread.id)
    elif click:
        _delete(thread)


@dialog("Delete check?")
def _delete(thread: Thread) -> None:
    if delete_thread(require_user(), thread):
        st.switch_page(CHECK)
