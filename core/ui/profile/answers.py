"""Curated answers, and the visitors' questions that still need one."""

from collections.abc import Sequence

import streamlit as st

from core.app import running_app
from core.types import User
from core.types.profile import Pair, Unanswered
from core.ui.profile.texts import edit_buttons, remove, row
from core.ui.shell.markup import button, day, dotted, icon_button, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, errors_shown, show
from core.wording import counted

_MOST_SHOWN = 100
_PREVIEW = 300


def pair_list(pairs: Sequence[Pair]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input("Search the answers").casefold()
        if st.button("Add an answer", type="primary"):
            _edit("", "", None)
    found = [pair for pair in pairs if search in f"{pair.question} {pair.answer}".casefold()]
    shown = {str(pair.id): pair for pair in reversed(found[-_MOST_SHOWN:])}
    rows = [
        row(pair.question, pair.answer[:_PREVIEW], edit_buttons(pair.id, pair.question))
        for pair in shown.values()
    ]
    count = f"{len(shown):,} of {counted(len(pairs), 'answer')}. Rewordings find them too."
    click = clickable(
        tag("ul", "sb-list sb-profile-list", rows) if rows else None,
        tag("p", "sb-muted sb-profile-note", count if pairs else "No curated answers yet."),
        key="profile-pairs",
    )
    if click and (pair := shown.get(click.value)):
        if click.action == "edit":
            _edit(pair.question, pair.answer, pair.id)
        else:
            remove(pair.id, pair.question)


def unanswered_list(user: User, questions: Sequence[Unanswered]) -> None:
    if not questions:
        show(tag("p", "sb-muted", "Questions that your profile cannot answer will appear here."))
        return
    shown = {str(each.id): each for each in questions[:_MOST_SHOWN]}
    rows = (
        row(
            each.question,
            dotted(f"Asked {counted(each.times, 'time')}", day(each.asked_at)),
            button("sb-tool sb-outlined", "Answer", data_action="answer", data_value=each.id),
            icon_button("close", "Dismiss", data_action="dismiss", data_value=each.id),
        )
        for each in shown.values()
    )
    click = clickable(
        tag("ul", "sb-list sb-profile-list", rows),
        button("sb-tool sb-profile-note", f"Dismiss these {len(shown)}", data_action="dismiss all")
        if len(shown) > 1
        else None,
        key="profile-unanswered",
    )
    if click is None:
        return
    ids = [
        each.id
        for key, each in shown.items()
        if click.action == "dismiss all" or key == click.value
    ]
    if click.action != "answer":
        running_app().profile.dismiss(user, ids)
        st.rerun()
    if ids:
        _edit(shown[click.value].question, "", None, ids)


@st.dialog("Curated answer")
def _edit(question: str, answer: str, pair_id: int | None, settles: Sequence[int] = ()) -> None:
    user, profile = require_user(), running_app().profile
    with st.form("profile-pair", border=False):
        question = st.text_input("Question", question)
        answer = st.text_area("Your answer", answer, height=160)
        save = st.form_submit_button("Save", type="primary")
    if save:
        with errors_shown():
            profile.edit.save_pair(user, question, answer, pair_id)
            profile.dismiss(user, list(settles))
            st.rerun()
