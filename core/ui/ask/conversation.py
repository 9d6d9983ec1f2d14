"""A thread's turns, and the answer that is being written. Jobs do the work; this only watches."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.types import Draft, Question, ResearchQuestion, RunningTurn, Thread, Turn, User
from core.ui.answer.marks import asked_review, render_verdicts, review_relay
from core.ui.answer.prose import render_prose
from core.ui.answer.sources import render_cards, render_searches, render_tiles
from core.ui.answer.turn import (
    render_actions,
    render_answer,
    render_evidence,
    render_question,
    render_suggestions,
)
from core.ui.ask.asking import send
from core.ui.ask.threads import go_to
from core.ui.ask.trail import render_cost, render_trail
from core.ui.exports import turn_exports
from core.ui.sharing import share_turn
from core.ui.shell.following import follow_job
from core.ui.shell.markup import icon, tag
from core.ui.shell.navigation import EXPLAIN
from core.ui.shell.session import require_user
from core.ui.shell.widgets import clickable, errors_shown, notice, show, working


def conversation(user: User, thread: Thread, options: Question) -> None:
    if thread.kind == "check":
        go_to(thread)
    turns = _standing_turns(thread)
    # Only a collection's owner can give it test cases.
    own = running_app().library.collections(user)
    can_test = any(thread.collection in (info.name, f"{user.name}/{info.name}") for info in own)
    for position, turn in enumerate(turns, 1):
        with st.container(key=f"turn-{turn.id}"):
            _turn(user, thread, turn, options, later=len(turns) - position, can_test=can_test)
    if thread.running:
        with st.container(key=f"turn-{thread.running.job_id}"):
            follow_job(thread.running.job_id, partial(_running_turn, user, thread.running))


def _standing_turns(thread: Thread) -> list[Turn]:
    """The turns that a running job is not about to replace."""
    ids = [turn.id for turn in thread.turns]
    replaced = thread.running.replaces if thread.running else None
    return thread.turns[: ids.index(replaced)] if replaced in ids else thread.turns


def _turn(
    user: User, thread: Thread, turn: Turn, options: Question, *, later: int, can_test: bool
) -> None:
    answer, busy = turn.answer, thread.running is not None
    is_latest, is_report = not later and not busy, answer.kind == "report"
    show(
        render_question(turn.question, latest=turn.id if is_latest else None),
        _limited(answer.limited_to()),
        render_trail(answer.plan, answer.steps) if is_report else render_searches(answer.searches),
        render_tiles(turn.id, answer.sources, answer.claims),
        render_evidence(turn.id, answer),
    )
    show(render_answer(turn.id, answer))
    click = clickable(
        review_relay(turn.id),
        render_actions(answer, turn_exports(thread, turn), can_redo=not busy, can_test=can_test),
        render_cost(answer) if is_report else None,
        render_suggestions("Ask next", answer.suggestions) if is_latest else None,
        key=f"actions-{turn.id}",
    )
    if click is None:
        return
    match click.action:
        case "review":
            running_app().chat.review(user, turn.id, *asked_review(click.value))
            st.rerun()
        case "ask":
            send(user, options.model_copy(update={"text": click.value}))
        case "explain":
            st.switch_page(EXPLAIN, query_params={"thread": thread.id})
        case "grid":
            send(user, _as_grid(turn, options))
        case "share":
            share_turn(thread, turn)
        case "case":
            _save_case(user, thread, turn)
        case "redo" if is_report or not later:
            send(user, _again(turn, options, same_plan=True))
        case "redo" | "edit":
            _ask_again(_again(turn, options, same_plan=False), later)


def _limited(sentence: str) -> Markup | None:
    if not sentence:
        return None
    return tag("p", "sb-limits", icon("filter_list"), tag("span", "", sentence))


def _again(turn: Turn, options: Question, *, same_plan: bool) -> Question:
    answer = turn.answer
    question = options.model_copy(update={"text": turn.question, "replaces": turn.id})
    if answer.kind != "report":
        return question
    again = ResearchQuestion(**dict(question) | {"suggest": False})
    if same_plan and answer.table is not None:
        again.table, again.columns, again.reuse = True, answer.columns or None, False
    elif same_plan and answer.plan and answer.plan != [" ".join(turn.question.split())]:
        again.plan, again.table = answer.plan, False
    return again


def _as_grid(turn: Turn, options: Question) -> ResearchQuestion:
    """In a thread of its own, over the same documents."""
    return ResearchQuestion(
        text=turn.question,
        table=True,
        scope="documents",
        collection=options.collection,
        model=options.model,
        documents=turn.answer.documents,
        filter=turn.answer.filter,
        thread_id=running_app().chat.new_thread_id(),
    )


def _save_case(user: User, thread: Thread, turn: Turn) -> None:
    with errors_shown():
        Evaluation(running_app()).case_from_turn(user, thread.id, turn.id)
        text = "Saved as a test case. Check its expected facts on the Evaluation page."
        show(notice("success", text))


@st.dialog("Ask again", width="medium")
def _ask_again(question: Question, later: int) -> None:
    user = require_user()
    with st.form("ask-again", border=False):
        text = st.text_area("Question", question.text)
        if limited := question.within(question.scope).sentence():
            show(_limited(limited))
        if later:
            following = "the question" if later == 1 else f"the {later} questions"
            st.caption(f"The new answer replaces this one and {following} after it.")
        if st.form_submit_button("Send", type="primary"):
            send(user, question.model_copy(update={"text": text}))


def _running_turn(user: User, running: RunningTurn, draft: Draft) -> None:
    job_id, is_report = running.job_id, running.kind == "research"
    question = render_question(running.question, latest=job_id)
    if running.replaces:
        question += tag("p", "sb-muted", "The earlier version stays unless this one is finished.")
    tiles = render_tiles(job_id, draft.sources)
    # Apart from the text, so that the tiles stay in place and clickable while it grows.
    if is_report:
        # A report grows past the window, so the way to cancel it stays above.
        show(question)
        _status(user, job_id, draft.status, "Cancel")
        show(render_trail(draft.plan, draft.steps, live=not draft.text), tiles)
    else:
        show(question, render_searches(draft.searches), tiles)
    text = draft.text and render_prose(job_id, draft.text, draft.sources, draft.claims)
    verdicts = render_verdicts(draft.claims, draft.sources, can_review=False)
    show(tag("div", "sb-draft" + " sb-paper" * is_report, text, aria_busy="true"))
    # Apart too, or all that the model reads would be sent again with each new word.
    show(render_cards(job_id, draft.sources, draft.claims, verdicts))
    if not is_report:
        _status(user, job_id, draft.status, "Stop")


def _status(user: User, job_id: str, status: str, stop: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(working(status or "Starting"))
        if st.button(stop, icon=":material/stop_circle:", key=f"stop-{job_id}"):
            running_app().chat.stop(user, job_id)
