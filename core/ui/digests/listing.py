"""The list of digests, and the forms that make one and set its times."""

from datetime import time
from typing import NoReturn
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.types import DEFAULT_COLLECTION, Scope, User
from core.types.digests import DAYS, Digest, DigestRequest
from core.ui.shell.markup import dotted, icon, tag
from core.ui.shell.navigation import DIGESTS
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    empty_state,
    show,
)

_SCOPES: tuple[Scope, ...] = ("documents", "web", "both")
_REPEATS = ("Hourly", "Daily", "Weekdays", "Weekly", "Cron")
_STATES = {
    "news": ("New", "fiber_new", "success"),
    "nothing_new": ("Nothing new", "check", "info"),
    "failed": ("Failed", "error", "error"),
    None: ("Not run yet", "schedule", "info"),
}


def open_digest(digest_id: str | None) -> NoReturn:
    """With no id, the list."""
    st.switch_page(DIGESTS, query_params={"digest": digest_id} if digest_id else {})


def digest_list(user: User) -> None:
    digests = running_app().digests.listing(user)
    if st.button("New digest", type="primary", icon=":material/add:"):
        _create()
    if not digests:
        lead = "Save a question. Each run shows only the sources and claims that are new."
        show(empty_state("newspaper", "No digests yet", lead))
    elif click := clickable(
        tag("ul", "sb-list", map(_row, digests), aria_label="Digests"), key="digests"
    ):
        open_digest(click.value)


def timetable(digest: Digest) -> str:
    following = digest.next_run_at and f"next {digest.local_time(digest.next_run_at)}"
    return dotted(f"{digest.schedule_words} ({digest.time_zone})", following or "paused")


def _row(digest: Digest) -> Markup:
    address = f"/digests?{urlencode({'digest': digest.id})}"
    link = tag(
        "a",
        "sb-name",
        digest.question,
        href=address,
        dir="auto",
        data_action="open",
        data_value=digest.id,
    )
    running = ("Running", "autorenew", "info")
    words, symbol, tone = running if digest.running else _STATES[digest.last_outcome]
    return tag(
        "li",
        "",
        tag("div", "sb-grow sb-job sb-digest", link, tag("span", "sb-muted", timetable(digest))),
        tag("span", f"sb-state sb-{tone}", icon(symbol), words),
    )


@dialog("New digest", width="medium")
def _create() -> None:
    user, app = require_user(), running_app()
    example = "Name the subject, as in: What has changed about ferry fares?"
    question = st.text_area("Question", placeholder=example, height=68)
    scope: Scope = "documents"
    offered = app.library.collections(user, team=True)
    names = [info.name for info in offered]
    # As on Ask: a collection that has something to find.
    first = next((info.name for info in offered if info.documents), DEFAULT_COLLECTION)
    with st.container(horizontal=True):
        if app.settings().search_provider != "off":
            usual = _SCOPES.index(app.chat.default_scope(user, first))
            scope = st.selectbox("Search", _SCOPES, usual, format_func=str.capitalize)
        collection = st.selectbox("Collection", names, names.index(first), disabled=scope == "web")
    schedule, zone = _times("0 8 * * *", st.context.timezone)
    st.caption("It runs once now. Later runs show only what is new since the one before.")
    if confirmed("Create"):
        request = DigestRequest(
            question=question, schedule=schedule, time_zone=zone, scope=scope, collection=collection
        )
        digest = app.digests.create(user, request)
        app.digests.start(user, digest.id)
        open_digest(digest.id)


@dialog("Change the schedule", width="medium")
def reschedule(digest: Digest) -> None:
    show(tag("p", "sb-muted", f"Now: {timetable(digest)}"))
    schedule, zone = _times(digest.schedule, digest.time_zone)
    if confirmed("Save"):
        running_app().digests.change(require_user(), digest.id, schedule=schedule, time_zone=zone)
        st.rerun()


def _times(cron: str, usual_zone: str | None) -> tuple[str, str]:
    """A schedule in words, and its time zone. Left as they open, they give `cron` again."""
    digests = running_app().digests
    zones = digests.time_zones()
    every, day, at = digests.named_schedule(cron) or ("cron", DAYS[0], time(8))
    with st.container(horizontal=True):
        repeat = st.selectbox("Repeat", _REPEATS, _REPEATS.index(every.capitalize()))
        words = [repeat]
        if repeat == "Weekly":
            words.append(st.selectbox("Day", DAYS, DAYS.index(day)))
        if repeat == "Cron":
            words = [st.text_input("Minute, hour, day, month, weekday", cron)]
        elif repeat != "Hourly":
            words.append(f"{st.time_input('At', at):%H:%M}")
    zone = st.selectbox(
        "Time zone", zones, zones.index(usual_zone if usual_zone in zones else "UTC")
    )
    return " ".join(words), zone
