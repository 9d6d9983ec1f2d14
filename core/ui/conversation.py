"""A thread's turns, and the answer that is being written. Jobs do the work; this only watches."""

import streamlit as st

from core.app import running_app
from core.errors import NotFound
from core.types import Question, RunningTurn, Thread, Turn, User
from core.ui.answers import (
    render_actions,
    render_answer,
    render_evidence,
    render_question,
    render_suggestions,
)
from core.ui.asking import send
from core.ui.marks import asked_review, render_verdicts, review_relay
from core.ui.markup import tag
from core.ui.prose import render_prose
from core.ui.session import require_user
from core.ui.sources import render_cards, render_searches, render_tiles
from core.ui.widgets import clickable, errors_shown, show, working

# Any faster, and the page takes the processor from a model on the same machine.
_POLL_SECONDS = 0.3


def find_thread(user: User, thread_id: str) -> Thread | None:
    """None until the thread's first question."""
    try:
        return running_app().chat.thread(user, thread_id)
    except NotFound:
        return None


def conversation(user: User, thread: Thread, options: Question) -> None:
    turns, busy = _standing_turns(thread), thread.running is not None
    for position, turn in enumerate(turns, 1):
        with st.container(key=f"turn-{turn.id}"):
            _turn(user, turn, options, busy=busy, later=len(turns) - position)
    if thread.running:
        with st.container(key=f"turn-{thread.running.job_id}"):
            _running_turn(thread.id, thread.running)


def _standing_turns(thread: Thread) -> list[Turn]:
    """The turns that a running job is not about to replace."""
    ids = [turn.id for turn in thread.turns]
    replaced = thread.running.replaces if thread.running else None
    return thread.turns[: ids.index(replaced)] if replaced in ids else thread.turns


def _turn(user: User, turn: Turn, options: Question, *, busy: bool, later: int) -> None:
    answer, is_latest = turn.answer, not later and not busy
    show(
        render_question(turn.question, latest=turn.id if is_latest else None),
        render_searches(answer.searches),
        render_tiles(turn.id, answer.sources, answer.claims),
        render_evidence(turn.id, answer),
    )
    show(render_answer(turn.id, answer))
    click = clickable(
        review_relay(turn.id),
        render_actions(answer, can_redo=not busy),
        render_suggestions("Ask next", answer.suggestions) if is_latest else None,
        key=f"actions-{turn.id}",
    )
    if click is None:
        return
    if click.action == "review":
        running_app().chat.review(user, turn.id, *asked_review(click.value))
        st.rerun()
    redo = {"text": turn.question, "replaces": turn.id, "documents": answer.documents}
    again = options.model_copy(update=redo)
    if click.action == "ask":
        send(user, options.model_copy(update={"text": click.value}))
    elif click.action == "redo" and not later:
        send(user, again)
    else:
        _ask_again(again, later)


@st.dialog("Ask again", width="medium")
def _ask_again(question: Question, later: int) -> None:
    user = require_user()
    with st.form("ask-again", border=False):
        text = st.text_area("Question", question.text)
        if later:
            following = "the question" if later == 1 else f"the {later} questions"
            st.caption(f"The new answer replaces this one and {following} after it.")
        if st.form_submit_button("Send", type="primary"):
            send(user, question.model_copy(update={"text": text}))


@st.fragment(run_every=_POLL_SECONDS)
def _running_turn(thread_id: str, running: RunningTurn) -> None:
    user, chat = require_user(), running_app().chat
    with errors_shown():
        thread = find_thread(user, thread_id)
        if thread is None or thread.running != running:
            st.rerun()
        draft = chat.draft(user, running.job_id)
        # Apart from the text, so that the tiles stay in place and clickable while it grows.
        show(
            render_question(running.question, latest=running.job_id),
            render_searches(draft.searches),
            render_tiles(running.job_id, draft.sources),
        )
        text = draft.text and render_prose(running.job_id, draft.text, draft.sources, draft.claims)
        verdicts = render_verdicts(draft.claims, can_review=False)
        show(
            tag("div", "sb-draft", text, aria_busy="true"),
            render_cards(running.job_id, draft.sources, draft.claims, verdicts),
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            show(working(draft.status or "Starting"))
            if st.button("Stop", icon=":material/stop_circle:", key=f"stop-{running.job_id}"):
                chat.stop(user, running.job_id)
