"""The Share button, its dialog, and the list of one's links."""

from collections.abc import Callable
from urllib.parse import urljoin

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import Thread, Turn, User
from core.types.sharing import Link
from core.ui.answer.turn import copy_button
from core.ui.shell.markup import button, day, dotted, icon, new_tab_link, tag
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    notice,
    show,
)
from core.wording import counted

_WHAT_IT_SHOWS = (
    "Anyone with the link can read {}, the verdicts and the cited passages, without signing in. "
    "Nothing else of yours is shown."
)


def origin() -> str:
    """The address by which the browser reached this server."""
    return urljoin(st.context.url or "/", "/")


def share_button() -> Markup:
    return button("sb-tool", icon("link"), "Share", data_action="share")


def secret_address(url: str, path: str) -> Markup:
    return tag(
        "div",
        "sb-address",
        tag("code", "sb-secret", url),
        copy_button(url, "Copy", "Copy the address"),
        new_tab_link("sb-tool", path, icon("open_in_new"), "Open"),
    )


@dialog("Share", width="medium")
def share_turn(thread: Thread, turn: Turn) -> None:
    user, sharing, kind = require_user(), running_app().sharing, turn.answer.kind
    links = {
        link.turn_id: link for link in sharing.links(user, origin()) if link.thread_id == thread.id
    }
    # A link to another version of the turn can be brought up to date.
    for version in turn.versions:
        if version.id in links:
            links.setdefault(turn.id, links[version.id])
    # A lone report is shared as itself, and a lone answer as the thread that it may become.
    whole = turn.id not in links and (None in links or kind == "answer")
    if len(thread.turns) > 1:
        choices = ["Whole thread", f"This {kind}"]
        chosen = st.segmented_control(
            "What to share",
            choices,
            default=choices[not whole],
            required=True,
            label_visibility="collapsed",
            key=f"share-{turn.id}",
        )
        whole = chosen == choices[0]
    turn_id = None if whole else turn.id
    words = _WHAT_IT_SHOWS.format("the questions and answers" if whole else f"this {kind}")
    later = " What you ask later stays private until you update the link." * whole
    _controls(
        user,
        links.get(turn_id),
        words + later,
        lambda: sharing.share_thread(user, thread.id, turn_id),
    )


@dialog("Share", width="medium")
def share_check(check_id: str) -> None:
    user, sharing = require_user(), running_app().sharing
    own = (each for each in sharing.links(user, origin()) if each.thread_id == check_id)
    link = next((each for each in own if each.turn_id is None), None)
    words = _WHAT_IT_SHOWS.format("the latest draft").replace("cited passages", "evidence")
    words += " A later run stays private until you update the link."
    _controls(user, link, words, lambda: sharing.share_thread(user, check_id))


@dialog("Share", width="medium")
def share_explainer(job_id: str) -> None:
    user, sharing = require_user(), running_app().sharing
    link = next(
        (each for each in sharing.links(user, origin()) if each.explainer_id == job_id), None
    )
    words = _WHAT_IT_SHOWS.format("each level").replace("cited passages", "sentences cited")
    _controls(user, link, words, lambda: sharing.share_explainer(user, job_id))


def _controls(user: User, link: Link | None, words: str, create: Callable[[], object]) -> None:
    sharing = running_app().sharing
    show(tag("p", "", words), link and secret_address(link.url, link.path))
    outdated = link and (link.later_turns or link.earlier_version)
    if link and link.earlier_version:
        show(notice("info", "The link still shows the version that you shared."))
    elif link and link.later_turns:
        show(notice("info", f"The link leaves out {_later(link)}."))
    if link is None:
        if not confirmed("Create link"):
            return
        create()
    elif outdated and confirmed("Update link"):
        sharing.update(user, link.id)
    elif st.button("Revoke link"):
        sharing.revoke(user, link.id)
    else:
        return
    st.rerun(scope="fragment")


def _later(link: Link) -> str:
    return counted(link.later_turns, "later run" if link.kind == "check" else "later answer")


def link_manager(user: User) -> None:
    links = running_app().sharing.links(user, origin())
    listing = tag("p", "sb-muted", "No links yet. Press Share on an answer, report or explainer.")
    if links:
        listing = tag("ul", "sb-list sb-links", map(_row, links), aria_label="Shared links")
    click = clickable(listing, key="links")
    if chosen := next((link for link in links if click and link.id == click.value), None):
        _revoke(chosen)


def _row(link: Link) -> Markup:
    private = f"without {_later(link)}" if link.later_turns else None
    private = "an earlier version" if link.earlier_version else private
    facts = dotted(link.kind.capitalize(), f"shared {day(link.created_at)}", private)
    return tag(
        "li",
        "",
        tag(
            "div",
            "sb-grow sb-job",
            new_tab_link("sb-name", link.path, link.title, dir="auto"),
            tag("span", "sb-muted", facts),
        ),
        copy_button(link.url, "Copy", "Copy the link"),
        button("sb-tool sb-outlined", "Revoke", data_action="revoke", data_value=link.id),
    )


@dialog("Revoke link?")
def _revoke(link: Link) -> None:
    show(tag("p", "", "The link to ", tag("q", "", link.title), " will stop working for good."))
    if confirmed("Revoke"):
        running_app().sharing.revoke(require_user(), link.id)
        st.rerun()
