"""A thread's turns, and the answer that is being written. Jobs do the work; this only watches."""

from collections.abc import Iterable
from functools import partial
from itertools import takewhile
from typing import NoReturn

import streamlit as st
from markupsafe import Markup

from core.app import running_app
from core.evals.evaluation import Evaluation
from core.types import Draft, Question, ResearchQuestion, RunningTurn, Thread, Turn, User
from core.types.answers import Version
from core.ui.answer.marks import asked_review, render_verdicts, review_relay
from core.ui.answer.prose import render_prose
from core.ui.answer.sources import missing_originals, render_cards, render_searches, render_tiles
from core.ui.answer.turn import (
    render_actions,
    render_answer,
    render_cost,
    render_evidence,
    render_question,
    render_suggestions,
    render_trail,
)
from core.ui.ask.asking import send
from core.ui.ask.threads import go_to
from core.ui.exports import turn_exports
from core.ui.sharing import share_turn
from core.ui.shell.following import follow_job
from core.ui.shell.markup import Child, button, day, icon, icon_button, tag
from core.ui.shell.navigation import EXPLAIN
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


def conversation(user: User, thread: Thread, options: Question) -> None:
    if thread.kind == "check":
        go_to(thread)
    earlier = _version_on_show(user, thread)
    turns = _turns_before(thread, earlier)
    # Only a collection's owner can give it test cases.
    own = running_app().library.collections(user)
    can_test = any(thread.collection in (info.name, f"{user.name}/{info.name}") for info in own)
    is_idle = not (thread.running or earlier)
    for turn in turns:
        with st.container(key=f"turn-{turn.id}"):
            _turn(user, thread, turn, options, is_idle=is_idle, can_test=can_test)
    if running := thread.running:
        with st.container(key=f"turn-{running.job_id}"):
            follow_job(running.job_id, partial(_running_turn, user, running))
    for turn in earlier:
        with st.container(key=f"turn-{turn.id}"):
            if turn is earlier[0]:
                _version_bar(user, thread, thread.turns[len(turns)], earlier)
            _exchange(turn, in_focus=turn is earlier[0], can_review=False)


def _version_on_show(user: User, thread: Thread) -> list[Turn]:
    """The version that the address names, with its later turns. A new question puts it away."""
    wanted = st.query_params.get("version")
    if not thread.running and any(v.id == wanted for turn in thread.turns for v in turn.versions):
        return running_app().chat.version(user, thread.id, wanted or "")
    if wanted:
        del st.query_params["version"]
    return []


def _turns_before(thread: Thread, earlier: list[Turn]) -> list[Turn]:
    """Those ahead of the turn that is being redone, or of which another version is on show."""
    hidden = earlier[0].id if earlier else thread.running and thread.running.replaces
    return list(takewhile(lambda t: hidden not in (t.id, *_ids(t.versions)), thread.turns))


def _ids(versions: Iterable[Turn | Version]) -> list[str]:
    return [each.id for each in versions]


def _broken_redo(thread: Thread, turn: Turn) -> Version | None:
    """A redo that did not replace the turn, until anything newer is answered."""
    newer = (v for v in turn.versions[-1:] if v.created_at > thread.turns[-1].created_at)
    return next((version for version in newer if version.unfinished), None)


def _exchange(turn: Turn, *above: Child, in_focus: bool, can_review: bool = True) -> None:
    answer, is_report = turn.answer, turn.answer.kind == "report"
    missing = missing_originals(answer.sources)
    show(
        render_question(turn.question, latest=turn.id if in_focus else None),
        above,
        _limited(answer.limited_to()),
        render_trail(answer.plan, answer.steps) if is_report else render_searches(answer.searches),
        render_tiles(turn.id, answer.sources, answer.claims),
        render_evidence(turn.id, answer, can_review=can_review, missing=missing),
    )
    show(render_answer(turn.id, answer))


def _pager(turn: Turn, shown: str) -> Markup | None:
    """Steps through the versions that have something to read."""
    readable: list[Turn | Version] = [v for v in turn.versions if v.status != "failed"]
    ids = _ids(sorted([turn, *readable], key=lambda each: each.created_at))
    if not readable or shown not in ids:
        return None
    at = ids.index(shown)

    def step(symbol: str, label: str, to: list[str]) -> Markup:
        return icon_button(
            symbol, label, data_action="version", data_value="".join(to), disabled=not to
        )

    return tag(
        "span",
        "sb-pager",
        step("chevron_left", "Previous version", ids[:at][-1:]),
        f"Version {at + 1} of {len(ids)}",
        step("chevron_right", "Next version", ids[at + 1 :][:1]),
    )


def _show_version(standing: Turn, turn_id: str) -> NoReturn:
    if turn_id == standing.id:
        st.query_params.pop("version", None)
    else:
        st.query_params["version"] = turn_id
    st.rerun()


def _version_bar(user: User, thread: Thread, standing: Turn, earlier: list[Turn]) -> None:
    shown, later = earlier[0], earlier[1:]
    made = f"It is from {day(shown.created_at)}"
    made += f", and has {counted(len(later), 'later question')}." if later else "."
    controls = tag(
        "div",
        "sb-actions",
        _pager(standing, shown.id),
        button("sb-tool sb-outlined", icon("history"), "Use this version", data_action="restore"),
        button("sb-tool", "Back to the current one", data_action="version", data_value=standing.id),
        button("sb-tool", icon("delete"), "Delete", data_action="delete"),
    )
    words = f"{made} If you use it, the current one is kept as a version."
    bar = notice("info", [words, controls], "This is another version")
    click = clickable(tag("div", "sb-version", bar), key=f"version-{shown.id}")
    match click and click.action:
        case "version" if click:
            _show_version(standing, click.value)
        case "restore":
            with errors_shown():
                running_app().chat.restore_version(user, thread.id, shown.id)
                _show_version(shown, shown.id)
        case "delete":
            _delete_version(thread.id, shown.id, len(later))


@dialog("Delete this version?")
def _delete_version(thread_id: str, turn_id: str, later: int) -> None:
    also = f" So will {counted(later, 'later question')}." if later else ""
    show(tag("p", "", f"It will be deleted for good, and shared links will lose it.{also}"))
    if confirmed("Delete"):
        running_app().chat.delete_version(require_user(), thread_id, turn_id)
        st.rerun()


def _turn(
    user: User, thread: Thread, turn: Turn, options: Question, *, is_idle: bool, can_test: bool
) -> None:
    answer, later = turn.answer, _ids(reversed(thread.turns)).index(turn.id)
    is_latest, is_report = is_idle and not later, answer.kind == "report"
    broken, kept = _broken_redo(thread, turn) if is_idle else None, None
    if broken:
        why = f"The new one was not finished: “{broken.unfinished}”"
        kept = tag("div", "sb-version", notice("warning", why, f"The earlier {answer.kind} stays"))
    in_focus = is_latest and not any(_broken_redo(thread, each) for each in thread.turns)
    _exchange(turn, kept, in_focus=in_focus or bool(broken))
    click = clickable(
        review_relay(turn.id),
        render_actions(answer, turn_exports(thread, turn), can_redo=is_idle, can_test=can_test),
        None if thread.running else _pager(turn, turn.id),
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
        case "version":
            _show_version(turn, click.value)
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
            again = _again(turn, options, same_plan=False)
            # An edit that came to nothing need not be typed again.
            again.text = broken.question if broken and click.action == "edit" else again.text
            _ask_again(again, later)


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


@dialog("Ask again", width="medium")
def _ask_again(question: Question, later: int) -> None:
    user = require_user()
    with st.form("ask-again", border=False):
        text = st.text_area("Question", question.text)
        if limited := question.within(question.scope).sentence():
            show(_limited(limited))
        if later:
            following = "the question" if later == 1 else f"the {later} questions"
            kept = "They are kept as an earlier version."
            st.caption(f"The new answer replaces this one and {following} after it. {kept}")
        if confirmed("Send", st.form_submit_button):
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
