"""Curated answers, and visitors' questions with the replies that they got."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import User
from core.types.profile import UNKNOWN, Asked, Pair
from core.ui.profile.texts import edit_buttons, remove, row
from core.ui.shell.markup import button, day, dotted, icon_button, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, confirmed, dialog, errors_shown, show
from core.wording import counted

_MOST_SHOWN = 100
_PREVIEW, _LONGEST_REPLY = 300, 1500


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


def question_list(user: User, questions: Sequence[Asked], key: str, when_empty: str) -> None:
    if not questions:
        show(tag("p", "sb-muted", when_empty))
        return
    shown = {str(each.id): each for each in questions[:_MOST_SHOWN]}
    more = f"The other {len(questions) - len(shown):,} follow once these are dismissed."
    click = clickable(
        tag("ul", "sb-list sb-profile-list", map(_asked, shown.values())),
        button("sb-tool sb-profile-note", f"Dismiss these {len(shown)}", data_action="dismiss all")
        if len(shown) > 1
        else None,
        tag("p", "sb-muted", more) if len(questions) > len(shown) else None,
        key=key,
    )
    if click is None:
        return
    profile, asked = running_app().profile, shown.get(click.value)
    if click.action == "answer" and asked:
        _edit(asked.question, "", None, asked)
        return
    with errors_shown():
        if click.action == "dismiss all":
            profile.dismiss(user, [each.id for each in shown.values()])
        elif asked and click.action == "withdraw":
            profile.edit.mend(user, asked.question, UNKNOWN)
        elif asked:
            profile.dismiss(user, [asked.id])
        st.rerun()


def _asked(asked: Asked) -> Markup:
    def action(name: str, label: str, title: str | None = None) -> Markup:
        return button(
            "sb-tool sb-outlined", label, data_action=name, data_value=asked.id, title=title
        )

    is_answered = asked.answer not in (None, UNKNOWN)
    words = (
        tag("span", "sb-name", asked.question, dir="auto"),
        tag(
            "span",
            "sb-lines sb-profile-reply",
            (asked.answer or UNKNOWN)[:_LONGEST_REPLY],
            dir="auto",
        ),
        tag(
            "span", "sb-muted", dotted(f"Asked {counted(asked.times, 'time')}", day(asked.asked_at))
        ),
    )
    return tag(
        "li",
        "",
        tag("div", "sb-grow", words),
        action("withdraw", "Wrong", "From now on, say that your profile does not say")
        if is_answered
        else None,
        action("answer", "Rewrite" if is_answered else "Answer"),
        icon_button("close", "Dismiss", data_action="dismiss", data_value=asked.id),
    )


@dialog("Curated answer")
def _edit(question: str, answer: str, pair_id: int | None, asked: Asked | None = None) -> None:
    user, profile = require_user(), running_app().profile
    with st.form("profile-pair", border=False):
        question = st.text_input("Question", question)
        answer = st.text_area("Your answer", answer, height=160)
        save = confirmed("Save", st.form_submit_button)
    if save:
        if asked and question == asked.question:
            profile.edit.mend(user, question, answer)
        else:
            profile.edit.save_pair(user, question, answer, pair_id)
            profile.dismiss(user, [asked.id] if asked else [])
        st.rerun()
