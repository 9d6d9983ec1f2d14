"""One digest: its controls, its feed, and what each run found."""

from datetime import datetime
from itertools import groupby

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.errors import NotFound
from core.types import User
from core.types.digests import Digest, DigestHistory, DigestRun
from core.ui.answer.sources import missing_originals, render_tiles
from core.ui.answer.turn import render_answer, render_evidence, render_question, usage_line
from core.ui.digests.listing import open_digest, reschedule, timetable
from core.ui.sharing import origin, secret_address
from core.ui.shell.markup import button, dotted, icon, join, tag
from core.ui.shell.navigation import DIGESTS
from core.ui.shell.session import require_user
from core.ui.shell.widgets import (
    clickable,
    confirmed,
    dialog,
    errors_shown,
    notice,
    show,
    working,
)
from core.wording import counted

_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.5, 10
_PAGE_SIZE = 10
_NOTHING_YET = (
    "Nothing has matched this question so far. A question that names its subject finds more than "
    "“What is new?” does."
)


def show_digest(user: User, digest_id: str) -> None:
    try:
        digest = running_app().digests.history(user, digest_id, origin())
    except NotFound:
        show(notice("warning", "There is no such digest. It may have been deleted."))
        st.page_link(DIGESTS, label="All digests", icon=":material/arrow_back:")
        return
    if click := clickable(_head(digest), key="digest-head"):
        with errors_shown():
            _act(user, digest, click.action)
    every = _POLL_SECONDS if digest.running else _IDLE_POLL_SECONDS
    st.fragment(_watch, run_every=every)(digest.id, (digest.running, digest.last_run_at))
    if not digest.runs and not digest.running:
        show(notice("info", "It has not run yet. Its first run shows all that it finds."))
    elif digest.runs and all(run.outcome == "nothing_new" for run in digest.runs):
        show(notice("info", _NOTHING_YET))
    listed = f"runs-listed-{digest.id}"
    limit, stretches = st.session_state.get(listed, _PAGE_SIZE), _stretches(digest.runs)
    for runs in stretches[:limit]:
        show(_run(digest, runs[0], len(runs) - 1))
    if len(stretches) > limit and st.button("Show earlier runs"):
        st.session_state[listed] = limit + _PAGE_SIZE
        st.rerun()


def _head(digest: Digest) -> Markup:
    def tool(symbol: str, label: str, **more: object) -> Markup:
        return button("sb-tool", icon(symbol), label, data_action=label, **more)

    documents = f"the collection “{digest.collection}”"
    places = {"documents": documents, "web": "the web", "both": f"{documents} and the web"}
    return join(
        tag("div", "sb-actions", tool("arrow_back", "All digests")),
        render_question(digest.question),
        tag("p", "sb-muted", dotted(f"Searches {places[digest.scope]}", timetable(digest))),
        tag(
            "div",
            "sb-actions",
            tool("refresh", "Run now", disabled=digest.running),
            tool("play_arrow", "Resume") if digest.paused else tool("pause", "Pause"),
            tool("schedule", "Schedule"),
            tool("rss_feed", "Feed"),
            tool("delete", "Delete"),
        ),
    )


def _act(user: User, digest: Digest, action: str) -> None:
    digests = running_app().digests
    match action:
        case "All digests":
            open_digest(None)
        case "Run now":
            digests.start(user, digest.id)
            st.rerun()
        case "Pause" | "Resume":
            digests.change(user, digest.id, paused=action == "Pause")
            st.rerun()
        case "Schedule":
            reschedule(digest)
        case "Feed":
            _feed(digest.id)
        case "Delete":
            _delete(digest)


def _watch(digest_id: str, seen: tuple[bool, datetime | None]) -> None:
    with errors_shown():
        digest = running_app().digests.digest(require_user(), digest_id)
        if (digest.running, digest.last_run_at) != seen:
            st.rerun()
        if digest.running:
            show(working("Looking for what is new"))


def _stretches(runs: list[DigestRun]) -> list[list[DigestRun]]:
    """Runs in a row that have the same to say are shown as one."""
    alike = groupby(runs, lambda run: run.id if run.answer.sources else run.answer.error)
    return [list(stretch) for _, stretch in alike]


def _run(digest: DigestHistory, run: DigestRun, more: int) -> Markup:
    answer = run.answer
    when = dotted(
        digest.local_time(run.created_at),
        f"and {counted(more, 'run')} before it" if more else usage_line(answer),
    )
    body = join(
        render_tiles(run.id, answer.sources, answer.claims),
        render_evidence(
            run.id, answer, can_review=False, missing=missing_originals(answer.sources)
        ),
        render_answer(run.id, answer) if answer.sources or answer.notices else None,
    )
    if run.outcome == "failed":
        body = notice("error", f"{answer.error}\nThe next run takes up what this one missed.")
    return tag(
        "section",
        "sb-run",
        tag("header", "", tag("h3", "", run.summary), tag("span", "sb-muted", when)),
        body,
        data_outcome=run.outcome,
    )


@dialog("Feed", width="medium")
def _feed(digest_id: str) -> None:
    user, digests = require_user(), running_app().digests
    digest = digests.digest(user, digest_id, origin())
    words = "Give this address to a feed reader. Anyone who has it can read this digest's news."
    show(tag("p", "", words), secret_address(digest.feed_url, digest.feed_path))
    if st.button("Replace the address", help="The old one stops working."):
        digests.replace_feed(user, digest_id)
        st.rerun(scope="fragment")


@dialog("Delete digest?")
def _delete(digest: Digest) -> None:
    effect = " will be deleted for good, with its runs and its feed."
    show(tag("p", "", tag("q", "", digest.question), effect))
    if confirmed("Delete"):
        running_app().digests.delete(require_user(), digest.id)
        open_digest(None)
