"""Asking before a deletion, with what will stay; and the list of what has stayed."""

from collections.abc import Callable

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.app.deletion import ALWAYS_STAYS, STAYS_OF_A_USER
from core.types import ThreadSummary, User
from core.types.deletion import Erased, Leftover
from core.ui.shell.markup import Child, button, dotted, icon, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    notice,
    section,
    show,
)
from core.wording import counted

_MOST_LISTED = 50
_MOST_PLACES = 4
_NOTICES = "erasing-notices"
_PASSAGES_STAY = (
    "Answers, digests and explainers keep the passages they cited, your teammates' too, until "
    "these are purged."
)
_WHAT_A_PURGE_DOES = (
    "A purge cuts the passages, and each sentence that rests on them, out of answers and digests. "
    "Explainers and test cases made from them are deleted."
)


def remove_documents(user: User, names: list[str], collection: str) -> bool:
    what = tag("q", "", names[0]) if len(names) == 1 else counted(len(names), "document")
    return _ask(
        [what, " will be removed for good."],
        "Remove",
        lambda purge: running_app().erasing.documents(user, names, collection, purge),
    )


def delete_collection(user: User, name: str) -> bool:
    app = running_app()
    documents = counted(app.library.count(user, name), "document")
    return _ask(
        [tag("q", "", name), f" and its {documents} will be deleted for good."],
        "Delete",
        lambda purge: app.erasing.collection(user, name, purge),
    )


def delete_user(owner: User, name: str) -> bool:
    effect = (
        " will be deleted for good, with their threads, documents and all else that they made. "
        "Their links and API tokens stop working, and the team loses the collections they shared."
    )
    return _ask(
        [tag("q", "", name), effect],
        "Delete",
        lambda purge: running_app().erasing.user(owner, name, purge),
        "Teammates' answers keep the passages they cited from this user's shared collections.",
        always=STAYS_OF_A_USER,
    )


def delete_thread(user: User, thread: ThreadSummary) -> bool:
    is_check = thread.kind == "check"
    held = "drafts, files and results" if is_check else "answers"
    return _ask(
        [tag("q", "", thread.title), f" and its {held} will be deleted for good."],
        "Delete",
        lambda purge: running_app().erasing.thread(user, thread.id, purge),
        "Explainers and test cases made from it stay"
        + ("." if is_check else ", as do files attached to it."),
        ("Also delete its explainers and test cases", None),
    )


def _ask(
    what: list[Child],
    verb: str,
    erase: Callable[[bool], Erased],
    stays: str = _PASSAGES_STAY,
    offer: tuple[str, str | None] = ("Purge the cited passages too", _WHAT_A_PURGE_DOES),
    always: str = ALWAYS_STAYS,
) -> bool:
    """A dialog's body. True once it is done."""
    show(tag("p", "", *what), tag("p", "sb-muted", f"{stays} {always}"))
    purge = st.checkbox(offer[0], help=offer[1])
    if done := confirmed(verb):
        st.session_state[_NOTICES] = erase(purge).notices[:-1]
    return done


def leftovers(user: User) -> None:
    for text in st.session_state.pop(_NOTICES, []):
        show(notice("warning", text))
    found = running_app().erasing.leftovers(user)
    if not (removed := [each for each in found if not each.replaced]):
        return
    listed = (removed + [each for each in found if each.replaced])[:_MOST_LISTED]
    click = clickable(
        section("Left after deleting", "These are deleted, but words of them remain elsewhere."),
        tag(
            "div",
            "sb-list-head",
            tag("h2", "sb-label", counted(len(found), "leftover")),
            button("sb-tool", icon("delete_sweep"), "Purge all", data_action="all"),
        ),
        tag("ul", "sb-list", map(_row, listed)),
        key="leftovers",
    )
    if click:
        _purge(click.action, click.value)


def _row(leftover: Leftover) -> Markup:
    places, more = leftover.whereabouts[:_MOST_PLACES], len(leftover.whereabouts) - _MOST_PLACES
    where = dotted(*places, f"{more:,} more" if more > 0 else None)
    name = "A deleted thread" if leftover.kind == "thread" else leftover.label
    return tag(
        "li",
        "",
        tag("div", "sb-grow", tag("span", "", name), tag("span", "sb-muted", f"In {where}")),
        button(
            "sb-tool",
            "Purge",
            data_action=leftover.kind,
            data_value=leftover.name,
            aria_label=f"Purge {leftover.label}",
        ),
    )


@dialog("Purge for good?")
def _purge(kind: str, name: str) -> None:
    user = require_user()
    show(tag("p", "", _WHAT_A_PURGE_DOES), tag("p", "sb-muted", ALWAYS_STAYS))
    if confirmed("Purge"):
        documents, threads = ([name] * (kind == each) for each in ("document", "thread"))
        erased = running_app().erasing.purge(user, documents, threads, kind == "all")
        st.session_state[_NOTICES] = erased.notices[:-1]
        st.rerun()
